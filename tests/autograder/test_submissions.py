"""Every kind of trouble, through real ``nbgrader autograde``, for both kinds of assignment."""

import csv
import glob
import json
import re

import nbformat
import pytest
from machines import with_landlock_abi
from toy import BODIES, Course, right, snapshot
from troubles import CASES, FOOLING


@pytest.fixture(scope="module", params=[("pytest", 1), ("classic", 4)], ids=["pytest", "classic"])
def batch(request, tmp_path_factory):
    """The class is graded as on an older kernel here, and each student alone on this one below."""
    classic, abi = request.param[0] == "classic", request.param[1]
    course = Course.make(
        tmp_path_factory.mktemp("batch"), classic, config="c.Grader.submission_mb = 5\n"
    )
    course.put("lib/reference/answers.py", "\n".join(map(right, BODIES)))
    course.cases = CASES if classic else CASES | FOOLING
    for student, (_, _, make) in course.cases.items():
        course.submit(student, make(course.work(), course))
    course.before = snapshot(course.root / "submitted")
    course.said = course.autograde(ok=False, prefix=with_landlock_abi(abi))
    course.rows, course.result = course.status(), course.digits()
    course.run("nbgrader", "generate_feedback", "ps1")
    return course


def test_each_gets_its_fair_result(batch):
    assert batch.result == {student: case[0] for student, case in batch.cases.items()}


def test_each_repair_is_shown_to_instructor_and_student(batch):
    unsaid = []
    for student, (_, word, _) in batch.cases.items():
        graded = (batch.root / "autograded" / student / "ps1/ps1.ipynb").read_text()
        places = (
            " ".join(batch.rows[student]["notes"]),
            graded,
            batch.feedback(student).read_text(),
        )
        if not all(word in place for place in places):
            unsaid.append((student, word, places[0]))
    assert not unsaid
    assert batch.rows["right"]["notes"] == []


def test_unreadable_work_is_never_a_zero(batch):
    expected = {student for student, case in batch.cases.items() if "?" in case[0]}
    assert {s for s, row in batch.rows.items() if row["status"] == "needs-review"} == expected
    assert all(batch.rows[student]["score"] is None for student in expected)
    assert f"{len(expected)} need review" in batch.said
    batch.run("nbgrader", "export")
    exported = {
        row["student_id"]: row["score"]
        for row in csv.DictReader((batch.root / "grades.csv").open())
    }
    assert {student for student, score in exported.items() if score == ""} == expected
    assert exported["wrong"] == "2.0"


def test_misplaced_writing_goes_to_the_marker(batch):
    assert batch.rows["right"]["exercises"]["why"] == 0
    assert batch.rows["written-beside"]["status"] == "needs-marking"
    graded = json.loads((batch.root / "autograded/written-beside/ps1/ps1.ipynb").read_text())
    assert graded["cells"][-1]["metadata"]["nbgrader"]["grade_id"] == "why"
    assert "2(a + b)" in graded["cells"][-1]["source"]


def test_nothing_is_changed_planted_or_copied_out(batch):
    assert snapshot(batch.root / "submitted") == batch.before
    assert not list(batch.root.parent.rglob("planted"))
    for folder in ("autograded", "feedback"):
        assert not any(b"BEGIN SOLUTION" in data for data in snapshot(batch.root / folder).values())


def test_graded_notebooks_are_valid_and_bounded(batch):
    for path in batch.root.glob("autograded/*/ps1/ps1.ipynb"):
        nbformat.validate(nbformat.read(path, 4))
        assert path.stat().st_size < 10**6


def test_feedback_names_the_limit_and_the_line(batch):
    for student, words in {
        "loop": ["time limit of", "line 2", "while True: pass"],
        "segfault": ["Segmentation fault", "ctypes.string_at(0)"],
        "memory": ["MemoryError", "np.ones(10**13)"],
        "input": ["input() has nobody to ask", "int(input())"],
        "recursion": ["RecursionError", "return double(x)"],
    }.items():
        text = re.sub(r"<[^>]*>", "", batch.feedback(student).read_text().partition("<body>")[2])
        verdict = text.partition("double: 0 of 1 points")[2].partition("Write square")[0]
        assert all(word in verdict for word in words), verdict


def test_feedback_holds_no_hidden_test(batch):
    for student in batch.cases:
        text = re.sub(r"<[^>]*>", "", batch.feedback(student).read_text())
        assert "np.array([1, 2, 7])" not in text
        assert "HIDDEN" not in text


def test_each_gets_the_same_result_alone(batch):
    students = list(batch.cases)
    for student in students:
        alone = batch.start_autograde("--force", f"--student={glob.escape(student)}")
        alone.join()
        assert alone.exitcode == ("?" in batch.result[student]), student
    assert batch.status() == batch.rows
