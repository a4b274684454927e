# SPDX-License-Identifier: MIT
"""Bloom joins for PySpark: drop the rows that cannot match before they are shuffled.

The work is done in the JVM, by the jar that this package carries.
"""
from collections.abc import Sequence
from typing import Any

from pyspark.errors import IllegalArgumentException
from pyspark.sql import DataFrame

from . import jar

__all__ = ["bloom_join", "build_filter"]


def _call(method: str, frames: Sequence[DataFrame], on: str | Sequence[str], error: float) -> Any:
    session = frames[0].sparkSession
    function = getattr(jar.entry_point(session), method)
    names = jar.string_array(session, [on] if isinstance(on, str) else on or [])
    try:
        return function(*(frame._jdf for frame in frames), names, float(error))
    except IllegalArgumentException as refusal:
        raise ValueError(str(refusal)) from None


def bloom_join(big: DataFrame, small: DataFrame, on: str | Sequence[str],
               error: float = 0.01) -> DataFrame:
    """Return the rows of big.join(small, on). The filter is built when the query runs."""
    return DataFrame(_call("bloomJoin", [big, small], on, error), big.sparkSession)


def build_filter(frame: DataFrame, on: str | Sequence[str], error: float = 0.01) -> bytes:
    """Return the image of a filter of the keys; written to a file, it is one for bloomctl."""
    return bytes(_call("buildFilter", [frame], on, error))
