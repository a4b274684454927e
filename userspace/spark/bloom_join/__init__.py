# SPDX-License-Identifier: MIT
"""Bloom joins for PySpark: drop the big side's hopeless rows before the shuffle."""
import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow
from pyspark import cloudpickle
from pyspark.sql import DataFrame, functions

from . import keys, native

__all__ = ["bloom_join", "build_filter"]

# So that executors need the library, but not this package.
cloudpickle.register_pickle_by_value(native)


def _library() -> str:
    return os.environ.get("KBLOOM_LIBRARY", "libkbloom.so.0")


def _names(on: str | Sequence[str]) -> list[str]:
    if not on:
        raise ValueError("on must name at least one key column")
    return [on] if isinstance(on, str) else list(on)


def build_filter(frame: DataFrame, on: str | Sequence[str], error: float = 0.01) -> bytes:
    """Return the image of a filter of the keys; written to a file, it is one for bloomctl."""
    if not 1e-12 <= error <= 0.5:
        raise ValueError(f"error must be from 1e-12 to 0.5, not {error}")
    library, new_filter = _library(), native.Filter
    key_frame = frame.select(keys.key_of(frame, _names(on)).alias("key")).dropna()
    with new_filter.empty(library, max(key_frame.count(), 1), error) as empty:
        context = frame.sparkSession.sparkContext
        blank = context.broadcast(empty.image())

    def build(batches: Iterator[Any]) -> Iterator[Any]:
        with new_filter.from_image(library, blank.value) as part:
            for batch in batches:
                part.add(batch.column(0))
            yield pyarrow.record_batch([pyarrow.array([part.image()])], names=["image"])

    def unite(left: bytes, right: bytes) -> bytes:
        with new_filter.from_image(library, left) as a, new_filter.from_image(library, right) as b:
            a.unite(b)
            return a.image()

    # Each part is as large as the whole, so there is one for each core and no more.
    parts = key_frame.coalesce(context.defaultParallelism).mapInArrow(build, "image binary")
    images = parts.rdd.map(lambda row: row.image).union(context.parallelize([0], 1).map(
        lambda _: blank.value))
    return bytes(images.treeReduce(unite))


def bloom_join(big: DataFrame, small: DataFrame, on: str | Sequence[str],
               error: float = 0.01) -> DataFrame:
    """Return big.join(small, on). Building the filter runs jobs on the small side at once."""
    names = _names(on)
    for name in names:
        families = keys.family(big, name), keys.family(small, name)
        if families[0] != families[1]:
            raise TypeError(f"key column {name!r} is {families[0]} on the big side and"
                            f" {families[1]} on the small; cast one of them")

    # The filter and the join must see the same rows, even of a sample or a changing table.
    small = small.localCheckpoint()
    small_keys = small.select([keys.unpadded(small, name).alias(name) for name in set(names)])
    image = big.sparkSession.sparkContext.broadcast(build_filter(small_keys, names, error))
    library, new_filter = _library(), native.Filter

    def may_match(batches: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        with new_filter.from_image(library, image.value) as whole:
            for batch in batches:
                yield pyarrow.array(whole.test(batch))

    # Spark would copy a deterministic condition on the key to the small side, where all rows pass.
    condition = functions.arrow_udf(may_match, "boolean").asNondeterministic()
    return big.where(condition(keys.key_of(big, names, trim=True))).join(small, names)
