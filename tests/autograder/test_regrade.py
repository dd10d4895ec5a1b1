"""Scores follow today's tests, lib and files; what a marker did stays."""

import json
import sqlite3
from contextlib import closing

import pytest
from toy import HIDDEN, Course, check, snapshot

TESTS = "tests/hidden/ps1/test_ps1.py"
SOURCE = "source/ps1/ps1.ipynb"
NEGATIVE = '@pytest.mark.exercise("double")\ndef test_negative(student):\n    assert student.double(-1) == -2\n'


@pytest.fixture
def marked(course):
    course.submit("right", course.work().edit("why", source="It is."))
    for student in ("abs", "excused"):
        course.submit(student, course.work().body("return 2 * abs(x)"))
    course.autograde()
    course.mark("right", "why", 1.5, "Say more.")
    course.mark("excused", "double", 1)
    return course


def test_a_new_test_moves_scores_and_keeps_marks(marked):
    marked.put(TESTS, HIDDEN + NEGATIVE)
    assert "changed after this was graded" in marked.status()["abs"]["notes"][0]
    before = snapshot(marked.root)
    lines = [
        line.split() for line in marked.run("numgrade", "regrade", "ps1", "--dry-run").splitlines()
    ]
    assert ["abs", "double", "1", "0.5", "-0.5"] in lines
    assert [
        "excused",
        "double",
        "1",
        "0.5",
        "-0.5",
        "hidden",
        "by",
        "the",
        "manual",
        "override,",
        "1",
    ] in lines
    assert not any("right" in line for line in lines)
    assert snapshot(marked.root) == before

    marked.run("numgrade", "regrade", "ps1")
    rows = marked.status()
    assert {s: (row["status"], row["score"]) for s, row in rows.items()} == {
        "right": ("graded", 4.5),
        "abs": ("graded", 2.5),
        "excused": ("graded", 3),
    }
    assert "overrides the automatic 0.5" in rows["excused"]["notes"][0]
    marked.autograde("--force")
    assert marked.status() == rows
    marked.run("nbgrader", "generate_feedback", "ps1")
    assert "Say more." in marked.feedback("right").read_text()


def test_points_and_cells_change_after_submissions(marked):
    marked.source["cells"][4]["metadata"]["nbgrader"]["points"] = 10
    marked.source["cells"].append(check("bonus", "assert double(-1) == -2") | {"id": "bonus"})
    marked.put(SOURCE, json.dumps(marked.source))
    before = snapshot(marked.root)
    assert "bonus" in marked.run("numgrade", "regrade", "ps1", "--dry-run")
    assert snapshot(marked.root) == before
    marked.run("nbgrader", "generate_assignment", "ps1", "--force")
    marked.autograde()
    assert {s: (row["score"], row["max_score"]) for s, row in marked.status().items()} == {
        "right": (14.5, 15),
        "abs": (12, 15),
        "excused": (3, 15),
    }

    del marked.source["cells"][-1]
    marked.put(SOURCE, json.dumps(marked.source))
    marked.autograde()
    assert marked.status()["right"]["score"] == 13.5
    del marked.source["cells"][-1]
    marked.put(SOURCE, json.dumps(marked.source))
    assert "has manual marks" in marked.run("numgrade", "regrade", "ps1", "--dry-run", ok=False)
    assert "has manual marks" in marked.autograde(ok=False)
    assert marked.status()["right"]["score"] == 13.5


def test_a_resubmission_never_keeps_the_older_score(marked):
    def state():
        row = marked.status()["right"]
        return row["status"], row["score"]

    good = bytes(marked.work().edit("why", source="It is."))
    marked.submit("right", good[:500])
    assert state() == ("needs-review", None)
    marked.autograde(ok=False)
    assert state() == ("needs-review", None) and marked.digits()["right"] == "???"
    marked.submit("right", good)
    marked.autograde()
    assert state() == ("graded", 4.5)
    marked.submit("right", marked.work().edit("why", source="It is not."))
    marked.autograde()
    assert state() == ("needs-marking", 4.5)


def test_a_marker_can_settle_unreadable_work(course):
    course.submit("kim", b"{")
    course.autograde(ok=False)
    for name in ("double", "square", "total", "why"):
        course.mark("kim", name, 1)
    course.autograde()
    assert (course.status()["kim"]["status"], course.status()["kim"]["score"]) == ("graded", 4)


LOGGING = """
import pytest
from lib.reference.facts import FACTOR

def log(name):
    open("ran.log", "a").write(name + " ")

@pytest.mark.exercise("double")
def test_double(student):
    log("double")
    assert student.double(3) == FACTOR * 3

@pytest.mark.exercise("square")
def test_square(student):
    log("square")
    assert student.square(3) == 9
"""


@pytest.fixture
def logged(tmp_path):
    course = Course.make(tmp_path, tests=LOGGING)
    course.put("lib/reference/facts.py", "FACTOR = 2")
    course.put("lib/public/known.py", "TWO = 2")
    course.put("source/ps1/one.txt", "1")
    body = ["import os, mine; from lib.public.known import TWO", "np.zeros(10**8)[0]"]
    body.append(
        "return TWO * x * mine.ONE * int(open('one.txt').read()) * int(os.environ.get('K', 1))"
    )
    course.submit(
        "kim",
        {
            "ps1.ipynb": course.work().body(*body).write("total", "total = sum"),
            "mine.py": "ONE = 1",
        },
    )
    course.run("numgrade", "regrade", "ps1")
    assert course.digits() == {"kim": "111"}
    course.put("ran.log", "")
    return course


