"""Rebuilt notebooks, to the job that runs them."""

import json
from collections.abc import Iterator

from autograder.course import cells
from autograder.course.assignment import Assignment, Sheet
from autograder.course.files import Files, overlay
from autograder.course.names import names
from autograder.grading.job import Job, Step
from autograder.intake.rebuild import Rebuilt
from autograder.intake.submission import Submission


def as_submission(assignment: Assignment) -> Submission:
    """The solutions."""
    notebooks = {}
    for sheet in assignment.sheets:
        places = {i: i for i in range(len(sheet.solution["cells"]))}
        notebooks[sheet.name] = Rebuilt(sheet.solution, (), frozenset(), places)
    return Submission(notebooks, {})


def make_job(
    assignment: Assignment,
    submission: Submission,
    experiments: bool = True,
    only: frozenset[str] | None = None,
) -> Job:
    """Without ``experiments``, only those run that the student's own code depends on."""
    sheets = [sheet for sheet in assignment.sheets if sheet.name in submission.notebooks]
    again = assignment.course.settings.run_experiments
    notebooks = {
        sheet.name: tuple(_steps(sheet, submission.notebooks[sheet.name], experiments, again))
        for sheet in sheets
    }
    files = own_files(assignment, submission)
    if len(assignment.sheets) > 1:  # one notebook may run another
        files |= {s.file: _visible(s, submission.notebooks[s.name]) for s in sheets}
    return Job(notebooks, files, only)


def own_files(assignment: Assignment, submission: Submission) -> Files:
    """The student's files that the course's do not replace."""
    editable, files = assignment.editable, submission.files
    if assignment.public:
        files = {k: v for k, v in files.items() if k in editable or not k.startswith("lib/")}
    fixed = {k: v for k, v in assignment.release_files.items() if k not in editable}
    return {k: v for k, v in overlay(files, fixed).items() if k not in fixed}


def _steps(sheet: Sheet, rebuilt: Rebuilt, experiments: bool, again: bool) -> Iterator[Step]:
    code = [(i, c) for i, c in enumerate(rebuilt.notebook["cells"]) if cells.is_code(c)]

    own = [names(cell["source"]) for _, cell in code if cells.is_students(cell)]
    lasting = [names(cell["source"]) for _, cell in code if not cells.is_experiment(cell)]
    lacking = {name for cell in own for name in cell.needs}.difference(*(c.binds for c in lasting))

    wanted = {name for cell in lasting for name in cell.needs}
    unwritten = {name.removesuffix(cells.ANSWER_SUFFIX) for name in rebuilt.blank}

    for i, cell in code:
        source = cell["source"]
        if cells.is_test(cell):
            forbid = tuple(cells.extra(cell).get("forbid", ()))
            reused = sheet.bound_later[rebuilt.places[i]]
            name, points = cells.grade_id(cell), cells.points(cell)
            needed = bool(names(source).binds & wanted)
            yield Step(i, "test", source, name, points, forbid, reused, needed)
        elif cells.is_answer(cell):
            yield Step(i, "answer", source, cells.label(cell))
        elif cells.is_students(cell):
            yield Step(i, "added", source)
        elif not cells.is_experiment(cell) or names(source).binds & lacking:
            yield Step(i, "given", source)
        elif names(source).needs & unwritten:
            continue  # it would only fail
        elif experiments and (again or not cells.extra(cell).get("saved")):
            yield Step(i, "experiment", source)


def _visible(sheet: Sheet, rebuilt: Rebuilt) -> bytes:
    """The notebook without its hidden tests."""
    shown = [
        sheet.release["cells"][rebuilt.places[i]] if cells.is_locked(cell) else cell
        for i, cell in enumerate(rebuilt.notebook["cells"])
    ]
    plain = [cells.new_cell(cell["cell_type"], cell["source"]) for cell in shown]
    return json.dumps({"cells": plain, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
