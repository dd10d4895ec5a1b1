"""The roles of notebook cells. Cells are plain dictionaries, as in the file."""

from typing import Any

Cell = dict[str, Any]
Notebook = dict[str, Any]
ANSWER_SUFFIX = "-answer"
DIRECTIONS = "directions"  # the tag of cells on running and handing in, which feedback leaves out
_ROLES = ("solution", "locked", "grade", "task")


def _grading(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def grade_id(cell: Cell) -> str:
    grading = _grading(cell)
    return grading.get("grade_id", "") if any(map(grading.get, _ROLES)) else ""


def points(cell: Cell) -> float:
    return float(_grading(cell).get("points", 0))


def is_code(cell: Cell) -> bool:
    return bool(cell["cell_type"] == "code")


def is_answer(cell: Cell) -> bool:
    return bool(_grading(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    return bool(_grading(cell).get("grade")) and is_code(cell) and not is_answer(cell)


def is_task(cell: Cell) -> bool:
    return bool(_grading(cell).get("task"))


def is_manual(cell: Cell) -> bool:
    """Its points come from a marker."""
    return is_task(cell) or (bool(_grading(cell).get("grade")) and not is_test(cell))


def gives_points(cell: Cell) -> bool:
    return is_test(cell) or is_manual(cell)


def is_locked(cell: Cell) -> bool:
    return not is_answer(cell) and any(map(_grading(cell).get, ("locked", "grade", "task")))


def has_tag(cell: Cell, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", ())


def is_experiment(cell: Cell) -> bool:
    tagged = has_tag(cell, "experiment")
    return tagged and is_code(cell) and not is_answer(cell) and not is_test(cell)


def is_unlocked_code(cell: Cell) -> bool:
    return is_code(cell) and not grade_id(cell) and not is_experiment(cell)


def extra(cell: Cell) -> dict[str, Any]:
    """numgrade's own metadata."""
    return cell["metadata"].get("numgrade", {})


def is_students(cell: Cell) -> bool:
    """In a rebuilt notebook: the student wrote it."""
    return is_answer(cell) or "origin" in extra(cell)


def label(cell: Cell) -> str:
    """The name by which a message calls a cell."""
    return grade_id(cell).removesuffix(ANSWER_SUFFIX)


def new_cell(kind: str, source: str, **metadata: Any) -> Cell:
    cell = {"cell_type": kind, "metadata": metadata, "source": source}
    return cell | {"outputs": [], "execution_count": None} if kind == "code" else cell


def squeezed(source: str) -> str:
    """For telling whether two cells say the same."""
    return " ".join(source.split())
