# SPDX-License-Identifier: MIT
"""A Spark with two executors in processes of their own, and ways to look into its queries."""
from contextlib import contextmanager

from pyspark.sql import SparkSession


def start(megabytes, settings):
    builder = SparkSession.builder.master(f"local-cluster[2,1,{megabytes}]")
    return builder.config(map={
        "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
        "spark.executor.memory": f"{megabytes}m", "spark.log.level": "OFF",
        "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1", **settings,
    }).getOrCreate()


@contextmanager
def configured(spark, settings):
    before = {name: spark.conf.get(name) for name in settings}
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                spark.conf.unset(name)
            else:
                spark.conf.set(name, value)


def items(sequence):
    """The items of a Scala Seq."""
    return [sequence.apply(n) for n in range(sequence.size())]


def plan(frame):
    return frame._jdf.queryExecution().executedPlan()


def operators(root, name):
    """The operators of that name in a plan, through the stages of adaptive execution too."""
    kind = root.nodeName()
    if kind == "AdaptiveSparkPlan":
        return operators(root.executedPlan(), name)
    children = [root.plan()] if kind.endswith("QueryStage") else items(root.children())
    return [root] * (kind == name) + [one for child in children for one in operators(child, name)]


def metric(frame, operator, name):
    (found,) = operators(plan(frame), operator)
    return found.longMetric(name).value()
