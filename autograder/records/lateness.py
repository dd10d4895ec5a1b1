"""Late penalties, worked out afresh from deadlines, times, extensions and slip days."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import sqlalchemy as sa
from nbgrader.preprocessors import AssignLatePenalties

from autograder.course import CourseError
from autograder.course.layout import Course
from autograder.records import ledger, tables
from autograder.records.ledger import Entry
from autograder.records.tables import (
    ASSIGNMENT,
    CELL,
    COPIES,
    COPY,
    EXTENSIONS,
    SUBMISSION,
    UPLOADS,
    WITH_POINTS,
)

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Late:
    """``days`` is None where the platform says that it was late, and not when."""

    days: int | None
    slip_days: int = 0
    percent: float = 0.0


def deadlines(course: Course, db: sa.Connection) -> dict[str, datetime]:
    """In UTC. The settings win over the gradebook."""
    rules = course.lateness
    if unknown := [name for name in rules.due if not course.path("source", name).is_dir()]:
        raise CourseError(f"c.Lateness.due names `{unknown[0]}`, which is not an assignment.")
    stored = {row.name: row.duedate for row in tables.rows(db, ASSIGNMENT) if row.duedate}
    return stored | {name: rules.to_utc(text) for name, text in rules.due.items()}


def assess(course: Course, engine: sa.Engine) -> dict[tuple[str, str], Late]:
    """By assignment and student. Slip days are spent in the order of the deadlines."""
    rules, found = course.lateness, {}
    with engine.connect() as db:
        due = deadlines(course, db)
        names = {row.id: row.name for row in tables.rows(db, ASSIGNMENT)}
        extended = {(name, student): until for name, student, until in tables.rows(db, EXTENSIONS)}
        flagged = {(row.assignment, row.student) for row in tables.rows(db, UPLOADS) if row.late}
        work = [(names[row.assignment_id], row) for row in tables.rows(db, SUBMISSION)]
    left: dict[str, int] = defaultdict(lambda: int(rules.slip_days))
    for name, row in sorted(work, key=lambda pair: (due.get(pair[0], datetime.max), pair[0])):
        student, time, key = row.student_id, row.timestamp, (name, row.student_id)
        if time is None and key in flagged and key not in extended and not row.extension:
            found[key] = Late(None)
        elif time and (key in extended or name in due):
            deadline = extended.get(key) or due[name] + (row.extension or timedelta())
            if (time := time - timedelta(minutes=rules.grace_minutes)) > deadline:
                # A day ends at the same hour on the clock, so it may have 23 hours or 25.
                days = max(1, math.ceil((rules.to_local(time) - rules.to_local(deadline)) / DAY))
                slip = min(days, left[student])
                left[student] -= slip
                percent = min((days - slip) * rules.percent_per_day, rules.max_percent)
                found[key] = Late(days, slip, percent)
    return found


def entries(course: Course, engine: sa.Engine, assignment: str) -> dict[str, dict[str, Entry]]:
    """The ledger's, with the penalties that hold now."""
    stored = ledger.entries(engine, assignment)
    if not course.lateness.percent_per_day:
        return stored
    late = assess(course, engine)

    def charged(entry: Entry, student: str) -> Entry:
        if (own := late.get((assignment, student))) is None:
            return replace(entry, penalty=0.0)
        if own.days is None:
            doubt = (
                "The platform flags it as late, and gives no time. Put the time in its "
                "timestamp.txt and grade again, or excuse it with `numgrade extend`."
            )
            return replace(entry, penalty=0.0, doubt=doubt)
        said = (
            f"Days late: {own.days}. Slip days spent: {own.slip_days}. Penalty: {own.percent:g}%."
        )
        return replace(entry, penalty=entry.points * own.percent / 100, lateness=said)

    return {s: {name: charged(e, s) for name, e in own.items()} for s, own in stored.items()}


def store(course: Course, engine: sa.Engine) -> None:
    """Copy the penalties into nbgrader's own column, for formgrader and other programs."""
    if not course.lateness.percent_per_day:
        return
    late = assess(course, engine)
    with engine.begin() as db:
        points: dict[str, float] = defaultdict(float)
        for table in WITH_POINTS:
            query = sa.select(CELL.c.notebook_id, table.c.max_score).join(table)
            for notebook, score in db.execute(query):
                points[notebook] += score
        for name, due in deadlines(course, db).items():
            db.execute(ASSIGNMENT.update().filter_by(name=name).values(duedate=due))
        columns = COPY.c["id", "notebook_id", "late_submission_penalty"]
        query = sa.select(ASSIGNMENT.c.name, SUBMISSION.c.student_id, *columns).select_from(COPIES)
        for name, student, copy, notebook, old in db.execute(query).all():
            penalty = points[notebook] * late.get((name, student), Late(0)).percent / 100 or None
            if penalty != old:
                db.execute(COPY.update().filter_by(id=copy).values(late_submission_penalty=penalty))


def by_plugin(course: Course, student: str, score: float, seconds_late: float) -> float | None:
    """The penalty of nbgrader's plugin, kept between 0 and the score as nbgrader keeps it."""
    if seconds_late <= 0 or course.lateness.percent_per_day:
        return None
    assign = AssignLatePenalties(config=course.config)
    penalty = assign.plugin_class(parent=assign).late_submission_penalty(
        student, score, seconds_late
    )
    return None if penalty is None else min(max(float(penalty), 0.0), score)
