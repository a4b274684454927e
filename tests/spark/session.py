# SPDX-License-Identifier: MIT
from pyspark.sql import SparkSession


def start(**settings):
    builder = SparkSession.builder.master("local-cluster[2,1,2048]")
    return builder.config(map={
        "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
        "spark.executor.memory": "2g", "spark.ui.showConsoleProgress": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.shuffle.partitions": "4",
        "spark.log.level": "OFF", **settings,
    }).getOrCreate()
