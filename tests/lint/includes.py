#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints each #include, in the tree given or else this one, that points the wrong way.

It also prints a circle among units, where a unit is a .c file together with its header.
"""
import graphlib
import os
import re
import sys
from pathlib import Path

SHARED = ["kmod/shared", "kmod/shared/wire", "kmod/shared/blocklist", "kmod/shared/filter",
          "kmod/shared/base"]
LIBRARY = [f"userspace/lib/{name}" for name in
           ("state", "capture", "watch", "list", "formats", "handle", "entry", "base")]
PUBLIC = "userspace/lib"

# A file may include from its own folder, and from those that follow it in the first of these lists
# that has its folder. Any other folder of user space has only the library's public header.
STACKS = [
    ["kmod", "kmod/net", "kmod/chardev", "kmod/objects", *SHARED, "kmod/port"],
    [*LIBRARY, PUBLIC, *SHARED, "userspace/lib/port", "kmod/port"],
]


def allowed(folder):
    for stack in STACKS:
        if folder in stack:
            return stack[stack.index(folder):]
    return [folder, PUBLIC]


def resolve(source, name):
    """The header as the compiler would find it, or None for one of the system's."""
    side = ["kmod/port"] if source.parts[0] == "kmod" else [PUBLIC, "userspace/lib/port"]
    for root in [source.parent, *side, "kmod"]:
        header = Path(os.path.normpath(Path(root, name)))
        if header.is_file():
            return header
    return None


os.chdir(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2])
uses = {}
for source in sorted([*Path("kmod").rglob("*.[ch]"), *Path("userspace").rglob("*.[ch]")]):
    for name in re.findall(r'^#\s*include\s*["<](.*)[">]', source.read_text(), re.M):
        header = resolve(source, name)
        if header and str(header.parent) not in allowed(str(source.parent)):
            print(f"{source} must not include {header}")
        if header and header.with_suffix("") != source.with_suffix(""):
            uses.setdefault(str(source.with_suffix("")), set()).add(str(header.with_suffix("")))
try:
    graphlib.TopologicalSorter(uses).prepare()
except graphlib.CycleError as error:
    print("a circle of includes:", " <- ".join(error.args[1]))
