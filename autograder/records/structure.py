"""Makes the gradebook's notebooks and cells those of today's source, submissions or not."""

import json
from typing import Any

import nbformat
import sqlalchemy as sa
from nbgrader import api, utils
from sqlalchemy.orm import Session

from autograder.course import CourseError, cells, log
from autograder.course.assignment import Assignment, Sheet
from autograder.records import tables
from autograder.records.tables import RECORDS


def register(engine: sa.Engine, assignment: Assignment, dry_run: bool = False) -> None:
    """A dry run makes the same refusals, and is rolled back."""
    with Session(engine) as db:
        _register(db, assignment)
        if not dry_run:
            db.commit()


def _register(db: Session, assignment: Assignment) -> None:
    row = db.scalar(sa.select(api.Assignment).filter_by(name=assignment.name))
    if row is None:
        course_id = assignment.course.folders.course_id
        if course_id and not db.get(api.Course, course_id):
            db.add(api.Course(id=course_id))
        db.add(row := api.Assignment(assignment.name, course_id=course_id))
    if due := assignment.course.lateness.due.get(assignment.name):
        row.duedate = assignment.course.lateness.to_utc(due)
    notebooks = {notebook.name: notebook for notebook in row.notebooks}
    for sheet in assignment.sheets:
        notebook = notebooks.pop(sheet.name, None)
        if notebook is None:
            db.add(notebook := api.Notebook(name=sheet.name, assignment=row))
            db.add_all(
                api.SubmittedNotebook(notebook=notebook, assignment=submission)
                for submission in row.submissions
            )
        notebook.kernelspec = json.dumps(sheet.master["metadata"].get("kernelspec", {}))
        _set_cells(db, notebook, _wanted(sheet))
    for notebook in notebooks.values():
        _set_cells(db, notebook, {})
        for submitted in notebook.submissions:
            if tables.rows(db.connection(), RECORDS, submitted_notebook_id=submitted.id):
                db.execute(RECORDS.delete().filter_by(submitted_notebook_id=submitted.id))
            db.delete(submitted)
        db.delete(notebook)


def _wanted(sheet: Sheet) -> dict[tuple[type, str], dict[str, Any]]:
    """The rows that nbgrader's ``SaveCells`` would make."""
    rows: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in nbformat.from_dict(sheet.master["cells"]):
        name, kind = cells.grade_id(cell), {"cell_type": cell["cell_type"]}
        if not name:
            continue
        for table, applies in ((api.GradeCell, utils.is_grade), (api.TaskCell, utils.is_task)):
            if applies(cell):
                rows[table, name] = kind | {"max_score": cells.points(cell)}
        if cells.is_answer(cell):
            rows[api.SolutionCell, name] = {}
        rows[api.SourceCell, name] = kind | {
            "locked": utils.is_locked(cell),
            "source": cell["source"],
            "checksum": cell["metadata"]["nbgrader"].get("checksum"),
        }
    return rows


def _set_cells(db: Session, notebook: Any, wanted: dict[tuple[type, str], dict[str, Any]]) -> None:
    rows = (*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells)
    present = {(type(row), row.name): row for row in (*rows, *notebook.source_cells)}
    for key in present.keys() - wanted.keys():
        _remove(db, present[key])
    for (table, name), fields in wanted.items():
        if row := present.get((table, name)):
            for field, value in fields.items():
                setattr(row, field, value)
            continue
        db.add(row := table(id=api.new_uuid(), name=name, notebook=notebook, **fields))
        for kind in _holders(table):
            db.add_all(kind(cell_id=row.id, notebook=each) for each in notebook.submissions)


def _holders(table: type) -> list[Any]:
    """The tables that have a row for each student's copy of such a cell."""
    grade = [api.Grade] if table in (api.GradeCell, api.TaskCell) else []
    return grade + ([api.Comment] if table in (api.SolutionCell, api.TaskCell) else [])


def _remove(db: Session, cell: Any) -> None:
    by_hand = ("manual_score", "extra_credit", "manual_comment")
    for kind in _holders(type(cell)):
        rows = db.scalars(sa.select(kind).filter_by(cell_id=cell.id)).all()
        if any(getattr(row, field, None) not in (None, "") for row in rows for field in by_hand):
            raise CourseError(
                f"`{cell.name}` of {cell.notebook.name}.ipynb is no longer in the source, but has "
                "manual marks or comments. Put the cell back, or clear them in formgrader."
            )
        if rows and kind is api.Grade:
            log.warning("`%s` is no longer in the source, and gives no points.", cell.name)
        for row in rows:
            db.delete(row)
    db.flush()
    db.delete(cell)
