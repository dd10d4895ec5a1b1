"""The blocks of an assignment's text, to the source notebook that nbgrader reads."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

import nbformat

from autograder.authoring.extract import locate
from autograder.authoring.text import Block, read
from autograder.course import CourseError, cells, places, questions
from autograder.course.cells import Cell, Notebook
from autograder.course.files import digest
from autograder.course.layout import Course
from autograder.course.names import live_after, names, statements

MARKERS = ("### BEGIN SOLUTION", "### END SOLUTION")
_TOP_LEVEL_ONLY = re.compile(r"\A%%|import +\*|\bawait\b")
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
FIRST = """*This notebook needs the folder `lib` beside it. On Colab, upload `{name}.zip`
under Files, then run `!unzip -o {name}.zip` in a new cell.*"""
LAST = """from lib.public.summary import summary as _summary

_summary(
    "{notebook}",
    checked=[{checked}],
    written=[{written}],
)"""


def notebook_name(assignment: str) -> str:
    return re.sub(r"^\d+-", "", assignment) + ".ipynb"


def source_notebook(course: Course, name: str) -> Notebook:
    blocks = read(course.text(name))
    if (course.root / "lib" / "public" / "summary.py").exists():
        blocks = _framed(name, blocks)
    provided = {block.name for block in blocks if block.kind == "code" and block.role}
    for block in blocks:
        if block.kind == "code" and not block.role and not block.tags:
            provided |= names(block.source).binds
    built: list[tuple[str, Cell]] = []
    for block in blocks:
        try:
            built += ((block.place, cell) for cell in _expand(course, name, block, provided))
        except CourseError as error:
            raise CourseError(f"{block.place}: {error}") from None
    _scope_checks([cell for _, cell in built])
    _name_cells(built)
    _check_experiments(built)
    notebook = {"cells": [cell for _, cell in built], "nbformat": 4, "nbformat_minor": 5}
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return nbformat.from_dict(notebook | {"metadata": metadata})


def _framed(name: str, blocks: list[Block]) -> list[Block]:
    """With a first cell on what to upload, and a last that sums up."""

    def listed(role: str) -> str:
        line = ", ".join(f'"{block.name}"' for block in blocks if block.role == role)
        return "\n             ".join(textwrap.wrap(line, 76, break_on_hyphens=False))

    last = LAST.format(
        notebook=notebook_name(name), checked=listed("exercise"), written=listed("answer")
    )
    framed = [Block(name, "markdown", FIRST.format(name=name), tags=(cells.DIRECTIONS,)), *blocks]
    if any(block.role in ("exercise", "answer") for block in blocks):
        framed.append(Block(name, "code", last, tags=(cells.DIRECTIONS,)))
    return framed


def _graded(kind: str, source: str, name: str, *roles: str, **more: Any) -> Cell:
    flags = {role: role in roles for role in ("grade", "solution", "locked", "task")}
    return cells.new_cell(
        kind, source, nbgrader={"schema_version": 3, "grade_id": name, **flags, **more}
    )


def _expand(course: Course, assignment: str, block: Block, provided: set[str]) -> Iterator[Cell]:
    name, source, points = block.name, block.source, block.points
    match block.role:
        case "exercise":
            answer = locate(course.root, block.target).cell(name, provided, markers=MARKERS)
            _check_forbidden(block, answer.partition(MARKERS[0])[0])
            yield _graded("code", answer, name + cells.ANSWER_SUFFIX, "solution")
            test = _graded("code", source, name, "grade", "locked", points=points)
            forbid = {"forbid": list(block.forbid)} if block.forbid else {}
            test["metadata"]["numgrade"] = {"hidden": True} | forbid
            yield test
        case "given":
            _refuse_if_still_graded(course, assignment, block.target)
            function = locate(course.root, block.target).cell(name, provided)
            yield _graded("code", function, f"{name}-given", "locked")
        case "answer":
            yield _graded("markdown", source, name, "grade", "solution", points=points)
        case "task":
            prompt, heading, rubric = source.partition(questions.HEADING)
            scheme = f"=== BEGIN MARK SCHEME ===\n\n{heading}{rubric}\n\n=== END MARK SCHEME ==="
            yield _graded("markdown", prompt + scheme, name, "task", "locked", points=points)
        case _:
            cell = cells.new_cell(block.kind, source)
            if block.kind == "code":
                cell = _graded("code", source, "", "locked")
            cell["metadata"] |= {"tags": list(block.tags)} if block.tags else {}
            yield cell


def _scope_checks(built: list[Cell]) -> None:
    """Puts each visible check in a function, so that its names never replace a student's.

    Those that a later cell of the lesson takes from it stay global.
    """
    live = live_after([cell["source"] if cells.is_code(cell) else "" for cell in built])
    for cell, needed in zip(built, live, strict=True):
        source = cell["source"]
        if cells.is_test(cell) and statements(source) and not _TOP_LEVEL_ONLY.search(source):
            shared = sorted(names(source).binds & needed)
            head = [f"    global {', '.join(shared)}"] if shared else []
            cell["source"] = "\n".join(
                ["def _check():", *head, _indented(source), "\n", "_check()"]
            )


def _indented(source: str) -> str:
    """The lines inside a string in triple quotes stay as they are."""
    nodes = (node for statement in statements(source) for node in ast.walk(statement))
    texts = (node for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr))
    long = (t for t in texts if (ast.get_source_segment(source, t) or "").endswith(('"""', "'''")))
    inside = {k for text in long for k in range(text.lineno, text.end_lineno or 0)}
    lines = enumerate(source.split("\n"))
    return "\n".join(line if k in inside or not line else f"    {line}" for k, line in lines)


def _check_forbidden(block: Block, stub: str) -> None:
    for call in block.forbid:
        if call not in stub:
            raise CourseError(
                f"the docstring of `{block.name}` must say that `{call}` is forbidden."
            )
        if call not in block.source:
            raise CourseError(f"the visible check of `{block.name}` must forbid `{call}` too.")


def _refuse_if_still_graded(course: Course, assignment: str, dotted: str) -> None:
    for path in sorted(course.text(assignment).parent.glob("*.md")):
        place = places.of_pattern(path, rf"exercise\W+{re.escape(dotted)}\b")
        if place and path.stem >= assignment:
            raise CourseError(f"`{dotted}` cannot be given: {place} grades it.")


def _name_cells(built: list[tuple[str, Cell]]) -> None:
    """Ids follow from content, so a cell added to the text changes no other's."""
    seen: Counter[str] = Counter()
    for place, cell in built:
        name = cells.grade_id(cell)
        if name and seen[name]:
            raise CourseError(f"{place}: `{name}` is used twice.")
        key = name or digest(cell["source"])[:8]
        seen[key] += 1
        cell["id"] = re.sub(r"[^\w-]", "-", key, flags=re.ASCII)[:60] + (
            f"-{seen[key]}" if seen[key] > 1 else ""
        )
        if cells.is_locked(cell) and not name:
            cell["metadata"]["nbgrader"]["grade_id"] = f"cell-{cell['id']}"


def _check_experiments(built: list[tuple[str, Cell]]) -> None:
    """Grading may skip any experiment, so nothing may depend on one."""
    code = [(place, cell, names(cell["source"])) for place, cell in built if cells.is_code(cell)]
    for place, experiment, own in code:
        for other_place, other, theirs in code if cells.is_experiment(experiment) else ():
            if other is not experiment and (shared := own.binds & theirs.needs):
                raise CourseError(
                    f"{place}: this experiment binds `{min(shared)}`, which the cell at "
                    f"{other_place} needs. Move it to an untagged cell, or rename it."
                )
