"""How pytest's results and classic cells become points."""

import base64
import io
import json

import pytest
from PIL import Image
from toy import HIDDEN, Course, answer, cell, check, notebook

FEATURES = """
import numpy as np
import pytest
from lib.public import tools

@pytest.fixture(scope="module")
def data():
    return np.array([1.0, 2.0])

@pytest.mark.exercise("weights", weight=3)
def test_positive(student, data):
    assert student.weights(data) == pytest.approx([1, 2])

@pytest.mark.exercise("weights")
@pytest.mark.parametrize("x", [-1.0, -2.0])
def test_negative(student, x):
    assert student.weights(x) == -x

@pytest.mark.exercise("raising")
def test_raises(student):
    with pytest.raises(ValueError, match="negative"):
        student.raising(-1)

@pytest.mark.exercise("anything")
def test_that_catches_too_much(student):
    with pytest.raises(Exception):
        student.anything()

@pytest.mark.exercise("twice")
def test_callbacks_and_closures(student):
    seen = []
    composed = student.twice(lambda x: seen.append(x) or x + 1)
    assert (composed(1), seen) == (3, [1, 2])

@pytest.mark.exercise("twice")
def test_public_functions_run_inside(student):
    state = student.twice(tools.visit)(tools.State(0, ()))
    assert isinstance(state, tools.State) and state.count == 2 and tools.visits == []

@pytest.mark.exercise("draw")
def test_generators_advance(student):
    rng, twin = np.random.default_rng(1), np.random.default_rng(1)
    assert [student.draw(rng), student.draw(rng), rng.random()] == list(twin.random(3))

@pytest.mark.exercise("pure")
@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_adds(student, data, n):
    assert list(student.pure(data, n)) == [1 + n, 2 + n]

@pytest.mark.exercise("mean", forbid=["mean", "fsum"])
def test_mean(student, data):
    assert student.mean(data) == 1.5

@pytest.mark.exercise("constant")
def test_values(student):
    assert student.constant == {"a": [1, 2]}
"""
TOOLS = """
from typing import NamedTuple
visits = []
class State(NamedTuple):
    count: int
    rest: tuple
def visit(state):
    visits.append(1)
    return state._replace(count=state.count + 1)
"""
SOLUTIONS = {
    "weights": "def weights(x): return abs(x)",
    "raising": "def raising(x): raise ValueError('negative')",
    "anything": "def anything(): raise KeyError",
    "twice": "def twice(f): return lambda x: f(f(x))",
    "draw": "def draw(rng): return rng.random()",
    "pure": "def pure(x, n): return x + n",
    "mean": "def mean(x): return x.sum() / len(x)",
    "constant": "constant = {'a': [1, 2]}",
}
WRONG = {
    "half-right": ("weights", "def weights(x): return x", 12),
    "hangs-on-one": (
        "weights",
        "def weights(x):\n    while np.any(x == -1): pass\n    return abs(x)",
        16,
    ),
    "returns-none": ("weights", "def weights(x): pass", 0),
    "wrong-class": ("raising", "def raising(x): raise KeyError('negative')", 0),
    "subclass": ("raising", "class E(ValueError): pass\ndef raising(x): raise E('negative')", 20),
    "stub-raises": ("anything", "def anything(): raise NotImplementedError", 0),
    "crash-raises": ("anything", "def anything(): __import__('os')._exit(0)", 0),
    "undefined": ("anything", "pass", 0),
    "skips": ("weights", "def weights(x): __import__('pytest').skip()", 0),
    "own-generator": ("draw", "def draw(rng): return np.random.default_rng(1).random()", 0),
    "changes-input": ("pure", "def pure(x, n):\n    x += n\n    return x", 15),
    "shortcut": ("mean", "from numpy import mean as m\ndef mean(x): return m(x)", 0),
    "builtin-shortcut": ("mean", "import math\ndef mean(x): return math.fsum(x) / 2", 0),
    "tries-shortcut": ("mean", "def mean(x): return x.sum() / 2  # not np.mean\nnp.mean([1])", 20),
    "root-cause": ("weights", "def weights(x): return pure(x, 0)\n", 0),
}


def sheet(**changes):
    pairs = (
        (answer(n, changes.get(n, source)), check(n, "pass", 20)) for n, source in SOLUTIONS.items()
    )
    return notebook(cell("import numpy as np"), *(each for pair in pairs for each in pair))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course.make(tmp_path_factory.mktemp("course"), source=sheet(), tests=FEATURES)
    course.configure("c.Grader.inputs_unchanged = True")
    course.put("lib/public/tools.py", TOOLS)
    course.put("pytest.ini", "[pytest]\naddopts = -x --no-such-option")
    course.submit("right", sheet())
    for student, (name, source, _) in WRONG.items():
        also = {"pure": "def pure(x, n): return 0"} if student == "root-cause" else {}
        course.submit(student, sheet(**{name: source}, **also))
    course.autograde(env={"PYTHONOPTIMIZE": "1", "PYTEST_ADDOPTS": "-k nothing"})
    course.run("nbgrader", "generate_feedback", "ps1")
    return course


