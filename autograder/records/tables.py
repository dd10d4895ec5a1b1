"""The gradebook's tables: nbgrader's, and numgrade's own beside them."""

from typing import Any

import sqlalchemy as sa
from nbgrader import api

_THEIRS: Any = api.Base.metadata.tables
STUDENT = _THEIRS["student"]
ASSIGNMENT = _THEIRS["assignment"]
NOTEBOOK = _THEIRS["notebook"]
CELL = _THEIRS["base_cell"]
WITH_POINTS = _THEIRS["grade_cells"], _THEIRS["task_cells"]
SUBMISSION = _THEIRS["submitted_assignment"]
COPY = _THEIRS["submitted_notebook"]  # one student's copy of one notebook
GRADE = _THEIRS["grade"]
COMMENT = _THEIRS["comment"]
# Each copy with its student, its notebook and its assignment.
COPIES = (
    COPY.join(SUBMISSION)
    .join(NOTEBOOK)
    .join(ASSIGNMENT, ASSIGNMENT.c.id == SUBMISSION.c.assignment_id)
)

OURS = sa.MetaData()
# In the gradebook, so that a record and its scores are committed together.
RECORDS = sa.Table(
    "numgrade_record",
    OURS,
    sa.Column("submitted_notebook_id", sa.String(32), primary_key=True),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("record", sa.Text, nullable=False),
)
# What `numgrade collect` last took for a student, and what the platform calls it.
UPLOADS = sa.Table(
    "numgrade_upload",
    OURS,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("reply", sa.Text, nullable=False),
    sa.Column("attempt", sa.BigInteger, nullable=False),
    sa.Column("late", sa.Boolean, nullable=False),
    sa.Column("digest", sa.String(32), nullable=False),
)
# nbgrader's own extensions hang on a submission, so they cannot be given before it.
EXTENSIONS = sa.Table(
    "numgrade_extension",
    OURS,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("due", sa.DateTime, nullable=False),
)
# The marking page's rubrics, and the items chosen for each grade with the score that they gave.
ITEMS = sa.Table(
    "numgrade_rubric_item",
    OURS,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("cell_id", sa.String(32), nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("points", sa.Double, nullable=False),
    sa.Column("in_source", sa.Double),  # its points there; none for an item added on the page
    sqlite_autoincrement=True,
)
CHOICES = sa.Table(
    "numgrade_rubric_choice",
    OURS,
    sa.Column("grade_id", sa.String(32), primary_key=True),
    sa.Column("chosen", sa.Text, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
)


def rows(db: sa.Connection, table: sa.Table, **where: str) -> list[Any]:
    """There are none if the table is absent: a gradebook that is only read gets no new tables."""
    known = sa.inspect(db).has_table(table.name)
    return list(db.execute(table.select().filter_by(**where))) if known else []
