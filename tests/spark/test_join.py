# SPDX-License-Identifier: MIT
import os
import subprocess
from collections import Counter

import pytest
from pyspark.sql import functions

import session
from bloom_join import bloom_join, build_filter


@pytest.fixture(scope="session")
def spark():
    return session.start(**{"spark.ui.enabled": "false"})


@pytest.mark.parametrize("on", ["text", "number", ["text", "number"]])
def test_rows_are_those_of_a_plain_join(spark, on):
    def side(step, width, other):
        texts = ["", None, "a\tb", "é", "x" * 70000, "x" * 70001] + [f"k{n}" for n in range(200)]
        rows = [(texts[n * step % len(texts)], None if n % 11 == 0 else n * step % 103 - 50, n)
                for n in range(600 // step)]
        return spark.createDataFrame(rows, f"text string, number {width}, {other} int")

    big, small = side(1, "long", "left"), side(4, "byte", "right")
    small = small.union(small.where("right < 9"))
    expected = Counter(big.join(small, on).collect())
    assert len(expected) > 50
    assert Counter(bloom_join(big, small, on).collect()) == expected


def test_char_columns_of_two_widths_lose_no_row(spark, tmp_path):
    for name, width in ("narrow", 5), ("wide", 9):
        spark.sql(f"create table {name} (key char({width})) using parquet"
                  f" location '{tmp_path / name}'")
        spark.sql(f"insert into {name} select cast(id as string) from range(1000)")
    big, small = spark.table("narrow"), spark.table("wide")
    expected = Counter(big.join(small, "key").collect())
    assert len(expected) == 1000
    assert Counter(bloom_join(big, small, "key").collect()) == expected


def test_an_empty_small_side_gives_no_rows(spark):
    assert bloom_join(spark.range(100), spark.range(0), "id").count() == 0


def test_the_filter_comes_before_the_shuffle(spark):
    plan = bloom_join(spark.range(100), spark.range(5), "id")._jdf.queryExecution().executedPlan()
    assert "ArrowEvalPython" in plan.toString().split("Exchange")[1]
    assert plan.toString().count("ArrowEvalPython") == 1


@pytest.mark.parametrize("kind", ["double", "decimal(9,2)", "string collate utf8_lcase", "string"])
def test_keys_whose_bytes_can_mislead_are_refused(spark, kind):
    odd = spark.range(3).selectExpr(
        "cast(id as string) collate utf8_lcase as id" if " " in kind else f"cast(id as {kind}) id")
    with pytest.raises(TypeError, match="cast"):
        bloom_join(odd, spark.range(3) if kind == "string" else odd, "id")


def test_a_failed_worker_fails_the_job(spark):
    dies = functions.udf(lambda n: os._exit(0) if n == 77 else n, "long")
    with pytest.raises(Exception, match="crashed|exited"):
        build_filter(spark.range(100, numPartitions=4).select(dies("id").alias("id")), "id")


def test_the_filter_loads_into_the_kernel(spark, tmp_path):
    path = tmp_path / "spark.bloom"
    path.write_bytes(build_filter(spark.range(1, 50001, numPartitions=7), "id", 1e-9))
    script = f"bloomctl copy {path} f && seq 60000 | bloomctl filter f | wc -l"
    command = ["tests/vm/run", "6.12", "tests/vm/with-module", "sh", "-c", script]
    assert subprocess.check_output(command) == b"50000\n"
