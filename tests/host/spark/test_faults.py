# SPDX-License-Identifier: MIT
"""Executors that die, and native memory."""
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import session
from bloom_join import bloom_join, build_filter


def driver(spark):
    return spark.sparkContext._gateway.proc.pid


def executors(spark):
    """The process of each executor's id. A local cluster's are children of its driver."""
    listing = subprocess.check_output(["ps", "-ww", "-o", "pid,args", "--ppid", str(driver(spark))])
    return {name: int(pid) for pid, name in
            re.findall(r"^ *(\d+) .* --executor-id (\d+) ", listing.decode(), re.M)}


def is_running(spark, executor, function):
    threads = spark.sparkContext._jsc.sc().getExecutorThreadDump(executor)
    return threads.isDefined() and function in spark._jvm.scala.runtime.ScalaRunTime.stringOf(
        threads.get())


def kill_within(spark, function, query):
    while not query.done():
        for executor, pid in executors(spark).items():
            if is_running(spark, executor, function):
                os.kill(pid, signal.SIGKILL)
                return
    pytest.fail(f"no executor was seen in {function}")


@pytest.mark.parametrize("function", ["BloomBuildExec.nextHashes", "bloomprobe_read"],
                         ids=["build", "probe"])
def test_a_killed_executor_changes_no_row(spark, function):
    def slow(rows):
        return spark.range(rows, numPartitions=4).where("sha2(repeat(string(id), 40), 512) > ''")

    big, small = slow(200000), slow(100000).selectExpr("id * 10 as id")
    total = bloom_join(big, small, "id").selectExpr("count(*)", "sum(id)")
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(total.collect)
        kill_within(spark, function, query)
        assert tuple(query.result()[0]) == (20000, sum(range(0, 200000, 10)))
    assert session.metric(total, "BloomProbe", "dropped") > 170000


def native_bytes(pid):
    """A process's own resident memory outside the Java heap, which lies in the lowest 32 GiB."""
    mappings = re.findall(r"^([0-9a-f]+)-.*?^Anonymous: +(\d+)",
                          Path(f"/proc/{pid}/smaps").read_text(), re.M | re.S)
    return sum(int(size) << 10 for start, size in mappings if int(start, 16) >= 1 << 35)


def kept_rdds(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs())


def test_repeated_joins_leak_no_native_memory(spark):
    # The filter is large, so that one copy stands out from what a JVM allocates for itself.
    small = spark.range(2000000)
    big = spark.range(0, 20000000, 1000, numPartitions=4)
    failing = big.where("assert_true(id < 17000000, 'broken') is null")

    def joins():
        joined = bloom_join(big, small, "id", 1e-12)
        assert len(joined.collect()) == 2000
        with pytest.raises(Exception, match="broken"):
            bloom_join(failing, small, "id", 1e-12).count()
        return len(build_filter(small, "id", 1e-12))

    kept = kept_rdds(spark)
    size = joins()
    pids = [driver(spark), *executors(spark).values()]
    before = [native_bytes(pid) for pid in pids]
    for _ in range(ROUNDS := 3):
        joins()
    # The JVMs themselves grow a little, but not by a filter for each round.
    growth = [native_bytes(pid) - start for pid, start in zip(pids, before)]
    print("filter", size, "growth", growth)
    assert kept_rdds(spark) <= kept
    assert len(pids) == 3 and max(growth) < 0.75 * ROUNDS * size
