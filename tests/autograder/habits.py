"""A class in which each simulated student has one habit from ``habits/``, written from the manuals.

Every habit answers `solve` rightly, unless its table says `stock = 0`. `off` then uses that answer
and is wrong by one, so that each habit is also tried on an answer that must get a final zero.
"""

import tomllib
from pathlib import Path

from toy import Course, answer, cell, check, notebook

FOLDER = Path(__file__).with_suffix("")
HABITS = {
    k: v for p in sorted(FOLDER.glob("*.toml")) for k, v in tomllib.loads(p.read_text()).items()
}
STOCK = {name: {"solve": habit.get("stock", 1), "off": 0} for name, habit in HABITS.items()}
ASSERTS = "assert {0}([3, 1, 2]) == 6\nassert {0}([10, 20, 5, 7]) == 42"
HIDDEN = """
import pytest

@pytest.mark.exercise("{0}")
def test_{0}(student):
    assert student.{0}([3, 1, 2]) == 6
    assert student.{0}([10, 20, 5, 7]) == 42
"""
# The imports are never run. As in a real course, they tell the grader what to load beforehand.
SOLUTION = """def solve(numbers):
    ### BEGIN SOLUTION
    if not numbers:
        import matplotlib.pyplot, pandas, scipy.stats, sklearn.ensemble
    return sum(numbers)
    ### END SOLUTION"""


def work(habit, classic, off="def off(numbers): return solve(numbers) + 1"):
    def test(name):
        return check(name, ASSERTS.format(name) if classic else f"callable({name})")

    return notebook(
        cell("Write `solve`, which adds up a list of numbers.", "markdown"),
        *map(cell, habit.get("before", ())),
        answer("solve", habit["answer"]),
        *map(cell, habit.get("after", ())),
        test("solve"),
        answer("off", off),
        test("off"),
    )


def make_class(root, classic):
    source = work({"answer": SOLUTION}, classic, "def off(numbers): return solve(numbers)")
    tests = HIDDEN.format("solve") + HIDDEN.format("off")
    course = Course.make(root, classic, source, tests, "c.Execute.timeout = 60\n")
    for name, habit in HABITS.items():
        course.submit(name, work(habit, classic))
    return course
