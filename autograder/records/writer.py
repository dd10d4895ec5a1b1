"""Writes one student's results to the gradebook, all or nothing. Manual marks are never changed."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import msgspec
import sqlalchemy as sa
from nbgrader import api

from autograder.course.assignment import Assignment
from autograder.grading.result import Result
from autograder.records import lateness, ledger, tables
from autograder.records.ledger import Basis, Record, Score
from autograder.records.tables import (
    ASSIGNMENT,
    CELL,
    COMMENT,
    COPY,
    EXTENSIONS,
    GRADE,
    NOTEBOOK,
    RECORDS,
    STUDENT,
    SUBMISSION,
)

NO_RESPONSE = "No response."


class Writer:
    def __init__(self, engine: sa.Engine, assignment: Assignment) -> None:
        self.engine, self.course = engine, assignment.course
        # For a notebook and a table, the cells that each student has a row of: id to name.
        self.cells: dict[tuple[str, sa.Table], dict[str, str]] = defaultdict(dict)
        with engine.connect() as db:
            (self.row,) = tables.rows(db, ASSIGNMENT, name=assignment.name)
            rows = tables.rows(db, NOTEBOOK, assignment_id=self.row.id)
            self.notebooks = {row.name: row.id for row in rows}
            for notebook in self.notebooks.values():
                for cell in tables.rows(db, CELL, notebook_id=notebook):
                    for table, other in ((GRADE, "SolutionCell"), (COMMENT, "GradeCell")):
                        if cell.type != other:
                            self.cells[notebook, table][cell.id] = cell.name

    def write(
        self, student: str, timestamp: datetime | None, results: dict[str, Result], basis: Basis
    ) -> None:
        with self.engine.begin() as db:
            submission, extension, late = self._submit(db, student, timestamp)
            basis = replace(basis, deadline=ledger.deadline(self.row.duedate, extension))
            for name, notebook in self.notebooks.items():
                copy = _ensure(db, COPY, notebook_id=notebook, assignment_id=submission)
                grades = self._rows(db, GRADE, notebook, copy["id"])
                comments = self._rows(db, COMMENT, notebook, copy["id"])
                if (result := results.get(name)) is None:
                    continue
                old = ledger.records(db, [copy["id"]]).get(copy["id"])
                _score(db, grades, result, old, basis)
                _note_blanks(db, comments, result)
                by_marker = copy.get("flagged") and not (old and old.result.has_fault)
                flagged = bool(result.has_fault or by_marker)
                penalty = lateness.by_plugin(self.course, student, _total(grades), late)
                changes = {"flagged": flagged, "late_submission_penalty": penalty}
                _update(db, COPY, [{"id": copy["id"], **changes}])
                _store(db, copy["id"], basis, result, old)

    def _submit(
        self, db: sa.Connection, student: str, timestamp: datetime | None
    ) -> tuple[str, timedelta | None, float]:
        """The submission's id, its extension, and the seconds by which it is late."""
        _ensure(db, STUDENT, id=student)
        row = _ensure(db, SUBMISSION, assignment_id=self.row.id, student_id=student)
        due, extension = self.row.duedate, row.get("extension")
        granted = EXTENSIONS.select().filter_by(assignment=self.row.name, student=student)
        if due and (until := db.execute(granted).first()):
            extension = until.due - due
        when = timestamp or row.get("timestamp")
        _update(db, SUBMISSION, [{"id": row["id"], "timestamp": when, "extension": extension}])
        late = when - due - (extension or timedelta()) if due and when else timedelta()
        return row["id"], extension, late.total_seconds()

    def _rows(self, db: sa.Connection, table: sa.Table, notebook: str, copy: str) -> dict[str, Any]:
        """The student's grade or comment rows by cell name, made if they are not there."""
        known = self.cells[notebook, table]
        # The only index starts with the cell.
        query = table.select().where(table.c.cell_id.in_(known), table.c.notebook_id == copy)
        rows = {row["cell_id"]: dict(row) for row in db.execute(query).mappings()}
        absent = (cell for cell in known if cell not in rows)
        if new := [{"id": api.new_uuid(), "cell_id": c, "notebook_id": copy} for c in absent]:
            db.execute(table.insert(), new)
        return {known[row["cell_id"]]: row for row in (*rows.values(), *new)}


def _note_blanks(db: sa.Connection, comments: dict[str, Any], result: Result) -> None:
    said = ((row, NO_RESPONSE if name in result.blank else None) for name, row in comments.items())
    _update(db, COMMENT, [{"id": row["id"], "auto_comment": text} for row, text in said])


def _total(grades: dict[str, Any]) -> float:
    scores = (
        Score(0, grade["auto_score"], grade.get("manual_score"), grade.get("extra_credit"), False)
        for grade in grades.values()
    )
    return sum((score.value or 0.0 for score in scores), 0.0)


def _score(
    db: sa.Connection, grades: dict[str, Any], result: Result, old: Record | None, basis: Basis
) -> None:
    changes = []
    for name, grade in grades.items():
        mark = result.marks.get(name)
        grade["auto_score"] = score = mark.score if mark else None
        if grade.get("manual_score") is None:
            needs = score is None
        elif old is None:
            needs = grade["needs_manual_grade"]
        elif mark is None:  # the marks are for work that an unreadable file may have replaced
            needs = grade["needs_manual_grade"] or old.basis.handed_in != basis.handed_in
        else:
            pending = grade["needs_manual_grade"] and not old.result.problem
            needs = pending or old.answers.get(name, mark.answer) != mark.answer
        changes.append({"id": grade["id"], "auto_score": score, "needs_manual_grade": needs})
    _update(db, GRADE, changes)


def _store(db: sa.Connection, copy: str, basis: Basis, result: Result, old: Record | None) -> None:
    answers = {name: mark.answer for name, mark in result.marks.items() if mark.answer}
    record = Record(basis, result, (old.answers if old else {}) | answers)
    text = msgspec.json.encode(record).decode()
    db.execute(RECORDS.delete().filter_by(submitted_notebook_id=copy))
    db.execute(
        RECORDS.insert(), {"submitted_notebook_id": copy, "format": ledger.FORMAT, "record": text}
    )


def _ensure(db: sa.Connection, table: sa.Table, **key: str) -> dict[str, Any]:
    if row := db.execute(table.select().filter_by(**key)).mappings().first():
        return dict(row)
    db.execute(table.insert(), new := {"id": api.new_uuid(), **key})
    return new


def _update(db: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    values = [{("key" if k == "id" else k): v for k, v in row.items()} for row in rows]
    if values:
        db.execute(table.update().where(table.c.id == sa.bindparam("key")), values)
