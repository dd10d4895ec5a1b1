"""Decides whose doing a lost point is, by what the test met and by how the solutions fare."""

from collections.abc import Iterator
from dataclasses import replace

from autograder.causes import Cause, Doubt, Failure
from autograder.course import CourseError, cells
from autograder.course.assignment import Assignment
from autograder.grading.job import Outcome, Run
from autograder.grading.result import Check, Mark
from autograder.sandbox.errors import Error

MAX_REASONS = 3
_REMEDIES = {
    Cause.MACHINE: "Install the package where the notebook's kernel runs.",
    Cause.SANDBOX: "Student code has no network, and reads no file outside its own folder and "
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
        raise CourseError(f"The solutions could not be run. {control.problem.reason}")
    warnings = [
        f"{place}: the solutions fail on this machine. {str(error).removesuffix('.')}. "
        + _REMEDIES[error.failure.cause]
        for place, error in errors_in_cells(assignment, control)
        if error.failure.cause in _REMEDIES
    ]
    for run in control.runs.values():
        for name, mark in run.marks.items():
            causes = dict.fromkeys(doubt.cause for doubt in run.doubts.get(name, ()))
            remedies = "".join(f" {_REMEDIES[cause]}" for cause in causes if cause in _REMEDIES)
            warnings += (
                f"The solutions do not pass {check.place}, so the test of `{name}` may be wrong. "
                f"{check.message}{remedies}"
                for check in mark.lost
                if check.failure is not Failure.UNANSWERED and name not in run.warned
            )
    return warnings


def settle(name: str, run: Run, control: Run, guess: str | None) -> Mark:
    """Returns the mark, with no score if anything but the student could explain a lost point.

    ``guess`` is what intake could not decide about the answer.
    """
    mark = run.marks[name]
    if name in run.warned and name in control.warned:
        warnings, without = run.warned[name]
        if warnings <= control.warned[name][0]:  # the solutions get them too, so they say nothing
            mark = without
    if mark.fault or not mark.lost:
        return mark
    found = [Doubt(Cause.INTAKE, guess)] if guess else []
    if any(check.failure is not Failure.UNANSWERED for check in mark.lost):
        model = control.marks.get(name)
        harmless = control.doubts.get(name, ()) if model and not model.lost else ()
        found += (doubt for doubt in run.doubts.get(name, ()) if doubt not in harmless)
    found = found or [*_faults_of_the_test(name, mark, control)][:1]
    if not found:
        return mark
    reasons = list(dict.fromkeys(doubt.reason for doubt in found))[:MAX_REASONS]
    fault = " Also, ".join(reasons)
    return replace(mark, score=None, fault=fault, cause=found[0].cause, hint="")


def _faults_of_the_test(name: str, mark: Mark, control: Run) -> Iterator[Doubt]:
    if name not in control.marks or name in control.warned or _has_no_solutions(control):
        return
    models = {check.id: check for check in control.marks[name].lost}
    tried = (check for check in mark.lost if check.failure is not Failure.UNANSWERED)
    for check in (check for check in tried if check.id in models):
        model = models[check.id]
        said = f"{model.place}, which the solutions meet too. {model.message or model.kind}"
        if _is_broken(check, model, mark.hidden):
            yield Doubt(Cause.TEST, f"a fault of the test {said}")
        elif check.id in control.pass_plainly:
            reason = "The solutions pass it under plain pytest, and not from the sandbox."
            yield Doubt(Cause.WIRE, f"{model.place} asks for more than crosses the wire. {reason}")


def _has_no_solutions(control: Run) -> bool:
    """In a classic source with stubs for solutions, every test fails for want of a name."""
    hidden = any(mark.hidden for mark in control.marks.values())
    return not hidden and control.met(Failure.UNANSWERED)


def _is_broken(check: Check, model: Check, hidden: bool) -> bool:
    """Returns whether a test that the solutions fail too can say nothing about this answer."""
    if model.failure is Failure.UNDEFINED and check.message == model.message:
        return True  # it asks for a name that not even the solutions define
    if model.kind == "reported":
        return check.kind == "reported"
    if model.kind in ("failed", "blank"):
        return check.kind in ("error", "skipped")
    return hidden or (check.failure, check.error) == (model.failure, model.error)
