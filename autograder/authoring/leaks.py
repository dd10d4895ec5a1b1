"""Looks through what students get for answers, hidden tests and rubrics."""

import ast
import json
import re
from collections.abc import Iterator

from autograder.course import cells, questions
from autograder.course.assignment import Assignment
from autograder.course.files import Files, read_tree
from autograder.course.names import statements

SHORTEST = 12  # characters of a line, less its spaces, from which it tells something
LEAKED = 0.6  # the share of a secret that may not be found
_MARKER = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")


def _lines(text: str) -> set[str]:
    kept = (x for x in text.splitlines() if not re.match(r"\s*(import|from|###|===|@)", x))
    return {line for line in ("".join(x.split()) for x in kept) if len(line) >= SHORTEST}


def _text(name: str, data: bytes) -> str:
    """A notebook's sources and outputs, or any other file's text."""
    text = data.decode(errors="replace")
    if not name.endswith(".ipynb"):
        return text

    def strings(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            for part in value.values() if isinstance(value, dict) else value:
                yield from strings(part)

    return "\n".join(strings(json.loads(text)))


def _secrets(assignment: Assignment) -> Iterator[tuple[str, set[str]]]:
    for sheet in assignment.sheets:
        for whole, shown in zip(sheet.solution["cells"], sheet.release["cells"], strict=True):
            parts = (
                whole["source"].split(questions.HEADING)
                if cells.is_manual(whole)
                else [whole["source"]]
            )
            for part in parts:
                yield (
                    f"what `{cells.grade_id(whole)}` hides",
                    _lines(part) - _lines(shown["source"]),
                )
    given = {cells.grade_id(cell) for cell in assignment.all_cells("release")}
    for name, data in assignment.course.test_files(assignment.name).items():
        text = data.decode(errors="replace")
        if name.startswith("tests/") and name.endswith(".py"):
            yield name, _lines(text)
        for node in statements(text) if name.startswith("lib/reference/") else ():
            if isinstance(node, ast.FunctionDef) and f"{node.name}-given" not in given:
                body = node.body[ast.get_docstring(node) is not None :]
                code = "\n".join(ast.get_source_segment(text, part) or "" for part in body)
                if len(_lines(code)) > 1:  # one line of another assignment's may be a coincidence
                    yield f"the body of `{node.name}`", _lines(code)


def find(assignment: Assignment) -> list[str]:
    """Both the release as it would be made now, and the folder as it is."""
    course = assignment.course
    notebooks = {s.file: json.dumps(s.release).encode() for s in assignment.sheets}
    versions: list[Files] = [assignment.release_files | notebooks]
    versions.append(read_tree(course.path("release", assignment.name)))
    texts = {(name, _text(name, data)) for files in versions for name, data in files.items()}
    secrets, leaks = [pair for pair in _secrets(assignment) if pair[1]], set()
    for name, text in texts:
        if name.startswith("lib/reference"):
            leaks.add(f"the release holds {name}.")
        if marker := _MARKER.search(text):
            leaks.add(f"the release's {name} holds `{marker[0]}`.")
        squeezed = "".join(text.split())
        for what, lines in secrets:
            if sum(len(x) for x in lines if x in squeezed) > LEAKED * sum(map(len, lines)):
                leaks.add(f"the release's {name} holds {what}.")
    return sorted(leaks)
