"""One self-contained page for each student's notebook: no script, no request, no hidden test."""

import base64
import functools
import html
import mimetypes
import re
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import nbformat
import pygments
from markupsafe import Markup
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_by_name
from pygments.util import ClassNotFound

from autograder.course import cells
from autograder.course.cells import Cell, Notebook
from autograder.course.layout import Course
from autograder.grading import wording
from autograder.grading.result import Mark, Result
from autograder.intake import markup, outputs
from autograder.records import graded
from autograder.records.ledger import Entry, Score

SHORTEST_SECRET = 8  # characters; a shorter line, such as `try:`, tells nothing
MAX_PICTURE_MB = 10
_SOURCE = re.compile(r'(?<= src=")(?!data:)([^"<>]*)(?="[^<>]*>)')
_FORMATTER = HtmlFormatter(nowrap=True)

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("autograder.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["amount"] = wording.amount
TEMPLATES.globals["code_style"] = Markup(_FORMATTER.get_style_defs(".code"))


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
        return wording.advice(self.mark)


class Pages:
    def __init__(self, course: Course, assignment: str) -> None:
        self.assignment = assignment
        self._clearers = (
            ClearHiddenTests(config=course.config),
            ClearMarkScheme(config=course.config),
        )
        self._visible = functools.cache(self._clear)

    def _clear(self, source: str) -> str:
        roles = {"nbgrader": {"grade": True, "task": True}}
        cell = nbformat.from_dict({"source": source, "metadata": roles})
        for clearer in self._clearers:
            clearer.preprocess_cell(cell, {}, 0)
        return str(cell.source)

    def hide_tests(self, shown: list[Cell]) -> Callable[[str], str]:
        """Cut the hidden regions from these cells. The result blanks their lines in any text."""
        secrets: set[str] = set()
        for cell in filter(cells.is_locked, shown):
            whole, cell["source"] = cell["source"], self._visible(cell["source"])
            secrets |= _lines(whole) - _lines(cell["source"])
        ordered = sorted((s for s in secrets if len(s) >= SHORTEST_SECRET), key=len, reverse=True)

        def redacted(text: str) -> str:
            for secret in ordered:
                text = text.replace(secret, "[hidden]")
            return text

        return redacted

    def render(self, path: Path, student: str, entry: Entry) -> str:
        notebook = graded.read(path)
        result = entry.record.result if entry.record else Result()
        shown = [c for c in notebook["cells"] if c.get("id") != graded.NOTES_ID]
        shown = [cell for cell in shown if not cells.has_tag(cell, cells.DIRECTIONS)]
        redacted = self.hide_tests(shown)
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
        earned = sum(row.score.value or 0 for row in rows.values())
        return TEMPLATES.get_template("feedback.html").render(
            assignment=self.assignment,
            notebook=path.stem,
            student=student,
            rows=list(rows.values()),
            score=max(0.0, earned - entry.penalty),
            points=sum(row.score.points for row in rows.values()),
            penalty=entry.penalty,
            in_review=bool(entry.faults),
            notes=[
                *result.problem.splitlines()[:1],
                *result.remarks,
                *filter(None, [entry.lateness]),
            ],
            cells=views,
            inline=lambda text: Markup(markup.inline(redacted(text))),
            markdown=lambda text: Markup(markup.render(text)),
            redacted=redacted,
        )


def _lines(source: str) -> set[str]:
    return {line.strip() for line in source.splitlines()}


def language_of(notebook: Notebook) -> str:
    return str(notebook["metadata"].get("kernelspec", {}).get("language", "python"))


def cell_view(cell: Cell, folder: Path, language: str) -> dict[str, Any]:
    """A cell for a template, with its HTML made safe and its pictures embedded."""
    shown = []
    if cells.is_code(cell):
        body = _highlighted(cell["source"], language)
        shown = outputs.clean([o for o in cell["outputs"] if o.get("metadata") != graded.VERDICT])
        for data in (output["data"] for output in shown if "text/html" in output.get("data", ())):
            data["text/html"] = _embedded(data["text/html"], folder)
    else:
        body = _embedded(markup.render(outputs.with_attachments(cell)), folder)
    return {
        "code": cells.is_code(cell),
        "own": cells.is_students(cell),
        "folded": cells.is_test(cell) or cells.is_experiment(cell),
        "test": cells.is_test(cell),
        "saved": cells.is_experiment(cell) and cells.extra(cell).get("saved"),
        "body": Markup(body),
        "outputs": shown,
    }


@functools.lru_cache(maxsize=512)
def _highlighted(source: str, language: str) -> str:
    return str(pygments.highlight(source, _lexer(language), _FORMATTER))


@functools.cache
def _lexer(language: str) -> Any:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return TextLexer()


def _embedded(page: str, folder: Path) -> str:
    return _SOURCE.sub(lambda match: _picture(match[1], folder), page)


def _picture(address: str, folder: Path) -> str:
    """A picture beside the notebook, as a data address."""
    name = urllib.parse.unquote(html.unescape(address))
    kind = mimetypes.guess_type(name)[0] or ""
    try:
        path = (folder / name).resolve()
        inside = path.is_relative_to(folder.resolve())
        if inside and kind.startswith("image/") and path.stat().st_size < MAX_PICTURE_MB * 2**20:
            return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    except (OSError, ValueError):
        pass
    return "data:,"
