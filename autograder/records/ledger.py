"""Reads what the gradebook holds on an assignment."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from autograder.course import CourseError
from autograder.grading.result import Result
from autograder.records import tables
from autograder.records.tables import (
    ASSIGNMENT,
    CELL,
    COMMENT,
    COPIES,
    COPY,
    GRADE,
    NOTEBOOK,
    RECORDS,
    STUDENT,
    SUBMISSION,
    WITH_POINTS,
)

FORMAT = 1  # of a stored Record. A new field with a default needs no new number.


@dataclass(frozen=True)
class Basis:
    """Digests of all that a result depends on."""

    handed_in: str = ""  # the submitted folder
    course: str = ""  # every file of the assignment, its tests and lib
    setup: str = ""  # the same less the test modules, with limits and package versions
    tests: dict[str, str] = field(default_factory=dict)  # each exercise's hidden tests
    deadline: str = ""
    read: dict[str, str] = field(default_factory=dict)  # other files that the tests read, by path


@dataclass(frozen=True)
class Record:
    """``answers`` has the digest of each answer for a marker, as it was last readable."""

    basis: Basis
    result: Result
    answers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Score:
    """One row of nbgrader's grade table."""

    points: float
    auto: float | None
    manual: float | None
    extra: float | None
    needs_marking: bool

    @property
    def value(self) -> float | None:
        score = self.auto if self.manual is None else self.manual
        return None if score is None else score + (self.extra or 0)


@dataclass(frozen=True)
class Entry:
    """One student's notebook. ``record`` is None if stock nbgrader graded it."""

    scores: dict[str, Score]
    record: Record | None
    penalty: float
    deadline: str
    comments: dict[str, str]
    lateness: str = ""  # how the penalty came about
    doubt: str = ""  # why it cannot be worked out

    @property
    def names(self) -> list[str]:
        """The grade ids, in the notebook's order where the record has it."""
        order = self.record.result.marks if self.record else {}
        return [name for name in {**order, **self.scores} if name in self.scores]

    @property
    def points(self) -> float:
        return math.fsum(score.points for score in self.scores.values())

    @property
    def earned(self) -> float:
        """So far, and before any penalty."""
        return math.fsum(score.value or 0.0 for score in self.scores.values())

    @property
    def faults(self) -> list[str]:
        """Those that no marker has settled by hand."""
        if self.doubt or self.record is None:
            return [self.doubt] if self.doubt else []
        result = self.record.result
        open_cells = {name for name, score in self.scores.items() if score.needs_marking}
        if result.problem:
            return [result.problem] if open_cells or not self.scores else []
        faulty = ((name, mark.fault) for name, mark in result.marks.items() if mark.fault)
        return [f"`{name}`: {fault}" for name, fault in faulty if name in open_cells]


def labels(own: dict[str, Entry]) -> dict[tuple[str, str], str]:
    """By notebook and grade id: the id, after its notebook where several have it."""
    counts = Counter(name for entry in own.values() for name in entry.scores)
    cells = ((notebook, name) for notebook, entry in own.items() for name in entry.scores)
    return {(sheet, name): f"{sheet}/{name}" if counts[name] > 1 else name for sheet, name in cells}


def deadline(due: datetime | None, extension: object) -> str:
    return f"{due} + {extension}"


def records(db: sa.Connection, copies: Any) -> dict[str, Record]:
    """By copy. ``copies`` is a list of their ids, or a query that gives them."""
    query = RECORDS.select().where(RECORDS.c.submitted_notebook_id.in_(copies))
    return {copy: _decode(number, text) for copy, number, text in db.execute(query)}


def _decode(format_number: int, text: str) -> Record:
    if format_number > FORMAT:
        raise CourseError("A newer numgrade wrote this gradebook. Upgrade numgrade to use it.")
    return msgspec.json.decode(text, type=Record)


def students(engine: sa.Engine) -> list[str]:
    with engine.connect() as db:
        return [row.id for row in tables.rows(db, STUDENT)]


def entries(engine: sa.Engine, assignment: str) -> dict[str, dict[str, Entry]]:
    """By student, then by notebook."""
    notebooks = sa.select(NOTEBOOK.c.id).join(ASSIGNMENT).where(ASSIGNMENT.c.name == assignment)
    in_assignment = CELL.c.notebook_id.in_(notebooks)
    with engine.connect() as db:
        if not tables.rows(db, ASSIGNMENT, name=assignment):
            return {}
        points = {row.id: row.max_score for table in WITH_POINTS for row in tables.rows(db, table)}

        scores: dict[str, dict[str, Score]] = defaultdict(dict)
        columns = GRADE.c["auto_score", "manual_score", "extra_credit", "needs_manual_grade"]
        query = sa.select(GRADE.c.notebook_id, CELL.c.id, CELL.c.name, *columns).join(CELL)
        for copy, cell, name, *values in db.execute(query.where(in_assignment)):
            scores[copy][name] = Score(points[cell], *values)

        comments: dict[str, dict[str, str]] = defaultdict(dict)
        text = sa.func.coalesce(COMMENT.c.manual_comment, COMMENT.c.auto_comment)
        query = sa.select(COMMENT.c.notebook_id, CELL.c.name, text).join(CELL)
        for copy, name, said in db.execute(query.where(in_assignment, text.is_not(None))):
            comments[copy][name] = said

        copies = sa.select(COPY.c.id).where(COPY.c.notebook_id.in_(notebooks))
        stored = records(db, copies) if sa.inspect(db).has_table(RECORDS.name) else {}
        found: dict[str, dict[str, Entry]] = defaultdict(dict)
        who = COPY.c.id, SUBMISSION.c.student_id, NOTEBOOK.c.name
        when = COPY.c.late_submission_penalty, ASSIGNMENT.c.duedate, SUBMISSION.c.extension
        query = sa.select(*who, *when).select_from(COPIES).where(ASSIGNMENT.c.name == assignment)
        for copy, student, name, penalty, *due in db.execute(query):
            found[student][name] = Entry(
                scores[copy], stored.get(copy), penalty or 0.0, deadline(*due), comments[copy]
            )
    return dict(found)
