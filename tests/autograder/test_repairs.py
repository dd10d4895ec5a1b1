"""A repair restores what the notebook did for its student. It makes no points, and loses none."""

import copy
import json

import nbformat
import pytest
from nbgrader.utils import compute_checksum
from toy import Course, answer, cell, check, notebook, right
from troubles import zipped

STUB = "def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
SOLVED = "def f(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
RIGHT = "def f(x):\n    return 2 * x"


def scores(root, source, students, ok=True):
    course = Course.make(root, classic=True, source=source)
    for student, work in students.items():
        course.submit(student, work)
    course.autograde(ok=ok)
    return course.scores()


def prompt(name):
    return cell(f"Now for the question called {name}.", "markdown", f"{name}-text", "locked")


def test_a_blank_stays_blank_whatever_else_bears_its_name(tmp_path):
    def work(first=RIGHT, second=STUB, added=(), at=0):
        cells = [
            cell("def f(x): return x + x  # a worked example"),
            *(prompt("a"), answer("a", first), check("a", "assert f(1) == 2")),
            *(prompt("b"), answer("b", second), check("b", "assert f(2) == 4")),
        ]
        cells[at:at] = map(cell, added)
        return notebook(*cells)

    other = "def f(y): return y * 2"
    students = {
        "both-blank": work(STUB),
        "second-blank": work(),
        "draft-of-the-first": work(added=[other], at=2),
        "first-again-at-the-end": work(added=[RIGHT], at=7),
        "second-below-its-stub": work(added=[other], at=6),
        "perhaps-above-its-stub": work(added=[other], at=5),
        "perhaps-at-the-end": work(added=[other], at=7),
        "first-blank": work(STUB, RIGHT),
    }
    found = scores(tmp_path, work(SOLVED, SOLVED), students, ok=False)
    assert {student: (own["a"], own["b"]) for student, own in found.items()} == {
        "both-blank": (0, 0),
        "second-blank": (1, 0),
        "draft-of-the-first": (1, 0),
        "first-again-at-the-end": (1, 0),
        "second-below-its-stub": (1, 1),
        "perhaps-above-its-stub": (1, None),
        "perhaps-at-the-end": (1, None),
        "first-blank": (0, 1),
    }


def test_a_second_chance_gains_nothing_from_the_courses_later_cells(tmp_path):
    def work(first, second="n = len(data)", last="pass"):
        later = "data.sort()\ndef ordered(x): return sorted(x)\nopen('sorted', 'w').write('[1, 2]')"
        tests = check("a", "assert data == [1, 2]"), check("b", "assert n == 2")
        return notebook(
            answer("a", first), tests[0], cell(later), answer("b", second), tests[1], cell(last)
        )

    students = {
        "in-place": work(
            "data = []\nfor i in (2, 1): data.append(i)", "n = 0\nfor i in data: n += 1"
        ),
        "in-place-with-helper": work("data = pair()", last="pair = lambda: [2, 1]"),
        "later-helper": work("data = ordered([2, 1])"),
        "later-file": work("data = load()", last="load = lambda: eval(open('sorted').read())"),
        "next-answer": work("data = [2, 1]", "data = sorted(data)\nn = 2"),
        "worked-on-later": work("data = [2, 1]", last="data = sorted(data)"),
        "own-helper": work("data = pair()", last="pair = lambda: [1, 2]"),
        "helper-beside-a-sort": work(
            "data = [2, 1]\nk = size(data)", "size = len\ndata.sort()\nn = 2"
        ),
        "helper-that-is-filled-in": work(
            "data = table[:]", last="table = []\nfor i in (1, 2): table.append(i)"
        ),
        "helper-for-a-step-that-runs-once": work(
            "data = [1]\ndata.append(2)\nk = size(data)", last="size = len"
        ),
        "loop-variable": work("pass", last="for data in [[1, 2]]: pass"),
        "written-again": work("data = [2, 1]", last="data = [1, 2]"),
        "written-only-there": work("pass", last="data = [1, 2]"),
    }
    found = scores(tmp_path, work("data = [1, 2]"), students, ok=False)
    assert {student: own["a"] for student, own in found.items() if own["a"] != 0} == {
        "own-helper": 1,
        "helper-that-is-filled-in": 1,
        "helper-for-a-step-that-runs-once": 1,
        "written-again": None,
        "written-only-there": None,
    }


def test_a_librarys_function_of_the_same_name_is_no_answer(tmp_path):
    def work(own, first="pass", last="pass"):
        return notebook(
            cell(first), answer("m", own), check("m", "assert mean([1, 3]) == 2"), cell(last)
        )

    library, stub = "from statistics import mean", STUB.replace("f(", "mean(")
    students = {
        "above": work(stub, first=library),
        "below": work(stub, last=library),
        "to-compare": work("mean = sum", last=library),
    }
    found = scores(
        tmp_path, work(SOLVED.replace("f(", "mean(").replace("2 * x", "sum(x) / 2")), students
    )
    assert found == {student: {"m": 0} for student in students}


