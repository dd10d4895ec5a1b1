"""Keeps inline hidden tests and mark schemes out of what students read."""

import functools
from collections.abc import Callable

import nbformat
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme

from autograder.course import cells
from autograder.course.cells import Cell
from autograder.course.layout import Course

SHORTEST_SECRET = 8  # characters; a shorter line, such as `try:`, tells nothing


class Censor:
    def __init__(self, course: Course) -> None:
        self._clearers = [s(config=course.config) for s in (ClearHiddenTests, ClearMarkScheme)]
        self._visible = functools.cache(self._clear)

    def _clear(self, source: str) -> str:
        roles = {"nbgrader": {"grade": True, "task": True}}
        cell = nbformat.from_dict({"source": source, "metadata": roles})
        for clearer in self._clearers:
            clearer.preprocess_cell(cell, {}, 0)
        return str(cell.source)

    def hide(self, shown: list[Cell]) -> Callable[[str], str]:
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


def _lines(source: str) -> set[str]:
    return {line.strip() for line in source.splitlines()}
