"""Notebooks that the sandbox does not run: another language's kernel, or ``--no-execute``."""

import tempfile
from pathlib import Path

import nbformat
from nbgrader.preprocessors import Execute

from autograder.causes import Cause, Doubt
from autograder.course import cells
from autograder.course.assignment import Assignment
from autograder.course.cells import Notebook
from autograder.course.files import overlay, write_tree
from autograder.grading import classic
from autograder.grading.job import Job, Outcome, Run
from autograder.grading.result import Mark
from autograder.intake import outputs
from autograder.intake.submission import Submission


def grade(assignment: Assignment, submission: Submission, job: Job) -> Outcome:
    notebooks = {name: rebuilt.notebook for name, rebuilt in submission.notebooks.items()}
    if not assignment.course.execute.enabled:
        return Outcome({name: _score(notebook, saved=True) for name, notebook in notebooks.items()})
    runs = {}
    with tempfile.TemporaryDirectory(prefix="numgrade-") as folder:
        write_tree(Path(folder), overlay(assignment.release_files, job.files))
        for name, notebook in notebooks.items():
            execute = Execute(config=assignment.course.config)
            try:
                ran, _ = execute(nbformat.from_dict(notebook), {"metadata": {"path": folder}})
            except Exception as error:
                reason = f"The kernel failed: {type(error).__name__}: {error}"
                return Outcome(problem=Doubt(Cause.MACHINE, reason))
            runs[name] = _score(ran, saved=False)
    return Outcome(runs)


def _score(notebook: Notebook, saved: bool) -> Run:
    code = {i: cell for i, cell in enumerate(notebook["cells"]) if cells.is_code(cell)}
    shown = {i: outputs.clean(cell["outputs"]) for i, cell in code.items()}
    marks = {}
    for i, cell in code.items():
        if cells.is_test(cell):
            name, points = cells.grade_id(cell), cells.points(cell)
            error = next((o for o in shown[i] if o["output_type"] == "error"), None)
            failure = error and {"kind": "failed", "message": error["traceback"][0]}
            # Some kernels report a failure on stderr and nowhere else.
            if not failure and any(output.get("name") == "stderr" for output in shown[i]):
                failure = {"kind": "failed", "message": "The test wrote to stderr."}
            marks[name] = classic.mark(name, points, shown[i], failure)
            if saved and not cells.extra(cell).get("saved"):
                fault = "the student never ran this test cell."
                marks[name] = Mark(points, None, fault=fault, cause=Cause.INTAKE)
    return Run(shown, {}, marks)
