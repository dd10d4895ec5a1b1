"""A simulated class, made from an assignment's solutions, mistakes and alternatives."""

import json
import random
from collections.abc import Iterator

from autograder.authoring import variants
from autograder.authoring.variants import Variant
from autograder.course import cells
from autograder.course.assignment import Assignment, read_notebook
from autograder.course.files import Files
from autograder.course.names import names

WRITTEN = "A simulated student's argument would stand here, such as $R(w) \\ge R(\\hat w)$."
_KINDS = ["right"] * 3 + ["other-method"] * 2 + ["one-mistake"] * 3 + ["mistakes", "unfinished"]


def simulated_class(
    assignment: Assignment, size: int, troubled: bool
) -> Iterator[tuple[str, Files]]:
    """Ids and folders. If ``troubled``, the last two students hang and hand in a blank."""
    rng = random.Random(0)
    wrong = list(variants.catalogued(assignment, "mistakes.py"))
    right = list(variants.catalogued(assignment, "alternatives.py"))
    answers = filter(cells.is_code, filter(cells.is_answer, assignment.all_cells("release")))
    stubs = [Variant(cells.label(cell), "blank", cell["source"]) for cell in answers]
    folder = assignment.course.solutions(assignment.name)
    solved = {s.name: read_notebook(folder / s.file) for s in assignment.sheets}
    for number in range(1, size + 1):
        kind = _KINDS[(number - 1) % len(_KINDS)]
        if troubled and number >= size - 1:
            kind = "blank" if number == size else "hang"
        stub = stubs[len(stubs) // 2]
        loop = stub.source.replace("raise NotImplementedError()", "while True:\n        pass")
        changes = {
            "other-method": rng.sample(right, (len(right) + 1) // 2),
            "one-mistake": rng.sample(wrong, 1),
            "mistakes": rng.sample(wrong, min(4, len(wrong))),
            "unfinished": stubs[rng.randrange(len(stubs) // 2, len(stubs)) :],
            "hang": [Variant(stub.exercise, "hang", loop)],
            "blank": None,
        }.get(kind, [])
        failing = {
            v.exercise
            for v in (stubs if changes is None else changes)
            if v.name in ("blank", "hang")
        }
        student, files = f"sim-{number:0{len(str(size))}}-{kind}", {}
        for name, data in variants.handed_in(assignment, changes).items():
            notebook, model = json.loads(data), solved[name.removesuffix(".ipynb")]
            for cell, run in zip(notebook["cells"], model["cells"], strict=True):
                if cells.is_answer(cell) and kind != "blank":
                    cell["source"] = (
                        _as_typed(cell["source"], student)
                        if cells.is_code(cell)
                        else f"{WRITTEN} It is number {number}."
                    )
                elif cells.is_experiment(cell) and not names(cell["source"]).needs & failing:
                    cell["outputs"] = run["outputs"]
            files[name] = json.dumps(notebook, indent=1).encode()
        yield student, files


def _as_typed(source: str, student: str) -> str:
    """Without the solution's markers, and unlike anyone else's unless it is left blank."""
    lines = [line for line in source.splitlines() if not line.lstrip().startswith("### ")]
    return (
        source if "YOUR CODE HERE\n    raise" in source else "\n".join([*lines, f"    # {student}"])
    )