def test_a_changed_test_reruns_only_its_exercise(logged):
    logged.run("numgrade", "regrade", "ps1")
    assert (logged.root / "ran.log").read_text() == ""
    logged.replace(TESTS, "square(3) == 9", "square(3) == 8")
    logged.run("numgrade", "regrade", "ps1")
    # Both are run on the solutions, and only one on the student.
    assert sorted((logged.root / "ran.log").read_text().split()) == ["double", "square", "square"]
    assert logged.digits() == {"kim": "101"}
    graded = (logged.root / "autograded/kim/ps1/ps1.ipynb").read_text()
    assert "`square`: 0 of 1" in graded and "`square`: 1 of 1" not in graded


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("submitted/kim/ps1/ps1.ipynb", "TWO * x", "x"),
        ("submitted/kim/ps1/mine.py", "1", "5"),
        ("source/ps1/one.txt", "1", "5"),
        (SOURCE, "import numpy as np", "import numpy as np, os; os.environ['K'] = '5'"),
        ("lib/public/known.py", "2", "5"),
        ("lib/reference/facts.py", "2", "5"),
        (TESTS, "def log", "FACTOR = 5\ndef log"),
        ("nbgrader_config.py", "timeout = 1", "timeout = 1; c.Grader.environment = {'K': '5'}"),
    ],
)
def test_each_thing_that_can_change_a_score_does(logged, name, old, new):
    logged.replace(name, old, new)
    logged.run("numgrade", "regrade", "ps1")
    assert logged.digits()["kim"][0] == "0"


def test_a_lower_limit_is_applied_too(logged):
    logged.configure("c.Grader.memory_mb = 64")
    logged.run("numgrade", "regrade", "ps1", ok=False)
    assert logged.digits()["kim"][0] == "?"


READING = """
import os, pathlib, pytest, sqlite3, subprocess
from tools.factors import ONE
AT_LOAD = int(pathlib.Path("data/at-load").read_text())

@pytest.mark.exercise("double")
def test_double(student, tmp_path):
    (tmp_path / "own").write_text("1")
    k = ONE * AT_LOAD * int((tmp_path / "own").read_text()) * int(open("../outside").read())
    k *= len(os.listdir("data/cases")) * int(subprocess.check_output("cat program", shell=True, cwd="data"))
    assert student.double(3) == 6 * k + pathlib.Path("data/optional").exists()
"""


def test_any_file_that_was_read_outdates_a_result(course):
    course.put(TESTS, READING)
    course.configure("c.Grader.readable = ['shared']")
    files = ["data/at-load", "../outside", "data/program", "shared/k", "data/cases/1"]
    for name in (*files, "data/unread", "shared/unread"):
        course.put(name, "1")
    course.put("tools/factors.py", "ONE = 1")
    course.submit(
        "kim",
        course.work().body(
            "import os",
            "k = int(open('../../../shared/k').read())",
            "return 2 * k * x + os.path.exists('../../../shared/optional')",
        ),
    )
    course.autograde()
    for name in ("data/unread", "shared/unread"):
        course.put(name, "2")
    assert "0 autograded, 1 up to date" in course.autograde()

    changes = dict.fromkeys(files[:-1], "2") | {"tools/factors.py": "ONE = 22", "data/cases/2": ""}
    changes |= {"data/optional": "", "shared/optional": ""}
    for name, text in changes.items():
        path = course.root / name
        before = path.read_text() if path.exists() else None
        course.put(name, text)
        assert "changed after this was graded" in course.status()["kim"]["notes"][0], name
        course.autograde()
        assert course.digits() == {"kim": "011"}, name
        course.put(name, before) if before else path.unlink()
        course.autograde()
        assert course.digits() == {"kim": "111"}, name


def test_a_new_package_version_changes_the_score(course, tmp_path):
    site = Course(tmp_path / "site")
    course.submit("kim", course.work().body("import factor", "return factor.K * x"))
    for version, digits in ((2, "111"), (30, "011")):
        site.put("factor.py", f"K = {version}")
        site.put(f"factor-{version}.dist-info/METADATA", f"Name: factor\nVersion: {version}")
        course.run("numgrade", "regrade", "ps1", env={"PYTHONPATH": str(site.root)})
        assert course.digits() == {"kim": digits}


def test_time_outs_are_tried_again(course):
    course.submit("loop", course.work().add("while True: pass"))
    course.submit("right", course.work())
    course.run("numgrade", "regrade", "ps1")
    assert "1 autograded, 1 up to date" in course.run("numgrade", "regrade", "ps1")


FORMAT_1 = {
    "basis": {
        "handed_in": "a",
        "course": "b",
        "setup": "c",
        "tests": {"double": "d"},
        "deadline": "",
    },
    "result": {
        "marks": {
            "double": {
                "points": 1,
                "score": 1,
                "checks": [
                    {
                        "id": "t",
                        "title": "T",
                        "weight": 1,
                        "kind": "passed",
                        "message": "",
                        "where": "",
                        "error": "",
                    }
                ],
                "hint": "",
                "causes": [],
                "fault": "",
                "hidden": True,
                "at_end": True,
                "answer": "",
            }
        },
        "notes": ["Kept."],
        "problem": "",
        "blank": ["why"],
        "timed_out": False,
    },
    "answers": {"why": "e"},
}


def test_stored_records_open_and_newer_ones_are_refused(course):
    def store(number):
        with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
            db.execute(
                "UPDATE numgrade_record SET format = ?, record = ?", (number, json.dumps(FORMAT_1))
            )

    course.submit("kim", course.work())
    course.run("numgrade", "regrade", "ps1")
    store(1)
    assert "Kept." in course.status()["kim"]["notes"]
    store(2)
    assert "newer numgrade" in course.run("numgrade", "regrade", "ps1", ok=False)
