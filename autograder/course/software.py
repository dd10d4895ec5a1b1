"""The code that grading rests on: numgrade's own, and the installed packages."""

import functools
import importlib.metadata
import os
import sys
from collections.abc import Iterable

from autograder import bundle
from autograder.course.files import Files, digest, read_tree

_providers = functools.cache(importlib.metadata.packages_distributions)


def packages(modules: Iterable[str]) -> set[str]:
    """The installed packages that provide these modules."""
    tops = {module.partition(".")[0] for module in modules} - {"lib"}
    return {package for top in tops for package in _providers().get(top, ())}


def versions(modules: Iterable[str]) -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in packages(modules)}


def engine_files() -> Files:
    return read_tree(bundle.PACKAGE, [bundle.FOLDER], prefix="autograder/")


def environment_digest(kernel_path: Iterable[str]) -> str:
    """Of numgrade's code, Python's version, and every package's version here and in the kernel."""
    folders = (folder for folder in {*sys.path, *kernel_path} if os.path.isdir(folder))
    installed = {name for f in folders for name in os.listdir(f) if name.endswith(".dist-info")}
    return digest(engine_files(), sorted(installed), sys.version)
