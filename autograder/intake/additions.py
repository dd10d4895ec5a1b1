"""Tells what a student added to a locked cell from what they changed in it."""

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum
from rapidfuzz import fuzz

from autograder.course import cells
from autograder.course.cells import Cell
from autograder.course.names import meaning, names, parts
from autograder.intake.parse import joined

_EDITED = 80  # the percentage of likeness from which a statement is one of the course's, reworded


def is_as_released(cell: Cell) -> bool:
    """Goes by the checksum in the student's copy: the instructor may have changed theirs since."""
    try:
        grading = cell["metadata"]["nbgrader"]
        metadata = NotebookNode(nbgrader=grading)
        node = NotebookNode(cell | {"source": joined(cell["source"]), "metadata": metadata})
        return bool(grading["checksum"] == compute_checksum(node))
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return False


def of_text(written: str, cell: Cell) -> str:
    known = set(map(str.strip, cell["source"].splitlines()))
    return "\n".join(line for line in written.splitlines() if line.strip() not in known).strip()


def of_code(written: str, cell: Cell, owed: frozenset[str]) -> tuple[str, str]:
    """Returns the added statements that are to run above the instructor's cell, and below it.

    ``owed`` are the names that blank answers were to define.
    """
    given = {meaning(part): part for part in parts(cell["source"])}
    theirs = parts(written)
    gone = [given[text] for text in given.keys() - set(map(meaning, theirs))]
    ours = [i for i, part in enumerate(theirs) if meaning(part) in given or _is_edit(part, gone)]
    taken, is_test = names(cell["source"]).binds, cells.is_test(cell)
    # In a test, a new name could be one that the test reads, such as the expected value.
    reserved = names(cell["source"]).needs - owed if is_test else frozenset()
    above, below = [], []
    for i, part in enumerate(theirs):
        binds = names(part).binds
        if i in ours:
            # An edited line gives way to the instructor's, but may bring a further name with it.
            if meaning(part) not in given and binds - taken and not binds & reserved:
                above.append(part)
        elif names(part).written & reserved:
            continue
        elif i < min(ours, default=len(theirs) * is_test) or (is_test and binds and i < max(ours)):
            above.append(part)
        else:
            below.append(part)
    return "\n".join(above), "\n".join(below)


def _is_edit(part: str, gone: list[str]) -> bool:
    """Returns whether the statement stands in the place of one of the course's that is gone."""
    binds = names(part).binds
    if binds:
        return any(binds & names(old).binds for old in gone)
    return any(fuzz.ratio(part, old) >= _EDITED for old in gone)


def given_in(stub: str, answers: list[str]) -> str:
    """Returns what still has to run of a stub whose answer stands elsewhere."""
    written = frozenset[str]().union(*(names(answer).written for answer in answers))
    repeated = {meaning(part) for answer in answers for part in parts(answer)}

    def is_given(part: str) -> bool:
        is_replaced = names(part).binds & written or meaning(part) in repeated
        return not is_replaced and not part.startswith("raise ")

    return "\n".join(filter(is_given, parts(stub)))
