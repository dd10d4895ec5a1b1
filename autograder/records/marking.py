"""One question across the class: its rubric, and the items chosen for each answer.

Every change is saved as nbgrader's own manual score and comment. The chosen items are kept beside
the score that they gave, so a score set elsewhere is known for what it is, and left alone.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from autograder.course import CourseError
from autograder.course.files import digest
from autograder.course.questions import Question
from autograder.records import ledger
from autograder.records.tables import (
    ASSIGNMENT,
    CELL,
    CHOICES,
    COMMENT,
    COPY,
    GRADE,
    ITEMS,
    NOTEBOOK,
    SUBMISSION,
)

TICK = "- ✓ "
_TICKED = re.compile(f"^{TICK}.*\n?", re.MULTILINE)


class Conflict(Exception):
    """What the marker saw has since changed."""


@dataclass(frozen=True)
class Item:
    id: int
    text: str
    points: float


class Answer(NamedTuple):
    """``items`` is None unless the score came from the rubric. ``comment`` is without them."""

    student: str
    copy: str  # the submitted notebook's id
    grade: str
    score: float | None
    finished: bool
    items: tuple[int, ...] | None
    comment: str


@dataclass(frozen=True)
class Group:
    """Identical answers, marked as one. ``version`` changes whenever anything of theirs does."""

    answers: tuple[Answer, ...]
    text: str  # a digest

    @property
    def shown(self) -> Answer:
        return next((answer for answer in self.answers if answer.finished), self.answers[0])

    @property
    def finished(self) -> bool:
        return all(answer.finished for answer in self.answers)

    @property
    def version(self) -> str:
        return digest(self.answers, self.text)


class Marking:
    def __init__(self, engine: sa.Engine, assignment: str, question: Question) -> None:
        self.engine, self.question = engine, question
        query = sa.select(CELL.c.type, CELL.c.id).select_from(CELL.join(NOTEBOOK).join(ASSIGNMENT))
        query = query.where(ASSIGNMENT.c.name == assignment, NOTEBOOK.c.name == question.notebook)
        self._texts: dict[str, str] = {}  # by copy; empty for an answer that is set aside
        with engine.begin() as db:
            ids: dict[str, str] = dict(db.execute(query.where(CELL.c.name == question.name)).all())
            if not ids:
                raise CourseError(
                    f"`{question.name}` is new. Run `nbgrader autograde {assignment}`."
                )
            self.cell = ids.get("TaskCell") or ids["GradeCell"]
            self.comment_cell = ids.get("TaskCell") or ids["SolutionCell"]
            self._follow_source(db)

    def _follow_source(self, db: sa.Connection) -> None:
        """An edit on the page lasts until that item's points change in the source."""
        rows = {row.text: row for row in db.execute(ITEMS.select().filter_by(cell_id=self.cell))}
        used = {item for answer in self._answers(db) for item in answer.items or ()}
        for text, row in rows.items():
            dropped = row.in_source is not None and text not in self.question.rubric
            if dropped and row.id not in used:
                db.execute(ITEMS.delete().filter_by(id=row.id))
        for text, points in self.question.rubric.items():
            values = {"points": points, "in_source": points}
            if text not in rows:
                db.execute(ITEMS.insert(), {"cell_id": self.cell, "text": text, **values})
            elif rows[text].in_source != points:
                db.execute(ITEMS.update().filter_by(id=rows[text].id).values(values))
        self._carry(db)

    def rubric(self, db: sa.Connection) -> list[Item]:
        query = sa.select(*ITEMS.c["id", "text", "points"]).filter_by(cell_id=self.cell)
        return [Item(*row) for row in db.execute(query.order_by(ITEMS.c.id))]

    def _answers(self, db: sa.Connection) -> list[Answer]:
        said = (COMMENT.c.notebook_id == COPY.c.id) & (COMMENT.c.cell_id == self.comment_cell)
        joined = GRADE.join(COPY).join(SUBMISSION).outerjoin(COMMENT, said)
        joined = joined.outerjoin(CHOICES, CHOICES.c.grade_id == GRADE.c.id)
        who = SUBMISSION.c.student_id, COPY.c.id
        mark = GRADE.c["id", "manual_score", "needs_manual_grade"]
        query = sa.select(*who, *mark, COMMENT.c.manual_comment, *CHOICES.c["chosen", "score"])
        query = query.select_from(joined).where(GRADE.c.cell_id == self.cell)
        rows: Any = db.execute(query.order_by(COPY.c.id))  # random ids, which give no name away
        return [
            Answer(
                student,
                own,
                grade,
                score,
                not needs,
                tuple(json.loads(chosen)) if chosen and given == score else None,
                _TICKED.sub("", text).strip() if text else "",
            )
            for student, own, grade, score, needs, text, chosen, given in rows.all()
        ]

    def _read_texts(self, db: sa.Connection, copies: list[str]) -> None:
        self._texts |= dict.fromkeys(copies, "")
        for copy, record in ledger.records(db, copies).items():
            if (mark := record.result.marks.get(self.question.name)) and mark.score is None:
                self._texts[copy] = mark.answer

    def groups(self, db: sa.Connection, around: str = "") -> tuple[list[Group], int]:
        """Also the number set aside, as blank or unreadable.

        Records are slow to read, so they are remembered. Those of the group with the copy
        ``around``, and of answers that have come back for marking, are read again.
        """
        answers = self._answers(db)

        def is_doubtful(answer: Answer) -> bool:
            text = self._texts.get(answer.copy)
            if not text:
                return text is None or not answer.finished
            return text == self._texts.get(around) or (
                answer.score is not None and not answer.finished
            )

        self._read_texts(db, [answer.copy for answer in answers if is_doubtful(answer)])
        same = defaultdict(list)
        for answer in (answer for answer in answers if self._texts[answer.copy]):
            alone = self.question.is_task or (answer.items is None and answer.score is not None)
            same[self._texts[answer.copy], answer.copy if alone else ""].append(answer)
        groups = [Group(tuple(members), text) for (text, _), members in same.items()]
        return groups, len(answers) - sum(map(len, same.values()))

    def mark(self, copy: str, version: str, action: str, items: list[int], comment: str) -> None:
        """``action`` is "score" by these items, "accept" the score as it stands, or "comment"."""
        with self.engine.begin() as db:
            group = find(self.groups(db, copy)[0], copy)
            if group is None or group.version != version:
                raise Conflict
            rubric, scored = self.rubric(db), group.shown.score is not None
            for answer in group.answers:
                chosen = {"score": items, "accept": group.shown.items}.get(action, answer.items)
                self._save(db, answer, rubric, chosen, comment)
                if action == "score" or (action == "accept" and scored):
                    row = GRADE.update().filter_by(id=answer.grade)
                    db.execute(row.values(needs_manual_grade=False))

    def set_points(self, item: int, seen: float, points: float) -> None:
        with self.engine.begin() as db:
            row = ITEMS.update().filter_by(id=item, cell_id=self.cell, points=seen)
            if not db.execute(row.values(points=points)).rowcount:
                raise Conflict
            self._carry(db)

    def add_item(self, text: str, points: float) -> None:
        with self.engine.begin() as db:
            if text not in (item.text for item in self.rubric(db)):
                db.execute(ITEMS.insert(), {"cell_id": self.cell, "text": text, "points": points})

    def _carry(self, db: sa.Connection) -> None:
        """Bring everyone who was marked by the rubric in line with it."""
        rubric = self.rubric(db)
        for answer in self._answers(db):
            if answer.items:
                self._save(db, answer, rubric, answer.items, answer.comment)

    def _save(
        self,
        db: sa.Connection,
        answer: Answer,
        rubric: list[Item],
        items: Collection[int] | None,
        comment: str,
    ) -> None:
        chosen = [item for item in rubric if item.id in (items or ())]
        ticks = "\n".join(f"{TICK}{item.text} ({item.points:+g})" for item in chosen)
        text = f"{ticks}\n\n{comment}".strip() or None
        row = COMMENT.update().filter_by(cell_id=self.comment_cell, notebook_id=answer.copy)
        db.execute(row.values(manual_comment=text))
        if items is not None:
            score = min(max(math.fsum(item.points for item in chosen), 0.0), self.question.points)
            db.execute(GRADE.update().filter_by(id=answer.grade).values(manual_score=score))
            db.execute(CHOICES.delete().filter_by(grade_id=answer.grade))
            ids = json.dumps([item.id for item in chosen])
            db.execute(CHOICES.insert(), {"grade_id": answer.grade, "chosen": ids, "score": score})


def find(groups: list[Group], copy: str) -> Group | None:
    return next((g for g in groups if any(answer.copy == copy for answer in g.answers)), None)
