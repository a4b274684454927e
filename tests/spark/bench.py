# SPDX-License-Identifier: MIT
"""Samples for the group "spark": 20 million keys, and 1% of 50 million rows matching."""
import time

from pyspark.sql import functions

import session
from bloom_join import bloom_join

SMALL, BIG = 20_000_000, 50_000_000
spark = session.start(**{"spark.sql.shuffle.partitions": "32", "spark.ui.enabled": "false"})


def shuffled():
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    return sum(executors.apply(n).totalShuffleWrite() for n in range(executors.size()))


def measure(join, runtime_filter):
    prefix = "spark.sql.optimizer.runtime.bloomFilter."
    spark.conf.set(prefix + "enabled", runtime_filter)
    spark.conf.set(prefix + "creationSideThreshold", "10g")
    spark.conf.set(prefix + "applicationSideScanSizeThreshold", "1")
    # Spark adds its filter only where the small side has a selective condition.
    small = spark.range(SMALL + 1).where("id > 0").select(functions.xxhash64("id").alias("key"))
    big = spark.range(BIG).selectExpr("xxhash64(if(id % 100 = 0, id div 100 + 1, -id)) key",
                                      "xxhash64(id, 1) a", "xxhash64(id, 2) b")
    start, before = time.monotonic(), shuffled()
    joined = join(big, small, "key").selectExpr("count(*)", "max(a)", "max(b)")
    assert joined.collect()[0][0] == BIG // 100
    seconds = time.monotonic() - start
    plan = joined._jdf.queryExecution().optimizedPlan().toString()
    assert ("might_contain" in plan) == runtime_filter
    time.sleep(2)
    return seconds, (shuffled() - before) / 1e6


bloom_join(spark.range(10), spark.range(10), "id").count()
ours = measure(bloom_join, False)
for name, runtime_filter in ("plain join", False), ("runtime filter", True):
    theirs = measure(lambda big, small, on: big.join(small, on), runtime_filter)
    for case, we, they, unit in zip(["time", "shuffle"], ours, theirs, ["s", "MB"]):
        print("sample", "spark", case, we, they, name, unit, sep="\t")
