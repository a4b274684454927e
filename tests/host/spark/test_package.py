# SPDX-License-Identifier: MIT
"""The wheel and the jar as users get them, and the file that build_filter gives."""
import re
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import session
from bloom_join import bloom_join, build_filter, jar

ROOT = Path(__file__).resolve().parents[3]


def example(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/join.md").read_text(), re.S)[1]


def passing(path, lines):
    command = [ROOT / "build/bloomctl", "filter", path]
    return subprocess.run(command, input=b"".join(line + b"\n" for line in lines),
                          stdout=subprocess.PIPE).stdout.splitlines()


def test_the_manuals_python_runs_from_the_wheel(spark, tmp_path, monkeypatch, capsys):
    assert ROOT not in jar.PATH.parents
    monkeypatch.chdir(tmp_path)
    names = {}
    with session.configured(spark, {"spark.sql.autoBroadcastJoinThreshold": "10m"}):
        exec(example("python"), names)
        assert session.operators(session.plan(names["joined"]), "BloomProbe")
    assert capsys.readouterr().out == "30000\n"
    assert passing("customers.bloom", [b"100"]) == [b"100"]


def test_the_manuals_scala_runs_from_the_jar(tmp_path):
    command = ["spark-shell", "--master", "local[2]", "--jars", ROOT / "build/spark/bloom-join.jar",
               "--conf", "spark.ui.enabled=false",
               "--driver-java-options", "-XX:TieredStopAtLevel=1"]
    said = subprocess.check_output(command, input=example("scala"), cwd=tmp_path, text=True)
    assert re.search(r"\b30000$", said, re.M), said
    assert passing(tmp_path / "customers.bloom", [b"100"]) == [b"100"]


def test_the_native_library_needs_only_the_c_library(tmp_path):
    with zipfile.ZipFile(jar.PATH) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".so"))
        dynamic = subprocess.check_output(["readelf", "-d", archive.extract(name, tmp_path)])
    needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic.decode())
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]


def test_other_threads_and_sessions_with_their_own_files_can_join(spark, tmp_path):
    def count(_):
        return bloom_join(other.range(1000), other.range(10), "id").count()

    other = spark.newSession()
    (tmp_path / "module.py").write_text("")
    other.addArtifacts(str(tmp_path / "module.py"), pyfile=True)
    zipfile.ZipFile(tmp_path / "empty.jar", "w").close()
    other.sql(f"add jar '{tmp_path}/empty.jar'")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, range(3))) == [10] * 3


def test_a_filters_keys_are_the_columns_text(spark, tmp_path):
    frame = spark.sql("""select * from values
        ('é', 7, 1.50, 2.5d, date'2024-02-29', true, x'ff01'),
        ('', -1, 0.00, double('nan'), date'1970-01-01', false, x'41'),
        (null, 8, 1.00, 1d, date'1970-01-01', false, x'41') as t(`a.b`, c, d, e, f, g, h)""")
    (tmp_path / "f").write_bytes(build_filter(frame, frame.columns, 1e-9))
    keys = [b"\xc3\xa9\t7\t1.50\t2.5\t2024-02-29\ttrue\t\xff\x01",
            b"\t-1\t0.00\tNaN\t1970-01-01\tfalse\tA"]
    assert passing(tmp_path / "f", keys + [b"\t8\t1.00\t1.0\t1970-01-01\tfalse\tA"]) == keys


def test_empty_and_long_keys_do_not_stop_a_filter(spark, tmp_path):
    frame = spark.range(0, 70001, 5000).selectExpr("repeat('x', id) as key")
    (tmp_path / "f").write_bytes(build_filter(frame, "key", 1e-9))
    keys = [b"x" * length for length in (5000, 65000, 65535)]
    assert passing(tmp_path / "f", keys + [b"x"]) == keys
    (tmp_path / "f").write_bytes(build_filter(frame.where("key = 'y'"), "key"))
    assert passing(tmp_path / "f", keys) == []


def test_a_failed_task_fails_the_filter(spark):
    frame = spark.range(100).selectExpr("if(id = 77, raise_error('broken'), id) as id")
    with pytest.raises(Exception, match="broken"):
        build_filter(frame, "id")


def test_the_filter_loads_into_the_kernel(spark, tmp_path):
    path = tmp_path / "spark.bloom"
    path.write_bytes(build_filter(spark.range(1, 50001, numPartitions=7), "id", 1e-9))
    script = f"bloomctl copy {path} f && seq 60000 | bloomctl filter f | wc -l"
    subprocess.run(["tests/vm/modules", "6.12"], cwd=ROOT, check=True)
    command = ["tests/vm/run", "6.12", "tests/vm/with-module", "sh", "-c", script]
    assert subprocess.check_output(command, cwd=ROOT) == b"50000\n"