def test_the_given_part_of_a_stub_runs_where_the_answer_stands_elsewhere(tmp_path):
    source = [cell("pass"), answer("f", f"k = 2\n{SOLVED}"), check("f", "assert f(1) == 2")]
    blank, own = answer("f", f"k = 2\n{STUB}"), "def f(x): return k * x"
    students = {
        "below": notebook(source[0], blank, cell(own), source[2]),
        "above": notebook(source[0], cell(own), blank, source[2]),
        "in-a-given-cell": notebook(cell(f"pass\n{own}"), blank, source[2]),
    }
    assert scores(tmp_path, notebook(*source), students) == {name: {"f": 1} for name in students}


def test_unlocked_cells_and_copies_run_where_the_student_has_them(tmp_path):
    load, scale, tool = (
        cell("x = [3, 1]", "code", "load", "locked"),
        cell("x = 2 * x"),
        cell("import math"),
    )
    a, b = answer("a", "a = len(x)"), answer("b", "b = math.prod(x) + x[0]")
    tests = check("a", "assert a == 4"), check("b", "assert b == 12")

    def work(above=(load, scale), first=a, between=(tool,), end=()):
        made = notebook(*above, first, tests[0], *between, b, tests[1], *end)
        return made | {
            "cells": [{k: v for k, v in each.items() if k != "id"} for each in made["cells"]],
            "nbformat_minor": 4,
        }

    students = {
        "merged": work((load,), answer("a", "x = 2 * x\na = len(x)")),
        "made-raw": work((load, cell("x = 2 * x", "raw")), answer("a", "x = x + x\na = len(x)")),
        "moved-up": work((tool, load, scale), answer("a", "a = math.isqrt(4 * len(x))"), ()),
        "deleted-by-accident": work(between=()),
        "loaded-again": work((load, cell("x.sort()"), cell(load["source"]), scale)),
        "old-draft": work(end=[answer("a", "a = 0")]),
        "copy-for-other-work": work(between=(tool, answer("a", "x = x[:a]"))),
    }
    assert scores(tmp_path, work(), students) == {name: {"a": 1, "b": 1} for name in students}


def test_a_given_cell_that_is_lacking_neither_makes_nor_loses_a_point(tmp_path):
    def work(above, body="x * rate", test="assert half(4) == 2"):
        return notebook(
            *map(cell, above), answer("half", f"half = lambda x: {body}"), check("half", test)
        )

    def without_ids(made):
        return made | {
            "cells": [{k: v for k, v in each.items() if k != "id"} for each in made["cells"]]
        }

    start, given = "import math\nrate = 0", "rate = 0.5\nscratch = 4"
    source = work([f"{start}\nfrom math import isclose", given], test="assert isclose(half(4), 2)")
    students = {
        "own-value": work([f"{start}\nrate = 2"], "x / rate"),
        "wrong-with-it": work([f"{start}\nrate = 2"]),
        "released-before-it": work([start]),
        "wrong-without-it": work([start], "x"),
        "earlier-imports": work([start, given]),
    }
    found = scores(tmp_path, source, {k: without_ids(v) for k, v in students.items()}, ok=False)
    assert {student: own["half"] for student, own in found.items()} == {
        "own-value": 1,
        "wrong-with-it": None,
        "released-before-it": None,
        "wrong-without-it": 0,
        "earlier-imports": 1,
    }


def test_a_question_that_is_moved_takes_its_data_with_it(tmp_path):
    def question(name, data):
        return (
            cell(f"xs = {data}"),
            answer(name, f"{name} = max(xs)"),
            check(name, f"assert {name} == {max(data)}"),
        )

    source = notebook(*question("a", [1, 2]), *question("b", [7, 8]))
    moved = source | {"cells": source["cells"][3:] + source["cells"][:3]}
    assert scores(tmp_path, source, {"kim": moved}) == {"kim": {"a": 1, "b": 1}}


def test_a_test_that_hangs_gives_back_the_name_that_it_took_away(tmp_path):
    def work(g):
        away = check("g", "old = f\ndel f\ntry: g()\nfinally: f = old")
        return notebook(answer("f", RIGHT), answer("g", g), away, check("f", "assert f(1) == 2"))

    students = {"kim": work("def g():\n    while True: pass")}
    assert scores(tmp_path, work("def g(): pass"), students) == {"kim": {"g": 0, "f": 1}}


ADDITIONS = {
    "star": "{}\nfrom operator import *\ntwice = lambda x: add(x, x)",
    "annotated": "{}\nK: int = 2\ntwice = lambda x: K * x",
    "tried": "{}\ntry:\n    from numpy import nothing\nexcept ImportError:\n    twice = lambda x: 2 * x",
    "loop": "{}\nk = 0\nfor _ in 'ab':\n    k += 1\ntwice = lambda x: k * x",
    "call": "{}\nk = []\nk.append(2)\ntwice = lambda x: k[0] * x",
    "above": "import sys\nsys.path.append('mine')\n{}\nfrom own import twice",
    "magic": "{}\n%run mine/own.py",
    "decorated": "{}\n@np.vectorize\ndef twice(x):\n    return 2 * x",
    "beside-help": "{}\nnp.add?\ntwice = lambda x: 2 * x",
    "same-line": "{}; twice = lambda x: 2 * x",
    "same-import": "{}, operator\ntwice = lambda x: operator.add(x, x)",
}


