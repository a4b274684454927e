# SPDX-License-Identifier: MIT
import os

import pytest

import session


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    # With this, free() gives large blocks back at once, and what stays resident has leaked.
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "131072"
    # The optimizing compiler would take longer than these small jobs.
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    return session.start(1024, {
        "spark.driver.extraJavaOptions": quick, "spark.executor.extraJavaOptions": quick,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.shuffle.partitions": "2", "spark.locality.wait": "0",
        # Spark would otherwise hide generated code that does not compile.
        "spark.sql.codegen.fallback": "false",
    })
