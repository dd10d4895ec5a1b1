"""Lifts a function out of its module as a notebook cell, without importing anything."""

import ast
import builtins
import copy
import textwrap
from collections.abc import Collection
from pathlib import Path

from autograder.course import CourseError
from autograder.course.names import names

REFERENCE = "lib.reference"
_INDENT = " " * 4


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            text = path.read_text(encoding="utf-8")
            self.body = ast.parse(text, path).body
        except OSError as error:
            raise CourseError(f"{path} cannot be read: {error.strerror}.") from None
        except SyntaxError as error:
            raise CourseError(f"{path}:{error.lineno}: {error.msg}.") from None
        self.lines = text.splitlines()
        self.functions = {n.name: n for n in self.body if isinstance(n, ast.FunctionDef)}

    def cell(
        self,
        name: str,
        provided: Collection[str],
        rename: str = "",
        markers: tuple[str, str] | None = None,
    ) -> str:
        """The function, with the imports and helpers that it needs and the notebook lacks.

        They go inside its body, where ``markers`` keep them from students with the rest of it.
        """
        if (node := self.functions.get(name)) is None:
            raise CourseError(f"{self.path} has no function `{name}`.")
        first = node.body[0]
        documented = ast.get_docstring(node) is not None
        split = first.end_lineno if documented else self._end_of_signature(node)
        head = "\n".join(self.lines[node.lineno - 1 : split])
        head = head.replace(f"def {name}(", f"def {rename or name}(", 1)
        body = "\n".join(self.lines[split : node.end_lineno]).strip("\n")

        seen = {*provided, *vars(builtins), name}
        above = self._support(names(f"{head}\n{_INDENT}pass").needs, seen)
        inside = self._support(names(f"{head}\n{body}").needs, seen)
        parts = [*(textwrap.indent(part, _INDENT) for part in inside), body]
        if markers:
            parts = [_INDENT + markers[0], *parts, _INDENT + markers[1]]
        return "\n\n\n".join([*above, "\n".join([head, *parts])])

    def _end_of_signature(self, node: ast.FunctionDef) -> int:
        first = node.body[0]
        end = min(part.lineno for part in (first, *getattr(first, "decorator_list", ()))) - 1
        while self.lines[end - 1].lstrip().startswith("#"):
            end -= 1
        return end

    def _support(self, needs: Collection[str], seen: set[str]) -> list[str]:
        found = []
        for name in sorted(needs):
            if name in seen:
                continue
            seen.add(name)
            node = next((n for n in self.body if name in names(ast.unparse(n)).binds), None)
            if node is None:
                continue
            in_reference = "reference" in self.path.parts and not name.startswith("_")
            from_reference = isinstance(node, ast.ImportFrom) and (
                node.level or (node.module or "").startswith(REFERENCE)
            )
            if from_reference or (in_reference and isinstance(node, ast.FunctionDef)):
                raise CourseError(
                    f"{self.path}:{node.lineno}: `{name}` is needed, but the notebook neither "
                    "asks for it nor gives it."
                )
            if isinstance(node, ast.Import | ast.ImportFrom):
                own = [a for a in node.names if (a.asname or a.name.partition(".")[0]) == name]
                alone = copy.copy(node)
                alone.names = own
                found.append(ast.unparse(alone))
            else:
                start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                text = "\n".join(self.lines[start - 1 : node.end_lineno])
                found += [*self._support(names(text).needs, seen), text]
        return found


def locate(root: Path, dotted: str) -> Module:
    """``least_squares.solve_qr`` is in ``lib/reference/least_squares.py``."""
    return Module(root.joinpath(*f"{REFERENCE}.{dotted}".split(".")[:-1]).with_suffix(".py"))