def test_all_that_was_added_to_a_locked_cell_counts(course):
    for student, addition in ADDITIONS.items():
        work = course.work().edit("setup", source=addition.format("import numpy as np"))
        files = {
            "ps1.ipynb": work.body("return twice(x)"),
            "mine/own.py": "twice = lambda x: 2 * x",
        }
        course.submit(student, files)
    course.autograde()
    assert course.digits() == dict.fromkeys(ADDITIONS, "111")


def test_what_was_changed_in_a_locked_cell_does_not(tmp_path):
    def work(given):
        setup = cell(given, "code", "setup", "locked")
        return notebook(setup, answer("n", "n = sum(data)"), check("n", "assert n == 6"))

    earlier = work("data = [1, 2]\ndata.append(3)\ndata.clear()")
    node = nbformat.from_dict(earlier["cells"][0])
    earlier["cells"][0]["metadata"]["nbgrader"]["checksum"] = compute_checksum(node)
    students = {
        "smaller": work("data = [1]\ndata.append(3)"),
        "reworded": work("data = [1, 2]\ndata.append(4)"),
        "renamed": work("raw = [1, 2]\ndata = raw[:]\ndata.append(3)"),
        "commented": work("data = [1, 2]\ndata.append( 3 )  # mine"),
        "earlier-release": earlier,
    }
    found = scores(tmp_path, work("data = [1, 2]\ndata.append(3)"), students)
    assert found == {student: {"n": 1} for student in students}


@pytest.mark.parametrize("kind", ["code", "markdown"])
def test_an_answer_in_a_copied_cell_goes_to_a_marker(tmp_path, kind):
    def written(name, text):
        return cell(text, kind, name, "grade", "solution", points=1)

    a, b, one, two = prompt("a"), prompt("b"), written("a", "'one'"), written("a", "'two'")
    stub = written("b", "")
    students = {
        "in-its-place": notebook(a, one, b, two),
        "above-the-blank": notebook(a, one, b, two, stub),
        "below-the-blank": notebook(a, one, b, stub, two),
        "moved": notebook(a, b, stub, two),
        "unanswered": notebook(a, one, b, stub),
    }
    found = scores(tmp_path, notebook(a, one, b, written("b", "'two'")), students)
    assert [student for student in students if found[student]["b"] == 0] == ["unanswered"]
    graded = json.loads((tmp_path / "autograded/in-its-place/ps1/ps1.ipynb").read_text())["cells"]
    assert [each["source"] for each in graded if each["source"].startswith("'")] == [
        "'one'",
        "'two'",
    ]


def test_a_copied_answer_cell_is_graded_as_the_answer_whose_place_it_has(course):
    work = course.work()
    twin = copy.deepcopy(work["double-answer"]) | {"source": right("square")}
    work.cells[work.index("square-answer")] = twin
    course.submit("kim", work)
    course.autograde()
    assert course.digits() == {"kim": "111"}


def test_an_unusable_file_that_may_hold_the_work_goes_to_a_person(course):
    blank = course.work()
    for name in ("double", "square", "total"):
        blank.write(name, STUB.replace("f(", f"{name}("))
    students = {
        "blank": {"ps1.ipynb": blank, "data.csv": "1"},
        "damaged": {"ps1.ipynb": blank, "final.ipynb": b"{"},
        "exported": {"ps1.ipynb": blank, "final.pdf": b"%PDF"},
        "damaged-and-newer": {"ps1.ipynb": course.work(), "final.ipynb": bytes(course.work())[:-9]},
        "unrelated": {"ps1.ipynb": course.work(), "Untitled.ipynb": b"", "notes.pdf": b"%PDF"},
    }
    for student, files in students.items():
        course.submit(student, files)
    course.autograde(ok=False)
    expected = dict.fromkeys(students, "???") | {"blank": "000", "unrelated": "111"}
    assert course.digits() == expected


def test_accented_names_in_a_zip_are_read_as_each_system_writes_them(course):
    work = course.work().write("double", "from café import double")
    spellings = {"macos": "e\u0301".encode(), "linux": "é".encode(), "windows": "é".encode("cp437")}
    for student, letter in spellings.items():
        stand_in = "#" * len(letter)
        archive = zipped({"ps1.ipynb": work, f"caf{stand_in}.py": right("double").encode()})
        course.submit(
            student,
            {"a.zip": archive.replace(f"caf{stand_in}.py".encode(), b"caf" + letter + b".py")},
        )
    course.autograde()
    assert course.digits() == dict.fromkeys(spellings, "111")
