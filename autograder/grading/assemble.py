"""Joins a notebook's run with what intake found, into its result and its graded notebook."""

from dataclasses import replace

from autograder.causes import Failure
from autograder.course import cells
from autograder.course.assignment import Sheet
from autograder.course.cells import Cell, Notebook
from autograder.course.files import Files, digest
from autograder.course.names import names
from autograder.course.questions import surroundings
from autograder.grading.control import settle
from autograder.grading.job import Run
from autograder.grading.result import Mark, Result
from autograder.intake.rebuild import Rebuilt


def result(
    rebuilt: Rebuilt, files: Files, run: Run, control: Run | None, earlier: Result | None
) -> Result:
    """``earlier`` has the marks that this run left out."""
    marks, everything = {}, rebuilt.notebook["cells"]
    for i, cell in enumerate(everything):
        name = cells.grade_id(cell)
        if cells.is_manual(cell):
            score = 0.0 if name in rebuilt.blank else None
            marks[name] = Mark(cells.points(cell), score, answer=_to_read(everything, i, files))
        elif cells.is_test(cell) and name in run.marks:
            marks[name] = settle(name, run, control or Run({}, {}, {}), rebuilt.doubts.get(name))
        elif cells.is_test(cell) and earlier:
            marks[name] = earlier.marks[name]
    timed_out = run.met(Failure.TIME_LIMIT) or run.met(Failure.KILLED)
    marks = {name: _with_cause(name, marks, everything) for name in marks}
    notes = earlier.notes if earlier else (*rebuilt.notes, *run.notes)
    return Result(marks, notes, "", tuple(sorted(rebuilt.blank)), timed_out)


def not_handed_in(sheet: Sheet) -> Result:
    """One notebook of several is absent, and nothing else in the submission could be it."""
    graded = [c for c in sheet.master["cells"] if cells.gives_points(c)]
    marks = {cells.grade_id(cell): Mark(cells.points(cell), 0.0) for cell in graded}
    blank = tuple(cells.grade_id(c) for c in sheet.master["cells"] if cells.is_answer(c))
    return Result(marks, (f"`{sheet.file}` was not handed in.",), blank=blank)


def executed(rebuilt: Rebuilt, run: Run) -> Notebook:
    done, count = [], 0
    for i, cell in enumerate(rebuilt.notebook["cells"]):
        if i in run.outputs:
            count += 1
            metadata = cell["metadata"]
            if "saved" in cells.extra(cell):
                metadata = metadata | {"numgrade": cells.extra(cell) | {"saved": False}}
            cell = cell | {
                "outputs": run.outputs[i],
                "execution_count": count,
                "metadata": metadata,
            }
        done.append(cell)
    return rebuilt.notebook | {"cells": done}


def _to_read(everything: list[Cell], i: int, files: Files) -> str:
    """A digest of the student's cells around it. A task may be answered in a file, too."""
    own = (everything[k] for k in surroundings(everything, i) if cells.is_students(everything[k]))
    written = [(cells.squeezed(cell["source"]), cell.get("attachments")) for cell in own]
    return digest(written, files if cells.is_task(everything[i]) else {})


def _with_cause(name: str, marks: dict[str, Mark], everything: list[Cell]) -> Mark:
    """Name the other exercises that lost points and that this answer calls."""

    def lost(other: str) -> bool:
        return other in marks and bool(marks[other].lost)

    causes: list[str] = []
    if lost(name):
        answers = {cells.label(c): c["source"] for c in everything if cells.is_answer(c)}
        causes = sorted(filter(lost, names(answers.get(name, "")).needs))
    return replace(marks[name], causes=tuple(causes))
