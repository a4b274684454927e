# SPDX-License-Identifier: MIT
"""From key columns to bytes, such that keys that Spark finds equal get equal bytes."""
from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, functions, types

MAX_KEY = 65535
INTEGERS = (types.ByteType, types.ShortType, types.IntegerType, types.LongType)
PLAIN = (types.BinaryType, types.BooleanType, types.DateType, types.TimestampType,
         types.TimestampNTZType)


def column(name: str) -> Column:
    return functions.col("`" + name.replace("`", "``") + "`")


def family(frame: DataFrame, name: str) -> str:
    """Columns of one family are equal just when their text is."""
    kind = frame.select(column(name)).schema[0].dataType
    if isinstance(kind, INTEGERS):
        return "integer"
    if isinstance(kind, PLAIN) or kind.simpleString() == "string":
        return str(kind.simpleString())
    raise TypeError(f"key column {name!r} is {kind.simpleString()}, whose equal values can differ"
                    " in their bytes; cast both sides to an integer or a plain string")


def unpadded(frame: DataFrame, name: str) -> Column:
    """A join pads CHAR columns to one width, so its filter must ignore trailing blanks."""
    return functions.rtrim(column(name)) if family(frame, name) == "string" else column(name)


def key_of(frame: DataFrame, on: Sequence[str], trim: bool = False) -> Column:
    """The columns' text with tabs between, as bloomctl would be given it; null if any is."""
    parts: list[Column] = []
    for name in on:
        value = unpadded(frame, name) if trim else column(name)
        if family(frame, name) != "binary":
            value = value.cast("string")
        parts += [functions.lit(b"\t"), value.cast("binary")]
    return functions.substring(functions.concat(*parts[1:]), 1, MAX_KEY)
