"""Finds the file and line of a slip in what the instructor wrote."""

import json
import re
import traceback
from pathlib import Path

from autograder.course.cells import Cell


def of_pattern(path: Path, pattern: str, below: int = 0) -> str:
    """``FILE:LINE`` of the first match, or of its last group. Empty if there is none."""
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    if not (match := re.search(pattern, text, re.MULTILINE)):
        return ""
    line = text.count("\n", 0, match.start(match.lastindex or 0)) + 1
    return f"{path}:{line + below}"


def of_cell(notebook: Path, cell: Cell) -> str:
    """The line in the notebook's JSON of its grade id, or else its longest line, or else its id."""
    name = cell["metadata"].get("nbgrader", {}).get("grade_id")
    longest = json.dumps(max(cell["source"].split("\n"), key=len), ensure_ascii=False)[:-1]
    marks = [f'"grade_id": "{name}"', longest, f'"id": "{cell.get("id")}"']
    found = (of_pattern(notebook, re.escape(mark)) for mark in marks if len(mark) > 1)
    return next(filter(None, found), str(notebook))


def with_place(error: BaseException, root: Path) -> str:
    """The error, after the last line of the course's own code that it passed through."""
    frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
        message = error.msg
    own = [
        f"{path.relative_to(root)}:{line}: "
        for file, line in frames
        if (path := Path(file)).is_relative_to(root) and "site-packages" not in path.parts
    ]
    return f"{own[-1] if own else ''}{type(error).__name__}: {message}"
