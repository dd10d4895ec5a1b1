"""Grades a simulated class with nbgrader's own commands, in a scratch copy of the course."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from autograder import bundle
from autograder.authoring.simulate import simulated_class
from autograder.authoring.start import lay_out
from autograder.course import CourseError
from autograder.course.assignment import load
from autograder.course.files import LITTER, write_tree
from autograder.course.layout import CONFIG_FILE, Course
from autograder.reporting.report import write_report

CLASS_SIZE = 30
SECONDS = 3  # the time limit, short so that the student who hangs does not hold up the show


def copy_course(course: Course, name: str, target: Path) -> None:
    """One assignment and what it needs, with no student's work."""
    folders = (course.path("source", name), course.solutions(name), course.hidden_tests(name))
    for folder in (*folders, course.root / "lib"):
        copy = target / folder.relative_to(course.root)
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(*LITTER))
    shutil.copy(course.root / CONFIG_FILE, target)


def run_demo() -> None:
    """With the course's first assignment or, where the install cannot find that, the example."""
    root = Path(tempfile.mkdtemp(prefix="numgrade-demo-"))
    course = Course.load(clone) if (clone := bundle.clone()) else lay_out(root, empty=True)
    name = course.assignments()[0]
    if clone:
        copy_course(course, name, root)
    with (root / CONFIG_FILE).open("a") as config:
        config.write(f"c.Execute.timeout = {SECONDS}\n")
    students = dict(simulated_class(load(course, name), CLASS_SIZE, troubled=True))
    for student, files in students.items():
        write_tree(root / "submitted" / student / name, files)
    print(f"{len(students)} simulated students have handed in {name}, in {root}")

    for command in ("autograde", "generate_feedback"):
        print(f"\n$ nbgrader {command} {name}", flush=True)
        if subprocess.run([sys.executable, "-m", "nbgrader", command, name], cwd=root).returncode:
            raise CourseError(f"nbgrader {command} failed.")
    example = next(student for student in students if student.endswith("mistakes"))
    page = next((root / "feedback" / example / name).glob("*.html"))
    print(f"\nThose who need marking have written answers, for `numgrade mark {name}` in {root}")
    print(f"The feedback is in {root / 'feedback'}. Start with\n  {page.as_uri()}")
    print(f"The report on the class is\n  {write_report(Course.load(root), name).as_uri()}")
