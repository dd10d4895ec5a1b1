"""Lays out a new course."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from autograder import bundle
from autograder.authoring import build
from autograder.course import CourseError
from autograder.course.layout import Course


def lay_out(root: Path, empty: bool, source: str = "") -> Course:
    """``source`` is a folder or a git URL with the course; by default, numgrade's own origin."""
    if root.exists() and (not root.is_dir() or any(p.name != ".git" for p in root.iterdir())):
        raise CourseError(f"{root} is already in use. Name a new or empty folder.")
    if empty and source:
        raise CourseError("Give either --empty or --from.")
    if empty:
        bundle.copy(bundle.home(), bundle.TOOLKIT, root)
        litter = shutil.ignore_patterns("__pycache__")
        shutil.copytree(bundle.home() / bundle.EXAMPLE, root, ignore=litter, dirs_exist_ok=True)
    else:
        with _fetched(*((source, "") if source else bundle.origin())) as folder:
            bundle.copy(folder, bundle.COURSE, root)
    bundle.copy(bundle.home(), bundle.EVERY_COURSE, root)
    course = Course.load(root.resolve())
    for name in build.names(course):
        build.build(course, name, write=True)
    return course


@contextlib.contextmanager
def _fetched(place: str, commit: str) -> Iterator[Path]:
    remedy = "Give a clone of numgrade or its git URL with --from, or use --empty."
    if not place:
        raise CourseError(
            f"The install holds no answers, and does not say where it came from. {remedy}"
        )
    if not commit and bundle.holds_course(bundle.as_folder(place)):
        yield bundle.as_folder(place)
        return
    with tempfile.TemporaryDirectory(prefix="numgrade-") as tmp:
        commands = [["clone", "--quiet", "--", place.removeprefix("git+"), tmp]]
        commands += [["-C", tmp, "checkout", "--quiet", commit, "--"]] if commit else []
        for command in commands:
            done = subprocess.run(["git", *command], capture_output=True, text=True)
            if done.returncode:
                raise CourseError(f"The course is not at {place}: {done.stderr.strip()}\n{remedy}")
        if not bundle.holds_course(Path(tmp)):
            raise CourseError(f"{place} does not hold the course. {remedy}")
        yield Path(tmp)
