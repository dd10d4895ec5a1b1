"""A notebook file, to the little that is taken from it. No schema is required of it."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograder.course.cells import squeezed
from autograder.intake import Unreadable

MAX_NOTEBOOK_MB = 100
MAX_CELLS = 2000
MAX_CODE = 1_000_000  # characters, in all
MAX_CONTAINERS = 3_000_000  # each takes a byte or two to write and a hundred to hold
_BLANK_TOP = re.compile(r"\A\s*\n")


@dataclass(frozen=True)
class Written:
    """One of the student's cells. ``outputs`` and ``attachments`` are as they came."""

    kind: str
    source: str
    grade_id: str = ""
    id: str = ""
    is_answer: Any = field(default=None, compare=False)  # by its own metadata, if that says
    points: Any = field(default=None, compare=False)
    schema: Any = field(default=None, compare=False)
    outputs: Any = field(default=(), compare=False)
    attachments: Any = field(default=None, compare=False)
    executed: bool = field(default=False, compare=False)
    whole: Any = field(default=None, compare=False)  # the cell as it came

    @cached_property
    def text(self) -> str:
        return squeezed(self.source)


def joined(value: Any) -> str:
    """The format allows a string or a list of lines."""
    if isinstance(value, list):
        value = "".join(line for line in value if isinstance(line, str))
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def parse(name: str, data: bytes) -> tuple[list[Written], str]:
    """The cells, and the name of the kernel."""
    if not data.strip():
        raise Unreadable(f"`{name}` is empty.")
    if len(data) > MAX_NOTEBOOK_MB * 2**20:
        raise Unreadable(f"`{name}` passes the size limit of {MAX_NOTEBOOK_MB} MB a notebook.")
    if data.count(b"[") + data.count(b"{") > MAX_CONTAINERS:
        raise Unreadable(f"`{name}` passes the limit of {MAX_CONTAINERS:,} JSON brackets.")
    try:
        notebook = json.loads(data, strict=False)
    except RecursionError:
        raise Unreadable(f"`{name}` passes the limit on the depth of JSON.") from None
    except UnicodeDecodeError:
        raise Unreadable(f"`{name}` is not a notebook: its text is not UTF-8.") from None
    except ValueError as error:
        raise Unreadable(f"`{name}` is cut short or is not a notebook: {error}.") from None
    cells = _at(notebook, "cells") or _at(notebook, "worksheets", 0, "cells")
    if not isinstance(cells, list):
        raise Unreadable(f"`{name}` is not a notebook: it has no cells.")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"`{name}` passes the limit of {MAX_CELLS:,} cells.")
    written = [_cell(cell) for cell in cells if isinstance(cell, dict)]
    if sum(len(cell.source) for cell in written if cell.kind == "code") > MAX_CODE:
        raise Unreadable(f"`{name}` passes the limit of {MAX_CODE:,} characters of code.")
    return written, joined(_at(notebook, "metadata", "kernelspec", "name"))


def _cell(cell: dict[str, Any]) -> Written:
    source = joined(cell.get("source", cell.get("input")))  # format 3 says "input"
    source = source.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    return Written(
        kind=cell["cell_type"] if cell.get("cell_type") in ("code", "raw") else "markdown",
        source=_BLANK_TOP.sub("", source),  # IPython drops these lines before it numbers the rest
        grade_id=joined(_at(cell, "metadata", "nbgrader", "grade_id")),
        id=joined(cell.get("id") or _at(cell, "metadata", "id")),  # Colab uses the second
        is_answer=_at(cell, "metadata", "nbgrader", "solution"),
        points=_at(cell, "metadata", "nbgrader", "points"),
        schema=_at(cell, "metadata", "nbgrader", "schema_version"),
        outputs=cell.get("outputs"),
        attachments=cell.get("attachments"),
        executed=cell.get("execution_count") is not None,
        whole=cell,
    )


def _at(value: Any, *path: str | int) -> Any:
    try:
        for key in path:
            value = value[key]
    except (TypeError, LookupError):
        return None
    return value
