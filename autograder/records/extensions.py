"""Moves one student's deadline."""

from datetime import datetime

import sqlalchemy as sa
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course import CourseError
from autograder.course.layout import Course
from autograder.records.lateness import DAY, by_plugin, deadlines, store
from autograder.records.tables import EXTENSIONS


def extend(
    course: Course, engine: sa.Engine, assignment: str, student: str, to: float | str
) -> datetime | None:
    """``to`` is a number of days, with 0 for no extension, or a time. Returns the new deadline."""
    rules = course.lateness
    with engine.begin() as db:
        due = deadlines(course, db).get(assignment)
        if isinstance(to, str):
            until = rules.to_utc(to)
        elif due is None:
            raise CourseError(
                f"{assignment} has no deadline. Put it in c.Lateness.due, or use --until."
            )
        else:
            until = rules.to_utc(rules.to_local(due) + to * DAY)
        if due and until < due:
            raise CourseError(f"That is before the deadline, {rules.to_local(due)}.")
        db.execute(EXTENSIONS.delete().filter_by(assignment=assignment, student=student))
        if to:
            db.execute(
                EXTENSIONS.insert(), {"assignment": assignment, "student": student, "due": until}
            )
        _restate(course, db, assignment, student, until if to else None)
    store(course, engine)
    return rules.to_local(until) if to else None


def _restate(
    course: Course, db: sa.Connection, name: str, student: str, until: datetime | None
) -> None:
    """Put an extension into nbgrader's own terms, if the work is already in."""
    with Session(db) as session:
        query = (
            sa.select(api.SubmittedAssignment).filter_by(student_id=student).join(api.Assignment)
        )
        for submission in session.scalars(query.where(api.Assignment.name == name)):
            due = submission.assignment.duedate
            submission.extension = until - due if until and due else None
            for notebook in submission.notebooks:
                late = submission.total_seconds_late
                notebook.late_submission_penalty = by_plugin(course, student, notebook.score, late)
        session.flush()
