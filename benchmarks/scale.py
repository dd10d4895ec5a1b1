"""Each command on ``01-least-squares``, for simulated classes of several sizes."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.demo import copy_course
from autograder.authoring.simulate import simulated_class
from autograder.course.assignment import load
from autograder.course.files import write_tree
from autograder.course.layout import Course
from benchmarks.measure import PROJECT, run, table

NAME = "01-least-squares"
CHANGES = {
    "first": ("test_features.py", "(7, 3), (4, 4)", "(8, 3), (4, 4)"),
    "middle": ("test_risk.py", "    a = (risk(", "    a = 1 * (risk("),
    "last": ("test_solvers.py", "(12, 5, 5)", "(13, 5, 5)"),
}
FILES = "--gradebook book.csv --output out.csv"
AUTOGRADE = ("nbgrader", "autograde", NAME)


def make_course(root: Path, size: int) -> Path:
    project = Course.load(PROJECT)
    copy_course(project, NAME, root)
    for student, files in simulated_class(load(project, NAME), size, troubled=False):
        write_tree(root / "submitted" / student / NAME, files)
    return root


def _change_test(root: Path, file: str, old: str, new: str) -> None:
    path = root / "tests" / "hidden" / NAME / file
    if old not in (text := path.read_text()):
        raise AssertionError(f"{file} no longer has {old}")
    path.write_text(text.replace(old, new))


def _download(root: Path) -> None:
    """Turn ``submitted/`` into what Canvas would give, and write marks for the written answers."""
    book = ["Student,ID,SIS Login ID,Least squares (1)", "Points Possible,,,10"]
    marks = ["student,proof,digits"]
    with zipfile.ZipFile(
        root / "download.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for i, path in enumerate(sorted(root.glob("submitted/*/*/*.ipynb")), 1):
            archive.write(path, f"simulated_{i}_{i}_{path.name}")
            book.append(f"Simulated,{i},{path.parts[-3]},")
            marks.append(f"{path.parts[-3]},{i % 7},{i % 5}")
    shutil.rmtree(root / "submitted")
    write_tree(root, {"book.csv": "\n".join(book).encode(), "marks.csv": "\n".join(marks).encode()})
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Lateness.timezone = 'UTC'\nc.Lateness.due = {{'{NAME}': '2027-01-15'}}\n")
        config.write("c.Lateness.percent_per_day = 10\n")


def _commands(root: Path, size: int) -> Iterator[tuple[str, str]]:
    _download(make_course(root, size))
    collect = f"numgrade collect {NAME} download.zip --gradebook book.csv"
    yield "`numgrade collect`", f"{run(root, collect.split()).seconds:.1f}"
    cost, first = run(root, AUTOGRADE), min(root.glob("submitted/*")).name
    yield "`nbgrader autograde`", f"{cost.seconds:.1f}"
    yield "its peak memory, MB", f"{cost.megabytes:.0f}"
    for label, command in {
        "again, with nothing changed": f"nbgrader autograde {NAME}",
        "`numgrade status`": f"numgrade status {NAME}",
        "`numgrade import-marks --apply`": f"numgrade import-marks {NAME} marks.csv --apply",
        "`numgrade extend`": f"numgrade extend {NAME} {first} --days 2",
        "`numgrade report`": f"numgrade report {NAME}",
        "`numgrade export`, with feedback": f"numgrade export {NAME} {FILES}",
        "`numgrade export`, totals": "numgrade export --output totals.csv",
        "`nbgrader generate_feedback`": f"nbgrader generate_feedback {NAME}",
        "`nbgrader export`": "nbgrader export",
    }.items():
        yield label, f"{run(root, command.split()).seconds:.1f}"
    for which, change in CHANGES.items():
        if which == "middle" or size == 300:
            _change_test(root, *change)
            cost = run(root, ("numgrade", "regrade", NAME))
            yield (
                f"`numgrade regrade`, a test of the {which} exercise changed",
                f"{cost.seconds:.1f}",
            )
    shutil.rmtree(root)


def sizes(tmp: Path, classes: tuple[int, ...] = (30, 300, 1000, 3000)) -> None:
    columns = [dict(_commands(tmp / str(size), size)) for size in classes]
    labels = max(columns, key=len)
    rows = [(label, *(column.get(label, "") for column in columns)) for label in labels]
    table(f"Seconds on {NAME}, by size of class", ("Command", *map(str, classes)), rows)


def single(tmp: Path) -> None:
    root = make_course(tmp, 30)
    shutil.copy(PROJECT / "source" / f"{NAME}.md", root / "source")
    commands = [
        ("numgrade", "--help"),
        ("numgrade", "build"),
        ("numgrade", "build", "--check"),
        ("numgrade", "verify"),
        ("numgrade", "verify", "--mutants"),
        ("numgrade", "gradescope", NAME),
        ("nbgrader", "--version"),
        ("nbgrader", "generate_assignment", NAME, "--force"),
        AUTOGRADE,
        (*AUTOGRADE, "--force", "--Grader.run_experiments=True"),
        (*AUTOGRADE, "--force", "--student=sim-01-right"),
    ]
    rows = ((f"`{' '.join(command)}`", f"{run(root, command).seconds:.2f}") for command in commands)
    table(f"Other commands, on {NAME} with 30 students", ("Command", "Seconds"), rows)
