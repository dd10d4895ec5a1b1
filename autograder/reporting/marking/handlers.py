"""The marking page's requests. Jupyter Server checks the token, the host and XSRF."""

import base64
import hashlib
import math
import mimetypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from jupyter_server.base.handlers import JupyterHandler
from markupsafe import Markup
from tornado import web

from autograder.course import cells
from autograder.course.assignment import Assignment
from autograder.grading.wording import amount
from autograder.records.marking import Conflict, Group, Marking, find
from autograder.reporting.marking import answers
from autograder.reporting.rendering import page

SCRIPT = (Path(__file__).parents[1] / "templates" / "mark.js").read_text(encoding="utf-8")
_HASH = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
_INERT = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_SHOWN = ("text/html", "text/plain", "image/")
CHANGED = "Someone else changed this since the page was loaded, so your change was not saved."


@dataclass(frozen=True)
class Desk:
    """``reader`` never takes the gradebook's lock."""

    assignment: Assignment
    markings: list[Marking]
    reader: sa.Engine


class Handler(JupyterHandler):
    def initialize(self, desk: Desk) -> None:
        self.desk = desk

    @property
    def content_security_policy(self) -> str:
        return f"{_INERT}; script-src 'sha256-{_HASH}'; connect-src 'self'; form-action 'self'"

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", (None, None))[1]
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(
            getattr(error, "log_message", None) or f"Error {status_code}. Nothing was saved."
        )

    def marking(self, number: str) -> Marking:
        if int(number) >= len(self.desk.markings):
            raise web.HTTPError(404)
        return self.desk.markings[int(number)]

    def groups(self, number: str, copy: str = "") -> tuple[list[Group], int]:
        with self.desk.reader.connect() as db:
            return self.marking(number).groups(db, copy)

    def group(self, groups: list[Group], copy: str) -> Group:
        if not (group := find(groups, copy)):
            raise web.HTTPError(404, "This answer is no longer there to be marked.")
        return group

    def number(self, name: str) -> float:
        try:
            value = float(self.get_body_argument(name))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise web.HTTPError(400, "Points must be a number.")
        return value


def _state(marking: Marking, groups: list[Group], group: Group) -> dict[str, Any]:
    """What changes on the page with each save."""
    score = f"{amount(group.shown.score)} / {amount(marking.question.points)}"
    return {"version": group.version, "score": score, "done": sum(g.finished for g in groups)}


class Start(Handler):
    @web.authenticated
    def get(self) -> None:
        self.redirect("/mark/0/next")


class Next(Handler):
    @web.authenticated
    def get(self, number: str) -> None:
        """The next answer that is not marked, after the one given and round again."""
        groups, _ = self.groups(number)
        here = find(groups, self.get_query_argument("after", ""))
        start = groups.index(here) + 1 if here else 0
        waiting = (group for group in groups[start:] + groups[:start] if not group.finished)
        chosen = next(waiting, here or (groups[0] if groups else None))
        self.redirect(f"/mark/{number}/{chosen.answers[0].copy if chosen else 'none'}")


class Page(Handler):
    @web.authenticated
    def get(self, number: str, copy: str) -> None:
        marking, (groups, aside) = self.marking(number), self.groups(number, copy)
        shown: dict[str, Any] = {"group": None}
        if groups:
            group = self.group(groups, copy)
            named, whole = (self.get_query_argument(k, "") == "1" for k in ("names", "figures"))
            position = groups.index(group)
            with self.desk.reader.connect() as db:
                rubric = marking.rubric(db)
            view = answers.view(self.desk.assignment, marking.question, group.shown.student, whole)
            shown = view | {
                "group": group,
                "copy": copy,
                "names": [answer.student for answer in group.answers] if named else [],
                "position": position + 1,
                "previous": groups[position - 1].answers[0].copy,
                "following": groups[(position + 1) % len(groups)].answers[0].copy,
                "rubric": rubric,
                **_state(marking, groups, group),
            }
        self.set_header("Cache-Control", "no-store")
        html = page(
            "mark.html",
            assignment=self.desk.assignment.name,
            questions=[each.question for each in self.desk.markings],
            number=int(number),
            count=len(groups),
            aside=aside,
            xsrf=Markup(self.xsrf_form_html()),
            script=Markup(SCRIPT),
            redacted=str,
            **shown,
        )
        self.finish(html)

    @web.authenticated
    def post(self, number: str, copy: str) -> None:
        marking, action = self.marking(number), self.get_body_argument("do")
        items = [int(item) for item in self.get_body_arguments("item") if item.isdecimal()]
        comment = self.get_body_argument("comment").replace("\r\n", "\n")
        try:
            marking.mark(copy, self.get_body_argument("version"), action, items, comment)
        except Conflict:
            raise web.HTTPError(409, CHANGED) from None
        groups, _ = self.groups(number, copy)
        self.finish(_state(marking, groups, self.group(groups, copy)))


class Rubric(Handler):
    @web.authenticated
    def post(self, number: str, copy: str) -> None:
        marking, points = self.marking(number), self.number("points")
        if text := cells.squeezed(self.get_body_argument("text", "")):
            marking.add_item(text, points)
        else:
            try:
                marking.set_points(int(self.number("item")), self.number("seen"), points)
            except Conflict:
                raise web.HTTPError(409, CHANGED) from None
        self.finish({})


class Attachment(Handler):
    @property
    def content_security_policy(self) -> str:
        return f"sandbox allow-downloads; {_INERT}"

    @web.authenticated
    def get(self, number: str, copy: str, index: str) -> None:
        """Pages and pictures open with no script and no origin. Anything else is a download."""
        student = self.group(self.groups(number)[0], copy).shown.student
        files = answers.attachments(self.desk.assignment, student)
        if int(index) >= len(files):
            raise web.HTTPError(404)
        path = files[int(index)]
        kind = mimetypes.guess_type(path.name)[0] or ""
        if not kind.startswith(_SHOWN):
            kind = "application/octet-stream"
            suffix = "".join(filter(str.isalnum, path.suffix.encode("ascii", "ignore").decode()))
            self.set_header("Content-Disposition", f"attachment; filename=file-{index}.{suffix}")
        self.set_header("Content-Type", kind)
        self.finish(path.read_bytes())


ROUTES = [
    (r"/mark/?", Start),
    (r"/mark/(\d+)/next", Next),
    (r"/mark/(\d+)/(\w+)", Page),
    (r"/mark/(\d+)/(\w+)/rubric", Rubric),
    (r"/mark/(\d+)/(\w+)/file/(\d+)", Attachment),
]
