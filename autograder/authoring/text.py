"""Reads an assignment's MyST text into blocks, and refuses one whose options are amiss."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import nbformat
from jupytext import myst

from autograder.course import CourseError, places, questions

_FUNCTION = Annotated[str, msgspec.Meta(pattern=r"^\w+(\.\w+)+$")], "MODULE.FUNCTION"
_ID = Annotated[str, msgspec.Meta(pattern=r"^[a-zA-Z0-9_-]+$")], "letters, digits, - and _"
_OPTIONS: dict[str, tuple[Any, str]] = {
    "exercise": _FUNCTION,
    "given": _FUNCTION,
    "answer": _ID,
    "task": _ID,
    "points": (Annotated[float, msgspec.Meta(ge=0, le=1e9)], "a number from 0 up"),
    "forbid": (list[str], "a list, as in [lstsq, pinv]"),
    "tags": (list[str], "a list, as in [experiment]"),
}
_ROLES = {"exercise": "code", "given": "code", "answer": "markdown", "task": "markdown"}
# In plain Markdown these are the remains of a mistyped cell, and students would see them.
_STRAY = rf'^(:(exercise|given):|[+ ]*{{"(answer|task)"|{re.escape(questions.HEADING)})'


@dataclass(frozen=True)
class Block:
    """One cell of the text. ``target`` is what its ``role``, if it has one, names."""

    place: str
    kind: str
    source: str
    role: str = ""
    target: str = ""
    points: float = 0
    forbid: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.target.rpartition(".")[2]


def read(path: Path) -> list[Block]:
    try:
        notebook = myst.myst_to_notebook(path.read_text(encoding="utf-8-sig"), add_source_map=True)
    except (myst.MystMetadataParsingError, UnicodeDecodeError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise CourseError(f"{path}{f':{line[1]}' if line else ''}: {error}") from None
    except nbformat.ValidationError as error:
        place = places.of_pattern(path, r"\btags\W*:(?! *\[)") or path
        raise CourseError(f"{place}: {error.message}.") from None
    blocks = []
    for cell, line in zip(notebook.cells, notebook.metadata["source_map"], strict=True):
        try:
            blocks.append(_block(f"{path}:{line}", cell.cell_type, cell.source, cell.metadata))
        except CourseError as error:
            raise CourseError(f"{path}:{line}: {error}") from None
    for block in (block for block in blocks if block.kind == "markdown"):
        if not block.role and (stray := re.search(_STRAY, block.source, re.MULTILINE)):
            below = block.source.count("\n", 0, stray.start())
            place = places.of_pattern(path, re.escape(block.source), below) or block.place
            raise CourseError(
                f"{place}: students would see `{stray[0]}`. Is its cell's first line mistyped?"
            )
    return blocks


def _block(place: str, kind: str, source: str, options: dict[str, Any]) -> Block:
    roles = [role for role in _ROLES if role in options]
    role = roles[0] if roles else ""
    if role not in ("", "given"):
        options = options | {"points": options.get("points")}
    for option, value in options.items():
        _check_option(option, value)
    if len(roles) > 1:
        raise CourseError(f"a cell cannot have both `{roles[0]}` and `{roles[1]}`.")
    if role and _ROLES[role] != kind:
        raise CourseError(f"`{role}` belongs on a {_ROLES[role]} cell.")
    if role in ("", "given") and (unused := options.keys() & {"points", "forbid"}):
        raise CourseError(f"`{min(unused)}` has no exercise, answer or task to go to.")
    if role in ("answer", "task"):
        _check_rubric(source, options["points"])
    lists = (tuple(options.get(name, ())) for name in ("forbid", "tags"))
    return Block(place, kind, source, role, options.get(role, ""), options.get("points", 0), *lists)


def _check_option(option: str, value: Any) -> None:
    if option not in _OPTIONS:
        raise CourseError(f"unknown option `{option}`. There are: {', '.join(_OPTIONS)}.")
    kind, words = _OPTIONS[option]
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        found = "and is missing" if value is None else f"not {value!r}"
        raise CourseError(f"{option} must be {words}, {found}.") from None


def _check_rubric(source: str, points: float) -> None:
    total = math.fsum(questions.rubric(source).values())
    if not math.isclose(total, points):
        raise CourseError(
            f"the items under **Rubric**, each written `- (2) ...`, add up to {total:g} points, "
            f"not {points:g}."
        )
