"""Where each student stands on an assignment."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from autograder.course import cells
from autograder.course.assignment import load
from autograder.course.layout import Course
from autograder.grading.wording import amount
from autograder.intake import Unreadable
from autograder.intake.folder import read_folder
from autograder.records import database, lateness, ledger
from autograder.records.inputs import Inputs
from autograder.records.ledger import Basis, Entry

State = Literal["graded", "needs-marking", "needs-review", "missing"]


@dataclass(frozen=True)
class Status:
    """``score`` is what is earned so far, less any late penalty; None if there is none to trust.

    ``exercises`` maps each grade id to its score, None where there is none yet.
    """

    student: str
    status: State
    score: float | None
    max_score: float
    exercises: dict[str, float | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # the exercises on which tests failed


def of_class(course: Course, assignment: str, only: list[str] | None = None) -> list[Status]:
    """``only`` names students who were graded just now, so their files need no second look."""
    course.require(assignment)
    with database.connect(course, write=False) as engine:
        entries, roster = lateness.entries(course, engine, assignment), ledger.students(engine)
    handed_in = set(course.students("submitted", assignment))
    fingerprint, inputs = course.fingerprint(assignment), Inputs(course, assignment)

    def is_current(basis: Basis) -> bool:
        return basis.course == fingerprint and inputs.are_unchanged(basis)

    total = (
        _total(next(iter(entries.values()))) if entries else _total_in_source(course, assignment)
    )
    rows = []
    for student in sorted({*roster, *handed_in} if only is None else only):
        own = entries.get(student, {})
        if own:
            look = only is None and student in handed_in
            stale = _change(course, assignment, student, own) if look else ""
            rows.append(_status(student, own, stale, is_current))
        elif student in handed_in:
            note = f"Handed in, and not graded yet. Run `nbgrader autograde {assignment}`."
            rows.append(Status(student, "needs-review", None, total, notes=[note]))
        else:
            rows.append(Status(student, "missing", None, total))
    return rows


def _total(entries: dict[str, Entry]) -> float:
    return math.fsum(entry.points for entry in entries.values())


def _total_in_source(course: Course, name: str) -> float:
    graded = filter(cells.gives_points, load(course, name).all_cells("master"))
    return math.fsum(map(cells.points, graded))


def _change(course: Course, assignment: str, student: str, entries: dict[str, Entry]) -> str:
    """Why the recorded result is not that of the files now in ``submitted/``."""
    recorded = {entry.record.basis.handed_in for entry in entries.values() if entry.record}
    try:
        now = read_folder(course, assignment, student).digest
    except Unreadable as cause:
        return str(cause) if recorded - {""} else ""
    if recorded - {now}:
        return f"The submission changed after it was graded. Run `numgrade regrade {assignment}`."
    return ""


def _status(
    student: str, entries: dict[str, Entry], stale: str, is_current: Callable[[Basis], bool]
) -> Status:
    faults = [stale] if stale else []
    notes: list[str] = []
    exercises, lost = {}, []
    labels = ledger.labels(entries)
    for notebook, entry in entries.items():
        faults += entry.faults
        notes += filter(None, [entry.lateness])
        marks = entry.record.result.marks if entry.record else {}
        if entry.record:
            notes += entry.record.result.remarks
            if not is_current(entry.record.basis):
                notes.append("The assignment, its tests or lib changed after this was graded.")
        for name in entry.names:
            score, key = entry.scores[name], labels[notebook, name]
            exercises[key] = None if stale else score.value
            if name in marks and marks[name].checks and (score.value or 0) < score.points:
                lost.append(key)
            if score.manual is not None and score.needs_marking and not entry.faults:
                notes.append(f"`{key}` changed after it was marked.")
            elif name in marks and marks[name].checks and score.manual not in (None, score.auto):
                manual, auto = amount(score.manual), amount(score.auto)
                notes.append(
                    f"`{key}`: the manual score, {manual}, overrides the automatic {auto}."
                )
    if penalty := math.fsum(entry.penalty for entry in entries.values()):
        notes.append(f"Late penalty: {amount(penalty)}.")
    notes, total = list(dict.fromkeys([*faults, *notes])), _total(entries)
    if faults:
        return Status(student, "needs-review", None, total, exercises, notes)
    earned = max(0.0, math.fsum(filter(None, exercises.values())) - penalty)
    unmarked = any(s.needs_marking for entry in entries.values() for s in entry.scores.values())
    return Status(
        student, "needs-marking" if unmarked else "graded", earned, total, exercises, notes, lost
    )
