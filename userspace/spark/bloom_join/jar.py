# SPDX-License-Identifier: MIT
"""Bringing the package's jar into a Spark that is already running."""
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from py4j.java_gateway import JavaClass, is_instance_of
from pyspark.sql import SparkSession

PATH = Path(__file__).resolve().with_name("bloom-join.jar")
MAIN_CLASS = "kbloom.spark.BloomJoin"

_lock = threading.Lock()
_entry_points: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def _application_loader(context: Any) -> Any:
    """The class loader that --jars would fill, which all threads and sessions of a driver see."""
    loader, found = context._jvm.Thread.currentThread().getContextClassLoader(), None
    while loader is not None:
        if is_instance_of(context._gateway, loader, "org.apache.spark.util.MutableURLClassLoader"):
            found = loader
        loader = loader.getParent()
    if found is None:
        raise RuntimeError(f"this driver cannot load a jar while it runs; add {PATH} to spark.jars")
    return found


def _load(context: Any) -> Any:
    def find() -> Any:
        return getattr(context._jvm, MAIN_CLASS)

    if not isinstance(find(), JavaClass):
        _application_loader(context).addURL(context._jvm.java.io.File(str(PATH)).toURI().toURL())
    # A JVM outlives its SparkContext, so the driver may have the jar while the executors do not.
    if "/" + PATH.name not in context._jsc.sc().listJars().mkString(" "):
        context._jsc.addJar(PATH.as_uri())
    return find()


def entry_point(session: SparkSession) -> Any:
    """Return the class BloomJoin, once the driver and the executors have it."""
    if not hasattr(session, "_jsparkSession"):
        raise NotImplementedError("the Bloom join needs a classic session, not Spark Connect")
    context = session.sparkContext
    with _lock:
        if context not in _entry_points:
            _entry_points[context] = _load(context)
        return _entry_points[context]


def string_array(session: SparkSession, strings: Sequence[str]) -> Any:
    gateway = session.sparkContext._gateway
    array = gateway.new_array(gateway.jvm.java.lang.String, len(strings))
    for index, string in enumerate(strings):
        array[index] = string
    return array
