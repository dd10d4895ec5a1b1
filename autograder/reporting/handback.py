"""Grades into the platform's own gradebook file, and feedback into a zip that it takes."""

import zipfile
from collections import defaultdict
from pathlib import Path

from autograder.course import CourseError
from autograder.course.layout import Course
from autograder.platforms.roster import Column, Roster
from autograder.platforms.table import folded
from autograder.records import database, lateness, tables
from autograder.records.tables import UPLOADS
from autograder.reporting import forks, status
from autograder.reporting.feedback import Pages

FILLED = "filled in"


def choose_column(roster: Roster, assignment: str, title: str | None) -> Column:
    columns, header = roster.columns(), roster.table.header
    if title:
        found = [c for c in columns if folded(title) in (folded(c.title), folded(header[c.index]))]
    else:  # a lone column of another name will do, unless it has marks to lose
        unused = [c for c in columns if not any(p.row[c.index] for p in roster.people)]
        found = roster.column_for(assignment) or (unused if len(columns) == 1 else [])
    if len(found) != 1:
        listed = ", ".join(f"“{header[column.index]}”" for column in found or columns) or "none"
        raise CourseError(
            f"Say with --column which is {assignment}. The columns for grades: {listed}."
        )
    if not found[0].maximum:
        raise CourseError(
            f"{roster.table.path} gives no maximum for “{found[0].title}”, to scale to."
        )
    return found[0]


def fill(
    course: Course, assignment: str, roster: Roster, column: Column, output: Path
) -> dict[str, list[str]]:
    """Write the file. Returns the students by what became of their cell."""
    rows = {row.student: row for row in status.of_class(course, assignment)}
    shares, outcomes = {}, defaultdict(list)
    for person in roster.people:
        row, cell = rows.pop(person.id, None), person.row[column.index]
        if folded(cell) in roster.excused:
            outcomes["excused"].append(person.id)
        elif row and row.status == "graded" and row.score is not None and row.max_score:
            shares[person.row] = row.score / row.max_score
            outcomes[FILLED].append(person.id)
        else:
            left = "left as it was" if cell else "left blank"
            outcomes[f"{row.status if row else 'missing'}, {left}"].append(person.id)
    if strangers := [student for student, row in rows.items() if row.status != "missing"]:
        outcomes["handed in, but not in this file"] = strangers
    spell = roster.table.speller()
    values = {row: spell(share * (column.maximum or 0)) for row, share in shares.items()}
    output.write_bytes(roster.table.with_column(column.index, values))
    return dict(outcomes)


def zip_feedback(course: Course, assignment: str, students: list[str], output: Path) -> list[str]:
    """Returns those left out, whose work did not come through ``collect`` and has no name."""
    with database.connect(course, write=False) as engine, engine.connect() as db:
        rows = tables.rows(db, UPLOADS, assignment=assignment)
        replies = {row.student: row.reply for row in rows if row.reply}
        db.rollback()
        entries = lateness.entries(course, engine, assignment)
    pages = Pages(course, assignment)

    def render(student: str) -> dict[str, bytes]:
        return {
            f"{replies[student]}{name}-feedback.html": pages.render(student, name, entry)
            for name, entry in entries[student].items()
        }

    named = [student for student in students if student in replies]
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for own in forks.each(render, named, course.settings.jobs):
            for name, page in own.items():
                archive.writestr(name, page)
    return [student for student in students if student not in replies]