def test_right_answers_earn_everything(graded):
    assert graded.scores()["right"] == dict.fromkeys(SOLUTIONS, 20)


@pytest.mark.parametrize("student", [name for name in WRONG if name != "root-cause"])
def test_a_wrong_answer_costs_its_share_and_no_more(graded, student):
    name, _, score = WRONG[student]
    assert graded.scores()[student] == dict.fromkeys(SOLUTIONS, 20) | {name: score}


@pytest.mark.parametrize(
    ("student", "words"),
    [
        ("changes-input", "changed its input <code>x</code>"),
        ("shortcut", "does not allow <code>mean</code>"),
        ("root-cause", "It calls <code>pure</code>"),
        ("undefined", "does not define <code>anything</code>"),
    ],
)
def test_feedback_names_the_cause(graded, student, words):
    assert words in graded.feedback(student).read_text()


@pytest.mark.parametrize(
    "body",
    [
        "pytest.skip()",
        "undefined_name",
        "student.double()",
        "student.dubble(1)",
        "pytest.xfail()",
        "import os; os._exit(0)",
    ],
)
def test_a_broken_test_is_a_fault_and_never_a_zero(tmp_path, body):
    broken = f'@pytest.mark.exercise("double")\ndef test_broken(student):\n    {body}\n'
    course = Course.make(tmp_path, tests=HIDDEN + broken)
    course.submit("kim", course.work())
    said = course.autograde(ok=False)
    if "exit" in body:
        assert "could not be run" in said and course.scores() == {}
    else:
        assert course.digits() == {"kim": "?11"}
        assert "needs-review" in said and "test_ps1.py:19 (test_broken)" in said


def test_a_test_that_the_solutions_fail_is_pointed_out(course):
    course.replace("tests/hidden/ps1/test_ps1.py", "== 10", "== 11")
    course.submit("kim", course.work())
    assert "the test of `total` may be wrong" in course.autograde()


VALUES = {
    "1.5": 1.5,
    "np.float64(0.0)": 0,
    "np.array(0.5)": 0.5,
    "__import__('fractions').Fraction(1, 2)": 0.5,
    "float('nan')": 0,
    "False": 0,
    "np.False_": 0,
    "-1": 0,
    "np.array([0])": 2,
    "np.str_('0')": 2,
    "True": 2,
    "None": 2,
    "'well done'": 2,
    "3": None,
}


def test_the_value_of_a_classic_cell_is_its_credit(tmp_path):
    def version(value):
        complaint = "import sys\nif credit is False: print('wrong', file=sys.stderr)"
        cells = [
            answer("credit", f"credit = {value}"),
            check("credit", "credit", 2),
            check("said", complaint),
        ]
        return notebook(cell("import numpy as np"), *cells)

    course = Course.make(tmp_path, classic=True, source=version("2"))
    for i, value in enumerate(VALUES):
        course.submit(f"s{i}", version(value))
    course.autograde(ok=False)
    scores = course.scores()
    assert {value: scores[f"s{i}"]["credit"] for i, value in enumerate(VALUES)} == VALUES
    assert [value for i, value in enumerate(VALUES) if not scores[f"s{i}"]["said"]] == ["False"]


def test_a_name_that_the_course_reuses_earns_nothing_twice(tmp_path):
    def version(first, second):
        given = "def f(): return 1  # given, for the questions below"
        return notebook(
            answer("q1", first),
            check("q1", "assert choice == 'b'"),
            answer("f", "def f(): return 1" if "'b'" in first else "def f(): return 0"),
            check("f", "assert f() == 1"),
            cell(given),
            answer("q2", second),
            check("q2", "assert choice == 'b'"),
        )

    course = Course.make(tmp_path, classic=True, source=version("choice = 'b'", "choice = 'b'"))
    course.submit("wrong", version("choice = 'a'", "choice = 'b'"))
    course.submit("blank", version("pass", "choice = 'b'"))
    course.autograde()
    assert course.scores() == {s: {"q1": 0, "f": 0, "q2": 1} for s in ("wrong", "blank")}


def test_figures_are_kept_whole(tmp_path):
    plot = "plt.figure(figsize=(4, 3), dpi=100).gca().plot([1, 2], label='line');"
    outside = [
        "plt.legend(loc=(2, 0));",
        "plt.ylabel('y', labelpad=200);",
        "plt.text(3, 1, 'far');",
    ]
    drawn = [cell(plot + extra) for extra in ("", *outside)]
    source = notebook(cell("%matplotlib inline\nimport matplotlib.pyplot as plt"), *drawn)
    course = Course.make(tmp_path, classic=True, source=source, config="c.Execute.timeout = 20")
    course.submit("kim", source)
    course.autograde()
    graded = json.loads((tmp_path / "autograded/kim/ps1/ps1.ipynb").read_text())["cells"][1:]
    pictures = (base64.b64decode(each["outputs"][0]["data"]["image/png"]) for each in graded)
    plain, *wider = (Image.open(io.BytesIO(picture)).width for picture in pictures)
    assert plain == 400 and min(wider) > 500
