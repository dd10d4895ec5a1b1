"""What the marker is shown of one student's work."""

from pathlib import Path
from typing import Any

from autograder.course import cells
from autograder.course.assignment import Assignment
from autograder.course.layout import EXCHANGE_FILES
from autograder.course.questions import Question, surroundings
from autograder.intake import outputs
from autograder.records import graded
from autograder.reporting.rendering import cell_view, language_of


def attachments(assignment: Assignment, student: str) -> list[Path]:
    """The student's own files, documents first."""
    folder = assignment.course.path("autograded", assignment.name, student)
    ours = {*assignment.files, *EXCHANGE_FILES, *(s.file for s in assignment.sheets)}
    files = (p for p in folder.rglob("*") if p.is_file() and str(p.relative_to(folder)) not in ours)
    return sorted(files, key=lambda path: (path.suffix.lower() != ".pdf", path))


def view(assignment: Assignment, question: Question, student: str, whole: bool) -> dict[str, Any]:
    """The figures are those just before the question or, if ``whole``, all."""
    folder = assignment.course.path("autograded", assignment.name, student)
    notebook = graded.read(folder / f"{question.notebook}.ipynb")
    everything, language = notebook["cells"], language_of(notebook)
    i = [cells.grade_id(cell) for cell in everything].index(question.name)
    near = surroundings(everything, i)
    own = [k for k in near if cells.is_students(everything[k])]
    others = (
        everything[k]
        for k in (range(len(everything)) if whole else range(near.start, i))
        if k not in own
    )
    figures = [cell for cell in others if outputs.has_figure(cell.get("outputs", []))]
    return {
        "written": [cell_view(everything[k], folder, language) for k in own],
        "figures": [cell_view(cell | {"source": ""}, folder, language) for cell in figures],
        "whole": whole,
        "files": [str(path.relative_to(folder)) for path in attachments(assignment, student)],
    }
