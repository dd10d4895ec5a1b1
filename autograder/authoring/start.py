"""Lays out a new course."""

import shutil
from pathlib import Path

from autograder import bundle
from autograder.course import CourseError

TOOLKIT = tuple(
    f"lib/public/{name}.py" for name in ("__init__", "checks", "compare", "plots", "summary")
)


def lay_out(root: Path, empty: bool) -> None:
    if root.exists() and (not root.is_dir() or any(p.name != ".git" for p in root.iterdir())):
        raise CourseError(f"{root} is already in use. Name a new or empty folder.")
    bundle.copy(bundle.EVERY_COURSE, root)
    if empty:
        bundle.copy(("lib/__init__.py", "lib/reference/__init__.py", *TOOLKIT), root)
        litter = shutil.ignore_patterns("__pycache__")
        shutil.copytree(bundle.home() / bundle.EXAMPLE, root, ignore=litter, dirs_exist_ok=True)
    else:
        bundle.copy(bundle.COURSE, root)
