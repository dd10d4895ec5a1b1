"""Tells a fault of the tests from a fault of the student, by how the solutions fare."""

from collections.abc import Iterator
from dataclasses import replace

from autograder.course import CourseError, cells
from autograder.course.assignment import Assignment
from autograder.grading.job import Outcome, Run
from autograder.grading.result import Check, Mark
from autograder.sandbox.errors import Error

_REMEDIES = {
    "ModuleNotFoundError": "Install the package where nbgrader runs.",
    "PermissionError": "Student code has no network, and reads no file outside its own folder and "
    "Python's unless c.Grader.readable lists it.",
}


def errors_in_cells(assignment: Assignment, control: Outcome) -> Iterator[tuple[str, Error]]:
    """Each with its place in the instructor's files, unless its cell is meant to fail."""
    for sheet in (sheet for sheet in assignment.sheets if sheet.name in control.runs):
        own = sheet.solution["cells"]
        for index, errors in control.runs[sheet.name].errors.items():
            for error in () if cells.has_tag(own[index], "raises-exception") else errors:
                cell, line = error.frames[-1] if error.frames else (index, 1)
                yield assignment.place(sheet, own[cell], line), error


def inspect(assignment: Assignment, control: Outcome) -> list[str]:
    """Warnings for the instructor. Raises if this machine cannot run the assignment at all."""
    if control.problem:
        raise CourseError(f"The solutions could not be run. {control.problem}")
    marks = (pair for run in control.runs.values() for pair in run.marks.items())
    lost = [(name, c) for name, mark in marks for c in mark.checks if c.kind != "passed"]
    met = [(place, e.name, str(e)) for place, e in errors_in_cells(assignment, control)]
    met += ((check.place, check.error, check.message) for _, check in lost if check.line)
    for place, error, message in met:
        # A right answer may use a package of the course's that the solutions do without.
        if error == "ModuleNotFoundError" or (lost and error in _REMEDIES):
            raise CourseError(
                f"{place}: the solutions fail on this machine, so nobody was graded. "
                f"{message.removesuffix('.')}. {_REMEDIES[error]}"
            )
    return [
        f"The solutions do not pass {check.place}, so the test of `{name}` may be wrong. "
        + check.message
        for name, check in lost
        if check.error != "NotImplementedError"
    ]


def settle(name: str, mark: Mark, control: Run) -> Mark:
    """The mark, or no score and a fault if it was lost to a test that is itself broken."""
    if name not in control.marks or _has_no_solutions(control):
        return mark
    model = {check.id: check for check in control.marks[name].checks}
    for check in mark.checks:
        if _is_broken(check, model[check.id], mark.hidden):
            place, cause = model[check.id].place, model[check.id].message or model[check.id].kind
            fault = f"a fault of the test {place}, which the solutions meet too. {cause}"
            return replace(mark, score=None, fault=fault, hint="")
    return mark


def _has_no_solutions(control: Run) -> bool:
    """In a classic source with stubs for solutions, every test fails for want of a name."""
    hidden = any(mark.hidden for mark in control.marks.values())
    return not hidden and control.met("NotImplementedError")


def _is_broken(check: Check, model: Check, hidden: bool) -> bool:
    if check.kind == "passed" or model.kind == "passed":
        return False
    if model.kind == "blank" and model.error == "NameError" and check.message == model.message:
        return True  # it asks for a name that not even the solutions define
    if model.kind in ("failed", "blank"):
        return check.kind in ("error", "skipped")
    return hidden or check.error == model.error
