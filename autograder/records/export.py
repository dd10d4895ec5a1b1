"""``nbgrader export``, with no score for work that needs review."""

import csv
import io
import sys
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import CsvExportPlugin

from autograder import guard
from autograder.course import CourseError
from autograder.course.layout import Course
from autograder.records import lateness

COLUMNS = """assignment duedate timestamp student_id last_name first_name email raw_score
    late_submission_penalty score max_score"""


class CsvExport(CsvExportPlugin):
    """The columns and numbers of nbgrader's own exporter, which would print 0.0 for such work."""

    def export(self, gradebook: Gradebook) -> None:
        try:
            guard.require_settings(self.parent)
            self._export(Course(self.config, CourseDirectory(config=self.config)), gradebook)
        except CourseError as error:
            sys.exit(str(error))

    def _export(self, course: Course, gradebook: Gradebook) -> None:
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(COLUMNS.split())
        students = [s for s in gradebook.students if _is_among(s.id, self.student)]
        # nbgrader leaves ties in the order of entry, which here is the order that grading ended.
        students.sort(key=lambda s: (s.last_name or "", s.first_name or "", s.id))
        for assignment in (a for a in gradebook.assignments if _is_among(a.name, self.assignment)):
            entries = lateness.entries(course, gradebook.engine, assignment.name)
            times = {each.student_id: each.timestamp for each in assignment.submissions}
            for student in students:
                own = entries.get(student.id, {}).values()
                raw = sum((s.value or s.extra or 0.0 for e in own for s in e.scores.values()), 0.0)
                penalty = sum((entry.penalty for entry in own), 0.0)
                scores = [raw, penalty, max(0.0, raw - penalty)]
                if any(entry.faults for entry in own):
                    self.log.warning(
                        "%s of %s needs review: left blank.", assignment.name, student.id
                    )
                    scores = ["", "", ""]  # type: ignore[list-item]
                who = map(
                    as_text, (student.id, student.last_name, student.first_name, student.email)
                )
                when = [assignment.duedate, times.get(student.id)]
                table.writerow([assignment.name, *when, *who, *scores, assignment.max_score])
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        destination.write_text(text.getvalue(), encoding="utf-8")


def _is_among(name: str, wanted: list[object]) -> bool:
    return not wanted or name in map(str, wanted)


def as_text(value: str | None) -> str | None:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if value and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
