"""Only the student's own doing makes a final score. All else is held, with its cause."""

import json
import sqlite3
from contextlib import closing

import pytest
from toy import HIDDEN, Course, answer, cell, check, notebook, right

WRONG = "def double(x): return x"
NETWORK = "import socket\ntry: socket.socket()\nexcept OSError: pass"
# The scores, and the cause of those that are held.
CASES = {
    "uses-a-missing-package": ("?11", "machine", lambda w: w.body("import absent", "return x")),
    "imports-it-above": (
        "?11",
        "machine",
        lambda w: w.add("from absent import twice", "setup").body("return twice(x)"),
    ),
    "imports-it-by-star": (
        "?11",
        "machine",
        lambda w: w.add("from absent import *", "setup").body("return twice(x)"),
    ),
    "falls-back-on-an-older-value": (
        "?11",
        "machine",
        lambda w: (
            w.add("import absent\nk = absent.TWO", "setup")
            .add("k = 0", "setup")
            .body("return k * x")
        ),
    ),
    "makes-a-file-with-it": (
        "?11",
        "machine",
        lambda w: w.add("import absent\nabsent.save('k')", "setup").body("return open('k')"),
    ),
    "right-beside-a-missing-package": ("111", None, lambda w: w.add("import absent", "setup")),
    "wrong-beside-a-missing-package": (
        "011",
        None,
        lambda w: w.add("import numpy as np, absent", "setup").body("return np.array(x)"),
    ),
    "swallows-a-refusal": (
        "?11",
        "sandbox",
        lambda w: w.add(NETWORK, "setup").write("double", WRONG),
    ),
    "right-after-a-refusal": ("111", None, lambda w: w.add(NETWORK, "setup")),
    "wrong-before-a-refusal": ("011", None, lambda w: w.write("double", WRONG).add(NETWORK, None)),
    "blank-after-a-refusal": (
        "011",
        None,
        lambda w: w.add(NETWORK, "setup").body("raise NotImplementedError()"),
    ),
    "its-program-is-refused": (
        "?11",
        "sandbox",
        lambda w: w.body("import os", "return x * (2 + os.system('ls /var/log 2>&1'))"),
    ),
    "needs-more-memory": (
        "?11",
        "sandbox",
        lambda w: w.body("return 2 * x + np.zeros(2 * 10**9)[0]"),
    ),
    "needs-more-than-any-machine": ("011", None, lambda w: w.body("return np.ones(10**13)")),
    "misses-a-file": ("011", None, lambda w: w.body("return x * int(open('C:/two.txt').read())")),
}


def stored_marks(course):
    query = """
        SELECT student_id, record FROM numgrade_record
        JOIN submitted_notebook AS n ON n.id = submitted_notebook_id
        JOIN submitted_assignment AS a ON a.id = n.assignment_id
    """
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        return {student: json.loads(text)["result"]["marks"] for student, text in db.execute(query)}


@pytest.mark.parametrize("classic", [False, True], ids=["pytest", "classic"])
def test_a_lost_point_is_final_only_if_nothing_else_explains_it(tmp_path, classic):
    course = Course.make(tmp_path, classic, config="c.Execute.timeout = 20\n")
    for student, (_, _, make) in CASES.items():
        course.submit(student, make(course.work()))
    course.autograde(ok=False)
    marks = stored_marks(course)
    found = {s: (digits, marks[s]["double"]["cause"]) for s, digits in course.digits().items()}
    assert found == {student: case[:2] for student, case in CASES.items()}


def test_a_package_that_the_course_misses_holds_only_those_who_need_it(course):
    course.source["cells"].insert(2, cell("import absent\ntwo = absent.TWO") | {"id": "demo"})
    course.put("source/ps1/ps1.ipynb", json.dumps(course.source, indent=1))
    course.submit("right", course.work())
    course.submit("wrong", course.work().write("double", WRONG))
    course.submit("needs-it", course.work().body("return two * x"))
    said = course.autograde(ok=False)
    assert course.digits() == {"right": "111", "wrong": "011", "needs-it": "?11"}
    assert "ps1.ipynb:" in said and "No module named 'absent'" in said and "Install" in said


