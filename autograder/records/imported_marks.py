"""Marks made elsewhere, from a CSV file into the gradebook as manual marks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from autograder.course import CourseError
from autograder.course.cells import ANSWER_SUFFIX
from autograder.platforms.table import Row, Table, find_header, folded, number
from autograder.records import ledger, tables
from autograder.records.ledger import Entry
from autograder.records.tables import (
    ASSIGNMENT,
    CELL,
    COMMENT,
    COPIES,
    GRADE,
    NOTEBOOK,
    STUDENT,
    SUBMISSION,
)

WHO = "student, student id, username, user, login, sis login id, email, email address, id"


@dataclass(frozen=True)
class Change:
    student: str
    notebook: str
    exercise: str
    before: float | None
    score: float | None  # None leaves it
    comment: str


@dataclass(frozen=True)
class Preview:
    changes: list[Change]
    unused: list[str]  # headings


def read(engine: sa.Engine, assignment: str, path: Path, renames: Mapping[str, str]) -> Preview:
    """What the file would change. Any bad row refuses the whole file."""
    entries = ledger.entries(engine, assignment)
    if not entries:
        raise CourseError(f"Nobody is graded yet. Run `nbgrader autograde {assignment}` first.")
    if not (table := find_header(path, lambda table: table.column(*WHO.split(",")) is not None)):
        raise CourseError(f"{path} needs a column of students, headed one of: {WHO}.")
    columns = _columns(table, next(iter(entries.values())), renames)
    who = [column for column in map(table.column, WHO.split(",")) if column is not None]
    aliases, problems, seen = _aliases(engine), [], set()
    changes: list[Change] = []
    for row in table.rows:
        if not any(row[i] for pair in columns.values() for i in pair):
            continue
        fitting = {s for i in who for s in aliases.get(row[i].lower().removeprefix("#"), ())}
        name = next(filter(None, (row[i] for i in who)), "")
        try:
            if len(fitting) != 1:
                raise CourseError(f"`{name}` fits {' and '.join(sorted(fitting)) or 'no student'}.")
            (student,) = fitting
            if student in seen or student not in entries:
                raise CourseError(
                    f"`{student}` {'comes twice' if student in seen else 'has no graded work'}."
                )
            seen.add(student)
            changes += _changes(student, row, columns, entries[student])
        except CourseError as error:
            problems.append(f"{table.place(row)}: {error}")
    if problems:
        raise CourseError(
            "\n".join([*problems[:20], f"{len(problems)} rows are amiss; nothing was changed."])
        )
    used = {*who, *(i for pair in columns.values() for i in pair)}
    return Preview(changes, [h for i, h in enumerate(table.header.cells) if h and i not in used])


Columns = dict[tuple[str, str], tuple[int | None, int | None]]


def _columns(table: Table, entries: dict[str, Entry], renames: Mapping[str, str]) -> Columns:
    """By notebook and grade id, the columns of the score and of the comment."""
    labels = ledger.labels(entries)
    headings = {folded(new): old for old, new in renames.items()}
    found = {}
    for cell, label in labels.items():
        heading = headings.pop(folded(label), label)
        pair = table.column(heading), table.column(f"{heading} comment")
        if pair != (None, None):
            found[cell] = pair
        elif heading != label:
            raise CourseError(f"{table.path} has no column `{heading}`.")
    if headings or not found:
        raise CourseError(
            f"Head each column, or --map it, with one of: {', '.join(labels.values())}."
        )
    return found


def _aliases(engine: sa.Engine) -> dict[str, set[str]]:
    found = defaultdict(set)
    with engine.connect() as db:
        for row in tables.rows(db, STUDENT):
            for alias in filter(None, (row.id, row.email, row.lms_user_id)):
                found[alias.lower()].add(row.id)
    return found


def _changes(
    student: str, row: Row, columns: Columns, entries: dict[str, Entry]
) -> Iterator[Change]:
    for (notebook, name), (of_score, of_comment) in columns.items():
        old, score = entries[notebook].scores[name], number(row[of_score])
        if row[of_score] and (score is None or not 0 <= score <= old.points):
            raise CourseError(
                f"`{row[of_score]}` for `{name}` is not a number from 0 to {old.points:g}."
            )
        new_score = score is not None and (score != old.manual or old.needs_marking)
        said = (entries[notebook].comments.get(key) for key in (name, name + ANSWER_SUFFIX))
        comment = "" if row[of_comment] in said else row[of_comment]
        if new_score or comment:
            yield Change(student, notebook, name, old.value, score, comment)


def write(engine: sa.Engine, assignment: str, changes: list[Change]) -> None:
    with engine.begin() as db:
        grades, comments = _row_ids(db, GRADE, assignment), _row_ids(db, COMMENT, assignment)
        for change in changes:
            copy, name = (change.student, change.notebook), change.exercise
            if change.score is not None:
                row = GRADE.update().filter_by(id=grades[*copy, name])
                db.execute(row.values(manual_score=change.score, needs_manual_grade=False))
            if change.comment:
                holder = comments.get((*copy, name)) or comments.get((*copy, name + ANSWER_SUFFIX))
                if holder is None:
                    raise CourseError(f"`{name}` has no answer cell to hold a comment.")
                row = COMMENT.update().filter_by(id=holder)
                db.execute(row.values(manual_comment=change.comment))


def _row_ids(db: sa.Connection, table: sa.Table, assignment: str) -> dict[tuple[str, ...], str]:
    """By student, notebook and grade id."""
    joined = COPIES.join(table).join(CELL, CELL.c.id == table.c.cell_id)
    query = sa.select(SUBMISSION.c.student_id, NOTEBOOK.c.name, CELL.c.name, table.c.id)
    rows = db.execute(query.select_from(joined).where(ASSIGNMENT.c.name == assignment))
    return {tuple(key): found for *key, found in rows}
