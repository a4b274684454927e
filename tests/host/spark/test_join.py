# SPDX-License-Identifier: MIT
"""The plans of Bloom joins, and their rows within larger queries."""
import random
from collections import Counter

import pytest
from pyspark.sql import functions

import session
from bloom_join import bloom_join


@pytest.fixture(scope="module")
def big(spark):
    return spark.range(20000, numPartitions=3).selectExpr(
        "id % 10000 as key", "id as serial", "repeat('x', id % 300) as text")


@pytest.fixture(scope="module")
def small(spark):
    return spark.range(300).selectExpr("id * 17 as key", "id % 7 as tier")


def probes(frame):
    return session.operators(session.plan(frame), "BloomProbe")


def same_rows(query, big, small):
    """Check a query of the Bloom join against the same of the plain one, and return it."""
    ours, plain = query(bloom_join(big, small, "key")), query(big.join(small, "key"))
    expected = Counter(plain.collect())
    assert expected and Counter(ours.collect()) == expected
    return ours


def widened(frame):
    """The rows with a wide column that cannot be left until after the filter."""
    return frame.selectExpr("*", "binary(string(rand(1) < 2)) as ballast")


@pytest.fixture(params=["batches", "single rows", "no generated code"])
def way(spark, request):
    """A function that prepares a big side for each way to test rows."""
    generated = request.param != "no generated code"
    with session.configured(spark, {"spark.sql.codegen.wholeStage": generated}):
        yield widened if request.param == "single rows" else lambda frame: frame


def test_only_about_the_error_is_shuffled_in_vain(big, small, way):
    joined = same_rows(lambda frame: frame, way(big), small)
    assert session.metric(joined, "BloomProbe", "tested") == 20000
    shuffle = session.operators(session.plan(joined), "Exchange")[0]
    assert 600 <= shuffle.longMetric("shuffleRecordsWritten").value() < 600 + 0.03 * 20000


def test_columns_are_pruned_and_predicates_pushed(spark, big, small, tmp_path):
    def stored(frame, name):
        frame.withColumn(name, functions.struct("*")).write.parquet(str(tmp_path / name))
        return spark.read.parquet(str(tmp_path / name))

    def query(frame):
        return frame.where("serial > 5 and tier = 3").select("key", "order.serial")

    def scans(frame):
        return {(scan.requiredSchema().simpleString(), scan.metadata().apply("PushedFilters"))
                for scan in session.operators(session.plan(frame), "Scan parquet ")}

    orders, customers = stored(big, "order"), stored(small, "customer")
    ours = same_rows(query, orders, customers)
    assert probes(ours) and scans(ours) == scans(query(orders.join(customers, "key")))
    assert "GreaterThan(serial,5)" in str(scans(ours)) and "text" not in str(scans(ours))


def test_the_filter_rests_where_it_drops_little(spark, way):
    # The first half of the rows match, and the filter has to resume for the others.
    big, small = spark.range(600000, numPartitions=1).toDF("key"), spark.range(300000).toDF("key")
    total = same_rows(lambda frame: frame.selectExpr("count(*)", "sum(hash(*))"), way(big), small)
    assert session.metric(total, "BloomProbe", "tested") < 250000
    assert session.metric(total, "BloomProbe", "dropped") > 150000


def test_a_broadcast_join_has_no_filter(spark, big, small):
    assert probes(bloom_join(big, small, "key"))
    assert not probes(bloom_join(big, functions.broadcast(small), "key"))
    with session.configured(spark, {"spark.sql.autoBroadcastJoinThreshold": "10m"}):
        assert not probes(bloom_join(big, small, "key"))


def test_a_filter_too_large_for_the_heap_is_left_out(spark, big):
    small = spark.range(10 ** 7).selectExpr("id as key")
    with session.configured(spark, {"spark.sql.adaptive.enabled": False}):
        (probe,) = probes(bloom_join(big, small, "key", error=1e-12))
        assert probe.execute().count() == 20000
        assert probe.longMetric("tested").value() == 0


def test_other_hints_still_count(big, small):
    joined = same_rows(lambda frame: frame, big.hint("shuffle_hash"), small)
    assert probes(joined) and session.operators(session.plan(joined), "ShuffledHashJoin")


def test_other_joins_are_left_alone(big, small):
    bloom_join(big, small, "key")
    assert not probes(big.join(small, "key"))


def test_an_empty_side_gives_no_rows(big, small):
    assert bloom_join(big, small.where("tier > 9"), "key").count() == 0
    assert bloom_join(big.where("length(text) > 999"), small, "key").count() == 0


def test_a_costly_small_side_is_computed_once(spark, big, small):
    calls = spark.sparkContext.accumulator(0)
    counted = functions.udf(lambda key: calls.add(1) or key, "long")
    small = small.select(counted("key").alias("key"))
    big.join(small, "key").collect()
    plain = calls.value
    joined = bloom_join(big, small, "key")
    assert len(joined.collect()) == 600 and probes(joined)
    assert calls.value == 2 * plain


@pytest.mark.parametrize("partitions, settings, filtered", [
    (None, {}, True), (None, {"spark.sql.adaptive.enabled": False}, True),
    (None, {"spark.sql.exchange.reuse": False}, False), (3, {}, False)],
    ids=["shared shuffle", "not adaptive", "no reuse", "other partitions"])
