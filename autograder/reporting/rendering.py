"""The pages' templates, and a notebook's cells as they show them: inert, and self-contained."""

import base64
import functools
import html
import mimetypes
import re
import urllib.parse
from pathlib import Path
from typing import Any

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_by_name
from pygments.util import ClassNotFound

from autograder.course import cells
from autograder.course.cells import Cell, Notebook
from autograder.grading import wording
from autograder.intake import markup, outputs
from autograder.records import graded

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
TEMPLATES.globals["markdown"] = lambda text: Markup(markup.render(text))
TEMPLATES.globals["inline"] = lambda text: Markup(markup.inline(text))


def page(template: str, **values: Any) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode(errors="replace")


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