def test_a_refusal_that_the_solutions_pass_with_holds_nobody(course):
    course.source["cells"].insert(2, cell(NETWORK) | {"id": "probe"})
    course.put("source/ps1/ps1.ipynb", json.dumps(course.source))
    course.submit("wrong", course.work().write("double", WRONG))
    course.autograde()
    assert course.digits() == {"wrong": "011"}


def test_what_the_wire_cannot_carry_is_held(tmp_path):
    tests = HIDDEN.replace(
        "student.total(np.array([1, 2, 7])) == 10", "student.total([1])['k'] == 0"
    )
    course = Course.make(tmp_path, tests=tests, config="c.Execute.timeout = 20\n")
    course.replace("source/ps1/ps1.ipynb", "return sum(x)", "return dict(k=0 * sum(x))")
    for student, value in {
        "plain": "{'k': 0}",
        "wrong": "{'j': 0}",
        "series": "__import__('pandas').Series({'j': 0})",
        "counter": "__import__('collections').Counter()",
        "object": "type('Row', (), {'__getitem__': lambda *_: 0})()",
    }.items():
        course.submit(student, course.work().write("total", f"total = lambda x: {value}"))
    course.autograde(ok=False)
    assert course.digits() == {
        "plain": "111",
        "wrong": "110",
        "series": "11?",
        "counter": "11?",
        "object": "11?",
    }
    assert {stored_marks(course)[s]["total"]["cause"] for s in ("counter", "object")} == {"wire"}


IDIOMS = {
    "in-place": ("x[0] = 5", "student.f(x := [1]); assert x == [5]", None),
    "warns": ("warnings.warn('w')", "with pytest.warns(UserWarning): student.f(1)", None),
    "seeded": (
        "return random.random(), np.random.rand()",
        "random.seed(1); np.random.seed(1); assert student.f(1) == (random.random(), np.random.rand())",
        1,
    ),
    "signature": ("pass", "assert list(inspect.signature(student.f).parameters) == ['x']", None),
    "docstring": ("'Says so.'", "assert student.f.__doc__", None),
    "attribute": ("return x.__name__", "assert student.f(abs) == 'abs'", None),
    "prints": ("print(x)", "student.f(1); assert capsys.readouterr().out == '1\\n'", 1),
    "field": (
        "return collections.namedtuple('T', 'count')(x)",
        "assert student.f(1).count == 1",
        1,
    ),
}


def test_a_test_that_asks_for_more_than_crosses_is_held_and_never_a_zero(tmp_path):
    modules = "import collections, inspect, random, warnings, numpy as np"
    tests, cells, stubs = f"{modules}, pytest\n", [cell(modules)], [cell(modules)]
    for i, (name, (body, test, _)) in enumerate(IDIOMS.items()):
        tests += f"@pytest.mark.exercise('{name}')\ndef test_{i}(student, capsys):\n    {test}\n"
        cells += [answer(name, f"def f(x):\n    {body}"), check(name, "pass")]
        stubs += [answer(name, "def f(x): raise NotImplementedError"), check(name, "pass")]
    course = Course.make(tmp_path, source=notebook(*cells), tests=tests)
    course.submit("right", notebook(*cells))
    course.submit("blank", notebook(*stubs))
    course.autograde(ok=False)
    assert course.scores()["right"] == {name: idiom[2] for name, idiom in IDIOMS.items()}
    uncalled = {"signature": None, "docstring": None}
    assert course.scores()["blank"] == dict.fromkeys(IDIOMS, 0) | uncalled


def test_a_test_that_is_hurried_after_a_hang_gets_its_full_time_if_the_answer_can_end(tmp_path):
    test = '@pytest.mark.exercise("double")\n@pytest.mark.parametrize("n", [-1, 5, 1])\ndef test_n(student, n):\n    assert student.double(n) == 2 * n\n'
    course = Course.make(tmp_path, tests="import pytest\n" + test, config="c.Execute.timeout = 2\n")
    slow = [
        "import time",
        "time.sleep(99 if np.any(x < 0) else np.max(x) // 5 * 0.6)",
        "return 2 * x",
    ]
    course.submit("kim", course.work().body(*slow).write("square", right("square")))
    course.autograde()
    assert course.scores()["kim"]["double"] == pytest.approx(2 / 3)
