"""Moodle: ``Full name_PARTICIPANT_assignsubmission_file/name``, and its grading worksheet.

Headings are in the site's language, so columns are known by what they hold.
"""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

import dateutil.parser

from autograder.course import CourseError, log
from autograder.platforms.roster import Column, Person, Roster, Upload, as_id
from autograder.platforms.table import Table, folded, number

_PARTICIPANT = re.compile(r"[^\W\d]\D*(\d+)")
_FILE = re.compile(
    r"(?:.*?/)??(?P<sender>[^/]*_(?P<id>\d+)_assignsubmission_)(?:file|onlinetext)(?:_?/|_)(?P<name>.+)"
)
_SLASHES = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")


class Moodle(Roster):
    @staticmethod
    def is_header(table: Table) -> bool:
        if table.column("Identifier") is not None and table.column("Grade") is not None:
            return True
        listed = table.rows and all(_PARTICIPANT.fullmatch(row[0]) for row in table.rows)
        return bool(listed) and sum(map(bool, table.header.cells)) >= 6

    def read_people(self) -> Iterator[Person]:
        table = self.table
        key = table.column("Identifier") or 0
        email = next((i for row in table.rows for i, c in enumerate(row.cells) if "@" in c), None)
        email, login = table.column("Email address") or email, table.column("Username")
        name = table.column("Full name") or (None if table.column("Identifier") is not None else 1)
        namesakes = Counter(folded(row[name]) for row in table.rows)
        for row in table.rows:
            if not (participant := _PARTICIPANT.fullmatch(row[key])):
                if not re.search(r"\d", row[key]) and not row[name] + row[email]:
                    continue  # a row of totals
                raise CourseError(f"{table.place(row)}: `{row[key]}` is not a participant.")
            # The participant's number changes with the assignment, so it is the last resort.
            by_name = folded(row[name]) if namesakes[folded(row[name])] == 1 else ""
            student = as_id(row[login], row[email], by_name, f"participant-{participant[1]}")
            first, _, last = row[name].rpartition(" ")
            yield Person(student, participant[1], row, first, last, row[email])

    def columns(self) -> list[Column]:
        table, rows = self.table, [person.row for person in self.people]
        grade, maximum = table.column("Grade"), table.column("Maximum Grade")
        if grade is None:  # the maximum is the same in every row, and the grade stands before it
            width = range(2, len(table.header.cells))
            constant = [i for i in width if len({row[i] for row in rows}) == 1]
            maximum = max((i for i in constant if number(rows[0][i])), default=None)
            grade = maximum - 1 if maximum else None
        if grade is None or not rows:
            return []
        return [Column(grade, table.header[grade], number(rows[0][maximum]))]

    def column_for(self, assignment: str) -> list[Column]:
        return self.columns()  # a worksheet is for one assignment

    @cached_property
    def _times(self) -> dict[str, datetime]:
        column, times = self.table.column("Last modified (submission)"), {}
        if column is None:
            log.warning("The worksheet has no “Last modified (submission)”: no times were kept.")
        for person in self.people:
            if (text := person.row[column]).strip("-"):
                place = f"{self.table.place(person.row)}: `{text}`"
                pair = _SLASHES.match(text)
                if pair and int(pair[1]) != int(pair[2]) and max(int(pair[1]), int(pair[2])) <= 12:
                    raise CourseError(
                        f"{place} could be day first or month first. Use Moodle's own file."
                    )
                try:
                    times[person.key] = dateutil.parser.parse(text)
                except (ValueError, OverflowError):
                    raise CourseError(f"{place} is not a time that I can read.") from None
        return times

    def upload(self, path: str) -> Upload | None:
        if not (match := _FILE.fullmatch(path)):
            return None
        time, reply = self._times.get(match["id"]), f"{match['sender']}file/"
        order = int(f"{time:%Y%m%d%H%M}") if time else 0
        return Upload(self.with_key(match["id"]), match["id"], match["name"], reply, order, time)
