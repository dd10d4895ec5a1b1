"""A classic nbgrader assignment that every grader can run: 8 exercises and 2 figures."""

import json
import random
from pathlib import Path
from typing import Any

from autograder.course.cells import Cell, new_cell
from autograder.course.files import write_tree

SETUP = """import numpy as np
import matplotlib.pyplot as plt
rng = np.random.default_rng(0)
A, y = rng.normal(size=(40, 5)), rng.normal(size=40)
w = np.linalg.lstsq(A, y, rcond=None)[0]"""
# Signature, right body, wrong body, and a condition that tells them apart.
EXERCISES = [
    (
        "design(X)",
        "np.c_[np.ones(len(X)), X]",
        "np.c_[X, np.ones(len(X))]",
        "np.all(design(A)[:, 0] == 1)",
    ),
    (
        "powers(x, p)",
        "x[:, None] ** np.arange(p + 1)",
        "x[:, None] ** np.arange(p)",
        "powers(y, 3).shape == (40, 4)",
    ),
    (
        "risk(A, y, w)",
        "np.mean((A @ w - y) ** 2) / 2",
        "np.mean((A @ w - y) ** 2)",
        "np.isclose(risk(A, y, 0 * w), y @ y / 80)",
    ),
    (
        "grad(A, y, w)",
        "A.T @ (A @ w - y) / len(y)",
        "A.T @ (A @ w - y)",
        "np.allclose(grad(A, y, 0 * w), -y @ A / 40)",
    ),
    (
        "normal(A, y)",
        "np.linalg.solve(A.T @ A, A.T @ y)",
        "A.T @ y",
        "np.allclose(normal(A, y), w)",
    ),
    ("pseudo(A, y)", "np.linalg.pinv(A) @ y", "A.T @ y / 40", "np.allclose(pseudo(A, y), w)"),
    ("shrink(z, t)", "np.sign(z) * np.maximum(abs(z) - t, 0)", "z - t", "shrink(-3.0, 1) == -2"),
    (
        "scaled(X)",
        "(X - X.mean(0)) / X.std(0)",
        "X / X.std(0)",
        "np.allclose(scaled(A).mean(0), 0)",
    ),
]
FIGURES = [
    "plt.plot(y, A @ normal(A, y), 'o')\nplt.xlabel('target')\nplt.ylabel('fit')\nplt.show()",
    "plt.semilogy([risk(A, y, t * w) for t in np.linspace(0, 2, 50)])\n"
    "plt.xlabel('step')\nplt.show()",
]
HEAVY = """v = np.zeros(5)
for _ in range(600_000):
    v = v - 1e-3 * grad(A, y, v)"""


def _graded(source: str, name: str, **roles: Any) -> Cell:
    flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return new_cell("code", source, nbgrader=flags | roles | {"grade_id": name})


def notebook(student: int | None, heavy: bool, tests: bool = True) -> bytes:
    """The source for None. A simulated student gets about a fifth of the exercises wrong."""
    rng, cells = random.Random(student), [new_cell("code", SETUP)]
    for i, (signature, right, wrong, condition) in enumerate(EXERCISES):
        test = f"assert callable({signature.partition('(')[0]})"
        body = f"return {wrong if rng.random() < 0.2 else right}  # simulated student {student}"
        if student is None:
            body = f"### BEGIN SOLUTION\n    return {right}\n    ### END SOLUTION"
            test += f"\n### BEGIN HIDDEN TESTS\nassert {condition}\n### END HIDDEN TESTS"
        cells.append(
            new_cell("markdown", f"## Exercise {i + 1}\n\nWrite `{signature}`, for $A w = y$.")
        )
        cells.append(_graded(f"def {signature}:\n    {body}", f"q{i}-answer", solution=True))
        if tests:
            cells.append(_graded(test, f"q{i}", grade=True, locked=True, points=1))
    cells += (new_cell("code", source) for source in FIGURES + [HEAVY] * heavy)
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    content = {"cells": cells, "metadata": {"kernelspec": kernel}}
    return json.dumps(content | {"nbformat": 4, "nbformat_minor": 4}, indent=1).encode()


def make_course(root: Path, size: int, heavy: bool, ours: bool) -> Path:
    config = "c = get_config()\n" + "import autograder\nautograder.configure(c)\n" * ours
    files = {f"submitted/s{i:04}/ps/ps.ipynb": notebook(i, heavy) for i in range(size)}
    files |= {"source/ps/ps.ipynb": notebook(None, heavy), "nbgrader_config.py": config.encode()}
    write_tree(root, files)
    return root


def make_otter_course(root: Path, size: int) -> Path:
    files = {f"s{i:04}.ipynb": notebook(i, heavy=False, tests=False) for i in range(size)}
    for i, (*_, condition) in enumerate(EXERCISES):
        suite = {
            "type": "doctest",
            "cases": [{"code": f">>> assert {condition}\n", "hidden": True}],
        }
        test = {"name": f"q{i}", "points": 1, "suites": [suite]}
        files[f"tests/q{i}.py"] = f"OK_FORMAT = True\ntest = {test!r}\n".encode()
    write_tree(root, files)
    return root
