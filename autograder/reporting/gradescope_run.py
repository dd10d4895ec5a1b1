"""Runs inside Gradescope's container: grades the one submission, and writes ``results.json``."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from autograder.causes import Cause
from autograder.course import CourseError
from autograder.course.assignment import load
from autograder.course.layout import Course
from autograder.grading import wording
from autograder.records import database, graded, ledger
from autograder.records.run import ClassRun, Options
from autograder.reporting.censor import Censor

STUDENT = "student"


def results(course: Course, name: str, visibility: str) -> dict[str, Any]:
    """Only automatic points: written answers are marked in Gradescope itself."""
    with database.connect(course, write=False) as engine:
        entries = ledger.entries(engine, name)[STUDENT]
    tests: list[dict[str, Any]] = []
    notes: list[str] = []
    censor = Censor(course)
    for notebook, entry in entries.items():
        assert entry.record
        result = entry.record.result
        if entry.faults and result.cause is not Cause.INTAKE:
            raise CourseError("\n".join(entry.faults))  # Gradescope then shows no score
        path = course.graded_notebook(name, STUDENT, notebook)
        redacted = censor.hide(graded.read(path)["cells"])
        notes += map(redacted, result.remarks)
        if result.problem:
            said = f"NOT GRADED. {result.problem} Hand it in again."
            return {
                "score": 0,
                "output": said,
                "output_format": "text",
                "extra_data": {"status": "needs-review"},
            }
        for exercise, mark in result.marks.items():
            if not mark.answer:
                text = redacted(wording.as_text(exercise, mark))
                label = f"{notebook}/{exercise}" if len(entries) > 1 else exercise
                tests.append(
                    {
                        "name": label,
                        "score": mark.score,
                        "max_score": mark.points,
                        "output": text,
                        "visibility": visibility,
                    }
                )
    formats = dict.fromkeys(("output_format", "test_output_format"), "text")
    total = sum(test["score"] for test in tests)
    return {
        "score": total,
        "output": "\n".join(notes),
        "tests": tests,
        "stdout_visibility": "hidden",
        **formats,
    }


def main(home: Path) -> None:
    job = json.loads((home / "source" / "job.json").read_text())
    name, output = job["assignment"], home / "results" / "results.json"
    output.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=home / "source") as folder:
        root = Path(shutil.copytree(home / "source" / "course", Path(folder, "course")))
        sys.path.append(str(root))
        course = Course.load(root)
        shutil.copytree(home / "submission", course.path("submitted", name, STUDENT), symlinks=True)
        ClassRun(load(course, name), Options()).run(lambda done, total: None)
        output.write_text(json.dumps(results(course, name, job["visibility"]), indent=1))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except CourseError as error:
        sys.exit(str(error))
