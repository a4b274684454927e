# SPDX-License-Identifier: MIT
"""Samples for the group "spark". BLOOM_SCALE multiplies the sizes; arguments choose the parts."""
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark

import session
from bloom_join import bloom_join, jar

SCALE = float(os.environ.get("BLOOM_SCALE", 1))
SMALL, BIG = int(6e6 * SCALE), int(15e6 * SCALE)
ERROR = 0.01
RUNS = 3
PEERS = ["plain join", "runtime filter"]


def plain_join(big, small, on):
    return big.join(small, on)


def runtime_filter(keys):
    """Settings under which Spark adds its own filter, sized for these keys and our error."""
    bits = math.ceil(-keys * math.log(ERROR) / math.log(2) ** 2)
    return {"spark.sql.optimizer.runtime.bloomFilter." + name: value for name, value in {
        "enabled": True, "creationSideThreshold": "10g", "applicationSideScanSizeThreshold": "1",
        "maxNumItems": keys, "expectedNumItems": keys, "maxNumBits": bits, "numBits": bits,
    }.items()}


def contender(name, share):
    """A way to join, its settings, and the sign in a plan that its filter really applies."""
    return {"ours": (bloom_join, {}, "BloomProbe"), "plain join": (plain_join, {}, None),
            "runtime filter": (plain_join, runtime_filter(int(SMALL * share)), "might_contain"),
            }[name]


def sides(spark, percent, width, share=1):
    """Rows of random longs. The matching ones lie evenly, and have keys all over the small side."""
    keys = int(SMALL * share)
    # Spark adds its filter only where the small side has a selective condition.
    small = spark.range(keys + 1).where("id > 0").selectExpr("xxhash64(id) as key")
    big = spark.range(int(BIG * share)).selectExpr(
        f"xxhash64(if(id % 100 < {percent}, id * 7919 % {keys} + 1, -id)) as key",
        *(f"xxhash64(id, {n}) as c{n}" for n in range(width // 8 - 1)))
    return big, small


def totals(spark):
    """Seconds of executors' CPU, and MB shuffled, so far."""
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    none = spark._jvm.java.util.ArrayList()
    quantiles = spark.sparkContext._gateway.new_array(spark._jvm.double, 0)
    stages = session.items(context.statusStore().stageList(none, False, False, quantiles, none))
    return (sum(stage.executorCpuTime() for stage in stages) / 1e9,
            sum(stage.shuffleWriteBytes() for stage in stages) / 1e6)


def measure(spark, action):
    before, start = totals(spark), time.monotonic()
    result = action()
    seconds = time.monotonic() - start
    return result, [seconds, *(now - then for now, then in zip(totals(spark), before))]


def whole_join(spark, name, big, small, share):
    join, settings, sign = contender(name, share)
    with session.configured(spark, settings):
        query = join(big, small, "key").selectExpr(
            "count(*)", *(f"max({column})" for column in big.columns))
        (row,), costs = measure(spark, query.collect)
    text = session.plan(query).toString()
    assert [word for word in ("BloomProbe", "might_contain") if word in text] == [sign] * bool(sign)
    # Collecting the garbage deletes the shuffle's files, or the next run would pay for that.
    spark._jvm.System.gc()
    return row, costs


def report(case, ours, theirs, peer, titles):
    for (title, unit), we, they in zip(titles, ours, theirs):
        print("sample", "spark", f"{title}, {case}", we, they, peer, unit, sep="\t", flush=True)


def joins(spark, percent, width, share=1, folder=None):
    """With a folder, the big side is read from Parquet files there."""
    def tables(share):
        big, small = sides(spark, percent, width, share)
        if folder:
            big.write.parquet(f"{folder}/{share}")
            big = spark.read.parquet(f"{folder}/{share}")
        return big, small, share

    case = f"{percent}% match, {width}-byte rows" + " in Parquet" * bool(folder)
    warm_up, full = tables(share / 10), tables(share)
    for name in "ours", *PEERS:
        whole_join(spark, name, *warm_up)
    for _ in range(RUNS):
        row, ours = whole_join(spark, "ours", *full)
        assert abs(row[0] - BIG * share * percent / 100) <= 100
        for peer in PEERS:
            their_row, theirs = whole_join(spark, peer, *full)
            assert row == their_row
            report(case, ours, theirs, peer,
                   [("join time", "s"), ("join CPU", "s"), ("shuffled", "MB")])


def stored_joins(spark):
    with TemporaryDirectory() as folder:
        joins(spark, 1, 200, share=0.25, folder=folder)


def filter_jobs(spark, name):
    """The costs of the jobs that build a join's filter, and of the scan that probes it."""
    join, settings, _ = contender(name, 1)
    with session.configured(spark, {**settings, "spark.sql.adaptive.enabled": False}):
        plan = session.plan(join(*sides(spark, 1, 8), "key"))
        rows, build = measure(spark, session.operators(plan, "Exchange")[0].child().execute)
        passed, probe = measure(spark, rows.count)
    assert BIG / 100 <= passed < BIG * (0.01 + 1.1 * ERROR)
    return build, probe


def jobs(spark):
    for run in range(RUNS + 1):
        pairs = zip(["build", "probe"], filter_jobs(spark, "ours"),
                    filter_jobs(spark, "runtime filter"))
        for step, ours, theirs in pairs if run else []:
            rows = SMALL if step == "build" else BIG
            report(f"{rows / 1e6:g} million rows", ours, theirs, "runtime filter",
                   [(f"{step} job time", "s"), (f"{step} job CPU", "s")])


def alone():
    tools = Path(os.environ["JAVA_HOME"], "bin")
    with TemporaryDirectory() as classes:
        path = f"{classes}:{jar.PATH}:{pyspark.__path__[0]}/jars/*"
        subprocess.run([tools / "javac", "-proc:none", "-cp", path, "-d", classes,
                        Path(__file__).with_name("FilterBench.java")], check=True)
        subprocess.run([tools / "java", "-cp", path, "kbloom.spark.FilterBench",
                        "1e6", "2e7"], check=True)


def main():
    parts = {"jobs": jobs, "narrow": lambda spark: joins(spark, 1, 24),
             "wide": lambda spark: joins(spark, 1, 200), "stored": stored_joins,
             "matching": lambda spark: joins(spark, 90, 24)}
    chosen = sys.argv[1:] or ["alone", *parts]
    if "alone" in chosen:
        chosen.remove("alone")
        alone()
    if chosen:
        spark = session.start(2048, {
            "spark.sql.shuffle.partitions": "32", "spark.ui.retainedStages": "100000",
            "spark.sql.optimizer.runtime.bloomFilter.enabled": "false"})
        for part in chosen:
            parts[part](spark)


if __name__ == "__main__":
    main()
