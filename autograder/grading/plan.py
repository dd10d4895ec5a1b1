"""Rebuilt notebooks, to the job that runs them."""

from collections.abc import Iterator

import msgspec

from autograder.course import cells
from autograder.course.assignment import Assignment, Sheet
from autograder.course.files import Files, overlay
from autograder.course.layout import is_public_copy
from autograder.course.names import names, sets_variables, written_files
from autograder.grading.job import Job, Step
from autograder.intake.rebuild import Rebuilt
from autograder.intake.submission import Submission


def as_submission(assignment: Assignment) -> Submission:
    """The solutions."""
    notebooks = {}
    for sheet in assignment.sheets:
        places = {i: i for i in range(len(sheet.solution["cells"]))}
        notebooks[sheet.name] = Rebuilt(sheet.solution, (), frozenset(), places)
    return Submission(notebooks, {}, is_solutions=True)


def make_job(
    assignment: Assignment,
    submission: Submission,
    student: str,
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
    code = [step.source for steps in notebooks.values() for step in steps if step.by_student]
    own = {*files, *(name for source in code for name in written_files(source))}
    loaded = {module.partition(".")[0] for module in assignment.preloaded} - {"lib"}
    shadows = any(
        name.partition("/")[0].removesuffix(".py") in loaded for name in own if name.endswith(".py")
    )
    needs_own_imports = shadows or any(map(sets_variables, code))
    # A notebook may read itself, or run another.
    files |= {sheet.file: _visible(sheet, submission.notebooks[sheet.name]) for sheet in sheets}
    origin = assignment.course.path("autograded", assignment.name, student).resolve()
    return Job(
        notebooks,
        files,
        only,
        str(origin),
        frozenset(own),
        submission.is_solutions,
        needs_own_imports,
    )


def own_files(assignment: Assignment, submission: Submission) -> Files:
    """The student's files that the course's do not replace."""
    editable, files = assignment.editable, submission.files
    if assignment.public:
        files = {k: v for k, v in files.items() if k in editable or not is_public_copy(k)}
    fixed = {k: v for k, v in assignment.release_files.items() if k not in editable}
    return {k: v for k, v in overlay(files, fixed).items() if k not in fixed}


def _steps(sheet: Sheet, rebuilt: Rebuilt, experiments: bool, again: bool) -> Iterator[Step]:
    code = [(i, c) for i, c in enumerate(rebuilt.notebook["cells"]) if cells.is_code(c)]

    own = [names(cell["source"]) for _, cell in code if cells.is_students(cell)]
    lasting = [names(cell["source"]) for _, cell in code if not cells.is_experiment(cell)]
    lacking = {name for cell in own for name in cell.needs}.difference(*(c.binds for c in lasting))

    wanted = {name for cell in lasting for name in cell.needs}
    unwritten = {name.removesuffix(cells.ANSWER_SUFFIX) for name in rebuilt.blank}

    # Where the course uses a blank answer's name twice, a cell further down may mean either.
    blank = (k for k in sheet.shared if cells.grade_id(sheet.master["cells"][k]) in rebuilt.blank)
    ambiguous = frozenset[str]().union(*(sheet.shared[k] for k in blank))

    for i, cell in code:
        source = cell["source"]
        if cells.is_test(cell):
            forbid = tuple(cells.extra(cell).get("forbid", ()))
            place = rebuilt.places[i]
            reused, passed_on = sheet.bound_later[place] | ambiguous, sheet.needed_later[place]
            name, points = cells.grade_id(cell), cells.points(cell)
            needed = bool(names(source).binds & wanted)
            expected = frozenset[str]().union(*(v for k, v in sheet.expected.items() if k < place))
            about = reused, expected, passed_on
            yield Step(i, "test", source, name, points, forbid, *about, needed=needed)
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
    plain = [cell | {"outputs": []} if cells.is_code(cell) else cell for cell in shown]
    return msgspec.json.encode(rebuilt.notebook | {"cells": plain})
