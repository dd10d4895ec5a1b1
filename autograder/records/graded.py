"""A notebook under ``autograded/``, which formgrader and the feedback read."""

from pathlib import Path

import msgspec

from autograder.course import cells
from autograder.course.cells import Notebook
from autograder.grading import wording
from autograder.grading.result import Result
from autograder.intake.markup import inline

NOTES_ID = "numgrade-notes"
VERDICT = {"numgrade": "verdict"}


def read(path: Path) -> Notebook:
    notebook: Notebook = msgspec.json.decode(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def annotated(notebook: Notebook, result: Result) -> bytes:
    """With the notes on top and each verdict under its test, in place of any earlier ones."""
    shown = []
    if notes := [*filter(None, [result.problem]), *result.remarks]:
        items = "".join(f"<li>{inline(note)}</li>" for note in notes)
        title = "This submission needs review" if result.problem else "Notes from the autograder"
        text = f"<div><b>{title}</b><ul>{items}</ul></div>"
        shown.append(cells.new_cell("markdown", text) | {"id": NOTES_ID})
    for i, cell in enumerate(notebook["cells"]):
        mark, said = result.marks.get(cells.grade_id(cell)), ""
        if mark and (mark.hidden or mark.fault):
            said = wording.as_text(cells.grade_id(cell), mark)
        elif cells.extra(cell).get("saved") and cells.is_experiment(cell):
            said = "These figures are as submitted; the experiment was not run again."
        if said:
            earlier = [o for o in cell["outputs"] if o.get("metadata") != VERDICT]
            verdict = {
                "output_type": "display_data",
                "data": {"text/plain": said},
                "metadata": VERDICT,
            }
            cell = cell | {"outputs": [*earlier, verdict]}
        if cell.get("id") != NOTES_ID:
            shown.append(cell | {"id": f"cell-{i}"} if "id" not in cell else cell)
    data = msgspec.json.encode(notebook | {"cells": shown, "nbformat_minor": 5})
    return msgspec.json.format(data, indent=1) + b"\n"
