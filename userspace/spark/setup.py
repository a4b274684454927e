# SPDX-License-Identifier: MIT
"""Puts the jar into the wheel, which is therefore for one platform but for any Python 3."""
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]


class BuildWithJar(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        # `make wheel` names the jar that it has built; a plain `pip install` has yet to build it.
        jar = os.environ.get("BLOOM_JAR")
        if not jar:
            subprocess.run(["make", "-C", ROOT, f"PYTHON={sys.executable}", "jar"], check=True)
            jar = str(ROOT / "build/spark/bloom-join.jar")
        self.copy_file(jar, os.path.join(self.build_lib, "bloom_join"))


with TemporaryDirectory() as scratch:
    setup(cmdclass={"build_py": BuildWithJar},
          options={"bdist_wheel": {"plat_name": sysconfig.get_platform()},
                   "build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}})
