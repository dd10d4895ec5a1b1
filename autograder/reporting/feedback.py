"""One self-contained page for each student's notebook: no script, no request, no hidden test."""

from dataclasses import dataclass

from markupsafe import Markup

from autograder.causes import Cause
from autograder.course import cells
from autograder.course.layout import Course
from autograder.grading import wording
from autograder.grading.result import Mark, Result
from autograder.intake import markup
from autograder.records import graded
from autograder.records.ledger import Entry, Score
from autograder.reporting.censor import Censor
from autograder.reporting.rendering import cell_view, language_of, page


@dataclass(frozen=True)
class Row:
    """One graded cell."""

    name: str
    score: Score
    mark: Mark
    comment: str

    @property
    def is_open(self) -> bool:
        return self.score.value is None

    @property
    def failures(self) -> list[wording.Failure]:
        return [] if self.mark.fault else wording.failures(self.mark)

    @property
    def advice(self) -> list[str]:
        if self.is_open and self.mark.cause not in (None, Cause.TEST):
            return [f"A person will look at this, because {self.mark.fault}"]
        return wording.advice(self.mark)


class Pages:
    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment, self.censor = course, assignment, Censor(course)

    def render(self, student: str, sheet: str, entry: Entry) -> bytes:
        path = self.course.graded_notebook(self.assignment, student, sheet)
        notebook = graded.read(path)
        result = entry.record.result if entry.record else Result()
        shown = [c for c in notebook["cells"] if c.get("id") != graded.NOTES_ID]
        shown = [cell for cell in shown if not cells.has_tag(cell, cells.DIRECTIONS)]
        redacted = self.censor.hide(shown)
        rows = {}
        for name in (name for name in map(cells.grade_id, shown) if name in entry.scores):
            comments = (entry.comments.get(key) for key in (name, name + cells.ANSWER_SUFFIX))
            mark = result.marks.get(name, Mark(0, None))
            rows[name] = Row(name, entry.scores[name], mark, next(filter(None, comments), ""))
        views = [
            cell_view(cell, path.parent, language_of(notebook))
            | {"row": rows.get(name), "comment": entry.comments.get(name)}
            for cell, name in zip(shown, map(cells.grade_id, shown), strict=True)
            if not result.problem
        ]
        notes = [*result.problem.splitlines()[:1], *result.remarks, entry.lateness]
        return page(
            "feedback.html",
            assignment=self.assignment,
            notebook=sheet,
            student=student,
            rows=list(rows.values()),
            score=max(0.0, entry.earned - entry.penalty),
            points=entry.points,
            penalty=entry.penalty,
            in_review=bool(entry.faults),
            notes=[note for note in notes if note],
            cells=views,
            inline=lambda text: Markup(markup.inline(redacted(text))),
            redacted=redacted,
        )
