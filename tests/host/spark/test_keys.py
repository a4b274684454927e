# SPDX-License-Identifier: MIT
"""A property: whatever the keys, the rows are those of the plain join. BLOOM_SEED picks others."""
import os
import random
from collections import Counter

import pytest

import session
from bloom_join import bloom_join

SEED = os.environ.get("BLOOM_SEED", "1")

# Each pool has values that differ in their bytes but can compare equal, and others to drop.
COUNTS = [str(n) for n in range(40)]
INTEGERS = ["-1", "127", "-128", "32767", "-2147483648", "16777217", "9007199254740993",
            "9007199254740992", "9223372036854775807", "-9223372036854775808"] + COUNTS
NUMERALS = ["07", " 7", "+7", "-0"] + COUNTS
FLOATS = ["NaN", "-NaN", "-0.0", "0.0", "Infinity", "-Infinity", "0.1", "1.50", "1.5", "1e-45",
          *INTEGERS]
TEXTS = ["", " ", "a", "A", "a ", "A  ", " a", "a\tb", "é", "É", "e\u0301", "e", "ß", "ss", "İ",
         "i\u0307", "ς", "σ", "Σ", "😀"] + COUNTS
# A CHAR is read with its padding, which a string has only if it was given some.
PADDED = TEXTS[:10] + [text.ljust(5) for text in TEXTS]
LONG_TEXTS = ["x" * 70000, "x" * 70001, "y" * 300000] + TEXTS
TIMES = ["1969-12-31", "2024-03-31 02:30:00", "2024-01-01 00:00:00.000001"] + [
    f"2024-01-{day:02}" for day in range(1, 32)]

KINDS = [
    (INTEGERS, "byte", "long"), (INTEGERS, "long", "short"), (INTEGERS, "int", "int"),
    (INTEGERS, "long", "double"), (INTEGERS, "float", "int"), (INTEGERS, "long", "decimal(25,3)"),
    (NUMERALS, "string", "int"), (NUMERALS, "long", "string"),
    (FLOATS, "float", "float"), (FLOATS, "double", "double"), (FLOATS, "float", "double"),
    (FLOATS, "decimal(9,2)", "decimal(12,4)"), (FLOATS, "decimal(38,1)", "decimal(10,6)"),
    (FLOATS, "decimal(9,2)", "double"),
    (FLOATS, "array<double>", "array<float>"), (FLOATS, "struct<f:double>", "struct<f:double>"),
    (LONG_TEXTS, "string", "string"), (TEXTS, "binary", "binary"),
    (TEXTS, "char(5)", "char(9)"), (TEXTS, "char(9)", "char(5)"),
    (PADDED, "char(5)", "string"), (PADDED, "varchar(9)", "char(5)"),
    *((TEXTS, f"string collate {name}", f"string collate {name}") for name in [
        "utf8_lcase", "utf8_binary_rtrim", "utf8_lcase_rtrim", "unicode", "unicode_ci_ai",
        "de_ci_rtrim"]),
    (TEXTS, "array<string collate utf8_lcase>", "array<string collate utf8_lcase>"),
    (TEXTS, "struct<f:string collate unicode_ci>", "struct<f:string collate unicode_ci>"),
    (TIMES, "date", "timestamp"), (TIMES, "timestamp_ntz", "timestamp"), (TIMES, "date", "date"),
    (COUNTS, "interval day", "interval day to second"), (["true", "false"], "boolean", "boolean"),
]

SWITCHES = ["spark.sql.ansi.enabled", "spark.sql.adaptive.enabled", "spark.sql.codegen.wholeStage",
            "spark.sql.constraintPropagation.enabled"]


def converted(column, kind):
    if kind.startswith("array<"):
        return f"array({converted(column, kind[6:-1])})"
    if kind.startswith("struct<f:"):
        return f"named_struct('f', {converted(column, kind[9:-1])})"
    if kind.startswith("interval"):
        return f"cast(make_dt_interval(int({column})) as {kind})"
    if "char" in kind:
        return column
    if kind in ("float", "double"):
        # A NaN has a sign too, which only negation can give it.
        return (f"if({column} = '-NaN', -try_cast(substr({column}, 2) as {kind}),"
                f" try_cast({column} as {kind}))")
    return f"try_cast({column} as {kind})"


def side(spark, name, rows, kinds, dice):
    keys = [f"key{n}" for n in range(len(kinds))]
    texts = spark.createDataFrame([(n, *row) for n, row in enumerate(rows)],
                                  ", ".join(["id int"] + [f"{key} string" for key in keys]))
    # Spark takes a binary column to be wide, and wide rows are tested one by one.
    label = dice.choice(["int", "binary"])
    frame = texts.selectExpr(f"{label}(string(id)) as {name}", *(
        f"{converted(key, kind)} as {key}" for key, kind in zip(keys, kinds)))
    if not any("char" in kind for kind in kinds):
        # The filter scans a finished checkpoint, and otherwise takes the join's shuffle.
        return frame.localCheckpoint(eager=dice.random() < 0.5)
    # Only a table's column can be CHAR.
    columns = ", ".join(f"{key} {kind}" for key, kind in zip(keys, kinds))
    spark.sql(f"drop table if exists {name}")
    spark.sql(f"create table {name} ({name} {label}, {columns}) using parquet")
    frame.write.insertInto(name)
    return spark.table(name)


def check(spark, dice, kinds):
    pools, big_kinds, small_kinds = zip(*kinds)
    # One key has each of its pool's values once, so that no hard one is left to chance.
    rows = [(value,) for value in pools[0]] if len(pools) == 1 else [
        tuple(dice.choice(pool + [None]) for pool in pools) for _ in range(60)]
    rows.append((None,) * len(pools))
    # The small side has only some spellings of a value, and the others must match through them.
    some = rows[:20][dice.randrange(2)::2] + dice.sample(rows[20:], len(rows[20:]) // 3)
    on = [f"key{n}" for n in range(len(kinds))]

    with session.configured(spark, {name: dice.random() < 0.7 for name in SWITCHES}):
        big = side(spark, "big", dice.sample(rows * 3, 3 * len(rows)), big_kinds, dice)
        small = side(spark, "small", some + some[:3] + rows[-1:], small_kinds, dice)
        joined = bloom_join(big, small, on, error=1e-9)
        expected = Counter(map(repr, big.join(small, on).select("big", "small").collect()))
        pairs = joined.select("big", "small")
        assert Counter(map(repr, pairs.collect())) == expected
        assert joined.schema == big.join(small, on).schema
        assert expected and session.metric(pairs, "BloomProbe", "dropped") > 0


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: f"{kind[1]} to {kind[2]}")
def test_one_key(spark, kind):
    check(spark, random.Random(SEED + kind[1] + kind[2]), [kind])


@pytest.mark.parametrize("number", range(6))
def test_several_keys(spark, number):
    dice = random.Random(f"{SEED} {number}")
    check(spark, dice, dice.sample(KINDS, dice.choice([2, 3])))