def test_a_small_side_that_changes_unannounced_loses_no_row(spark, partitions, settings, filtered):
    # Each run has other keys, but each of them matches exactly one row.
    small = spark.range(200, numPartitions=1).select(
        functions.udf(lambda _: random.SystemRandom().randrange(20000), "long")("id").alias("key"))
    big = spark.range(20000).toDF("key")
    with session.configured(spark, settings):
        joined = bloom_join(big.repartition(partitions, "key") if partitions else big, small, "key")
        assert len(joined.collect()) == 200
    assert bool(probes(joined)) == filtered


def test_a_later_run_sees_the_table_as_it_is_then(spark, big):
    spark.range(5).toDF("key").write.saveAsTable("growing")
    joined = bloom_join(big, spark.table("growing"), "key")
    assert joined.count() == 10
    spark.range(5, 500).write.insertInto("growing")
    assert joined.count() == 1000


REPEATABLE = {
    "sample": lambda small: small.sample(0.5, seed=1),
    "distinct": lambda small: small.dropDuplicates(["key"]),
    "aggregate": lambda small: small.groupBy("key").count().where("count > 0"),
    "union": lambda small: small.union(small.selectExpr("key + 1", "tier")),
    "text file": lambda small: small.sparkSession.read.text(__file__).selectExpr(
        "length(value) as key"),
    "join": lambda small: bloom_join(small, small.selectExpr("key", "1 as one"), "key"),
    "cached": lambda small: small.where("tier < 5").cache(),
}
ARBITRARY = {
    "limit": lambda small: small.limit(9),
    "random": lambda small: small.where("rand() < 0.5"),
    "random key": lambda small: small.selectExpr("bigint(rand() * 99) as key"),
    "in a union": lambda small: small.union(small.selectExpr("bigint(rand() * 99)", "tier")),
    "cached limit": lambda small: small.limit(8).cache(),
    "first": lambda small: small.dropDuplicates(["tier"]),
    "shuffled sample": lambda small: small.repartition(2, "tier").sample(0.5),
    "tie": lambda small: small.selectExpr(
        "*", "row_number() over (partition by tier order by tier) as n").where("n = 1"),
    "float sum": lambda small: small.groupBy("key").agg(
        functions.expr("sum(tier / 3) as total")).where("total > 1"),
}


@pytest.mark.parametrize("shape", REPEATABLE)
def test_a_repeatable_small_side_has_a_filter(big, small, shape):
    assert probes(same_rows(lambda frame: frame, big, REPEATABLE[shape](small)))


@pytest.mark.parametrize("shape", ARBITRARY)
def test_a_small_side_that_may_differ_between_runs_has_none(big, small, shape):
    assert not probes(bloom_join(big, ARBITRARY[shape](small), "key"))


def test_a_checkpoint_gives_such_a_side_a_filter(big, small):
    side = small.where("rand() < 0.5").limit(99).localCheckpoint()
    assert probes(same_rows(lambda frame: frame, big, side))


BIG_SIDES = {
    "aggregate": lambda big, small: big.groupBy("key").count(),
    "sorted": lambda big, small: big.sortWithinPartitions("text"),
    "limit": lambda big, small: big.orderBy("serial").limit(5000),
    "explode": lambda big, small: big.selectExpr("explode(array(key, key + 1)) as key"),
    "broadcast join": lambda big, small: big.join(
        functions.broadcast(small.selectExpr("key * 2 as serial")), "serial", "left"),
    "Bloom join": lambda big, small: bloom_join(big, small.selectExpr("key as serial"), "serial"),
    "itself": lambda big, small: small,
}


@pytest.mark.parametrize("shape", BIG_SIDES)
def test_any_operator_can_feed_the_filter(big, small, shape):
    side = BIG_SIDES[shape](big, small)
    assert probes(same_rows(lambda frame: frame, side, small))
    assert probes(same_rows(lambda frame: frame, widened(side), small))


def test_a_join_that_turns_into_a_broadcast_keeps_its_rows(spark, big, small, way):
    with session.configured(spark, {"spark.sql.adaptive.autoBroadcastJoinThreshold": "10m"}):
        joined = same_rows(lambda frame: frame.groupBy("tier").agg(functions.expr("sum(hash(*))")),
                           way(big), small.distinct())
    assert session.operators(session.plan(joined), "BroadcastHashJoin")


def test_a_join_can_be_a_subquery(spark, big, small):
    def query(frame):
        return spark.sql("select id, (select max(serial) from {joined}) from range(99)"
                         " where id in (select key from {joined})", joined=frame)

    same_rows(query, big, small)


@pytest.mark.parametrize("on, error, words", [
    ([], 0.01, "at least one key"), ("key", 0, "error must be"), ("key", 0.6, "error must be"),
    ("key", float("nan"), "error must be")])
def test_bad_arguments_are_refused(big, small, on, error, words):
    with pytest.raises(ValueError, match=words):
        bloom_join(big, small, on, error)


def test_a_missing_column_is_named(big, small):
    with pytest.raises(Exception, match="`serial` cannot be resolved on the right side"):
        bloom_join(big, small, "serial")
