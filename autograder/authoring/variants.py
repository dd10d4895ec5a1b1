"""Other answers to an assignment's exercises, as a student would hand them in."""

import ast
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autograder.authoring.extract import Module
from autograder.course import CourseError, cells
from autograder.course.assignment import Assignment, Sheet
from autograder.course.files import Files
from autograder.course.names import names

# Each stands in for a solution that has been renamed.
_FILLED = """
def {name}(*args, **kwargs):
    import numpy as np

    def filled(x):
        if isinstance(x, dict):
            return {{key: filled(part) for key, part in x.items()}}
        if hasattr(x, "_fields"):
            return type(x)(*map(filled, x))
        if isinstance(x, (list, tuple)):
            return type(x)(map(filled, x))
        if callable(x):
            return lambda *args, **kwargs: filled(x(*args, **kwargs))
        return np.full_like(x, {value})[()]

    try:
        return filled({right}(*args, **kwargs))
    except Exception:
        return {value}
"""
_INPUT = """
def {name}(*args, **kwargs):
    import numpy as np

    given = [*args, *kwargs.values()]
    try:
        shape = np.shape({right}(*args, **kwargs))
        return next(x for x in given if hasattr(x, "shape") and x.shape == shape)
    except Exception:
        return given[0]
"""
_TRIVIAL = {"zeros": (_FILLED, 0), "ones": (_FILLED, 1), "its input": (_INPUT, None)}


@dataclass(frozen=True)
class Variant:
    """``source`` takes the place of the exercise's answer. A mistake has a ``hint``."""

    exercise: str
    name: str
    source: str
    hint: str = ""
    place: str = ""


def solutions(assignment: Assignment) -> dict[str, str]:
    """The source of each answer cell, by grade id."""
    answers = filter(cells.is_answer, assignment.all_cells("solution"))
    return {cells.grade_id(cell): cell["source"] for cell in answers}


def functions(assignment: Assignment, exercises: Mapping[str, object]) -> dict[str, str]:
    """The solutions of those exercises that ask for a function of their own name."""
    answers = solutions(assignment)
    found = {name: answers.get(name + cells.ANSWER_SUFFIX, "") for name in exercises}
    return {name: source for name, source in found.items() if name in names(source).defines}


def handed_in(assignment: Assignment, variants: list[Variant] | None) -> Files:
    """The release, filled with the solutions and these variants; untouched for None."""
    changes = {v.exercise + cells.ANSWER_SUFFIX: v.source for v in variants or ()}

    def filled(sheet: Sheet) -> bytes:
        pairs = zip(sheet.release["cells"], sheet.solution["cells"], strict=True)
        own = [
            cell | {"source": changes.get(cells.grade_id(cell), solution["source"])}
            if cells.is_answer(cell) and variants is not None
            else cell
            for cell, solution in pairs
        ]
        return json.dumps(sheet.release | {"cells": own}).encode()

    return {sheet.file: filled(sheet) for sheet in assignment.sheets}


def trivial(exercise: str, solution: str) -> Iterator[Variant]:
    for name, (template, value) in _TRIVIAL.items():
        right = f"_right_{exercise}"
        stand_in = template.format(name=exercise, value=value, right=right)
        yield Variant(exercise, name, f"{solution}\n\n{right} = {exercise}\n{stand_in}")


def catalogued(assignment: Assignment, file: str) -> Iterator[Variant]:
    """The decorated functions of ``mistakes.py`` or ``alternatives.py``."""
    path = assignment.course.hidden_tests(assignment.name) / file
    if not path.exists():
        return
    module, answers = Module(path), solutions(assignment)
    code = filter(cells.is_code, assignment.all_cells("solution"))
    lasting = (cell for cell in code if not cells.is_experiment(cell) and not cells.is_test(cell))
    provided = {name for cell in lasting for name in names(cell["source"]).binds}
    for node in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        place = f"{path}:{node.lineno}"
        for decorator in node.decorator_list:
            if module.functions[node.name] is not node:
                raise CourseError(f"{place}: `{node.name}` is defined again further down.")
            exercise, hint = _arguments(decorator, place)
            if exercise + cells.ANSWER_SUFFIX not in answers:
                raise CourseError(f"{place}: there is no answer cell `{exercise}-answer`.")
            source = module.cell(node.name, provided, exercise)
            yield Variant(exercise, node.name, source, hint, place)


def _arguments(decorator: ast.expr, place: str) -> tuple[str, str]:
    """The exercise and the hint."""
    match decorator:
        case ast.Call(
            args=[ast.Name(name) | ast.Attribute(attr=name) | ast.Constant(str(name)), *rest]
        ):
            hints = [*rest, *(k.value for k in decorator.keywords if k.arg == "hint")]
            if hints and not isinstance(hints[0], ast.Constant):
                raise CourseError(f"{place}: the hint must be a plain string.")
            return name, ast.literal_eval(hints[0]) if hints else ""
    raise CourseError(f"{place}: the decorator's first argument must be the exercise.")
