# SPDX-License-Identifier: MIT
"""libkbloom, for Arrow arrays of keys."""
import ctypes
import errno
import struct
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any

import numpy as np

LOAD_UNION = 2
# struct bloom_params and struct kbloom_batch; classes of ctypes could not be sent to executors.
PARAMS = "IIQQQIIQ"
BATCH = "PNPNNPNN"


class Filter:
    """A filter in this process. Every failure raises OSError."""

    def __init__(self, library: str) -> None:
        self._handle = c_void_p()
        self._lib = ctypes.CDLL(library)
        self._lib.kbloom_error.restype = c_char_p

    def __enter__(self) -> "Filter":
        return self

    def __exit__(self, *exception: object) -> None:
        self._lib.kbloom_close(self._handle)

    def _check(self, status: int) -> None:
        if status < 0:
            raise OSError(-status, self._lib.kbloom_error().decode(errors="replace"))

    @classmethod
    def empty(cls, library: str, capacity: int, error: float) -> "Filter":
        self = cls(library)
        params = struct.pack(PARAMS, 0, 0, capacity, round(error * 1e15) * 1000, 0, 0, 0, 0)
        self._check(self._lib.kbloom_new(byref(self._handle), params))
        return self

    @classmethod
    def from_image(cls, library: str, image: bytes) -> "Filter":
        self = cls(library)
        self._check(self._lib.kbloom_import(byref(self._handle), bytes(image),
                                            c_size_t(len(image))))
        return self

    def image(self) -> bytes:
        data, size = c_void_p(), c_size_t()
        self._check(self._lib.kbloom_export(self._handle, byref(data), byref(size)))
        try:
            return bytes((ctypes.c_char * size.value).from_address(data.value or 0))
        finally:
            self._lib.free(data)

    def unite(self, other: "Filter") -> None:
        self._check(self._lib.kbloom_merge(self._handle, other._handle, LOAD_UNION))

    def _run(self, call: Any, keys: Any) -> Any:
        """Call once for the keys of a binary array that are neither empty nor null."""
        _, offset_buffer, data = keys.buffers()
        width = np.int64 if str(keys.type).startswith("large") else np.int32
        offsets = np.frombuffer(offset_buffer, width)[keys.offset:keys.offset + len(keys) + 1]
        lengths = np.diff(offsets)
        real = lengths > 0
        if offsets[-1] >= 2 ** 32:
            raise OSError(errno.E2BIG, "lower spark.sql.execution.arrow.maxBytesPerBatch")
        spans = np.stack([offsets[:-1][real], lengths[real]], axis=1).astype(np.uint32)
        results = np.empty(len(spans), np.bool_)
        if len(spans):
            batch = struct.pack(BATCH, data.address, data.size, spans.ctypes.data, 0, len(spans),
                                results.ctypes.data, 0, 0)
            self._check(call(self._handle, ctypes.create_string_buffer(batch)))
        answers = np.ones(len(keys), np.bool_)
        answers[real] = results
        return answers

    def add(self, keys: Any) -> None:
        self._run(self._lib.kbloom_add_batch, keys)

    def test(self, keys: Any) -> Any:
        """True for each key that may be there, and for an empty one, which no filter holds."""
        return self._run(self._lib.kbloom_test_batch, keys)
