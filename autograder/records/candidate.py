"""One student's way through a run: from the submitted folder to results and graded files."""

import re
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime

from nbgrader.utils import parse_utc

from autograder.causes import Cause, Doubt
from autograder.course.assignment import Assignment, Sheet
from autograder.course.cells import Notebook
from autograder.course.files import Files, overlay, read_tree
from autograder.course.layout import EXCHANGE_FILES
from autograder.grading import assemble
from autograder.grading.job import Outcome
from autograder.grading.plan import own_files
from autograder.grading.pool import Pool
from autograder.grading.result import Result
from autograder.intake import Unreadable, submission
from autograder.intake.folder import read_folder
from autograder.records import basis as bases
from autograder.records import graded
from autograder.records.custom import Custom
from autograder.records.inputs import Inputs
from autograder.records.ledger import Basis, Entry

_OFFSET = re.compile(r" ([+-]\d\d:?\d\d)$")  # after a space, nbgrader reads +0100 as 100 seconds


@dataclass
class Candidate:
    """``earlier`` has the entries whose results may be reused."""

    assignment: Assignment
    sheets: list[Sheet]
    student: str
    basis: Basis
    earlier: Mapping[str, Entry]
    custom: Custom
    inputs: Inputs

    def __post_init__(self) -> None:
        self.path = self.assignment.course.path("autograded", self.assignment.name, self.student)
        self.timestamp: datetime | None = None
        self.exchange: Files = {}
        self.work = submission.Submission({}, {})
        self.reused: dict[str, Result] = {}
        self.as_before = False  # nothing need run, and the graded files stand

    def start(self, pool: Pool, experiments: bool) -> Future[Outcome]:
        try:
            self._read()
        except Unreadable as cause:
            return settled(Outcome(problem=Doubt(Cause.INTAKE, str(cause))))
        except Exception:
            return settled(Outcome.of_bug())
        changed = self._changed_exercises()
        self.as_before = changed == frozenset()
        if self.as_before:
            return settled(Outcome())
        return pool.submit(self.work, experiments and changed is None, changed, self.student)

    def _read(self) -> None:
        folder = read_folder(self.assignment.course, self.assignment.name, self.student)
        self.basis = replace(self.basis, handed_in=folder.digest)
        self.exchange = {
            name: folder.files[name] for name in EXCHANGE_FILES if name in folder.files
        }
        if text := self.exchange.get("timestamp.txt", b"").decode("utf-8-sig", "replace").strip():
            try:
                self.timestamp = parse_utc(_OFFSET.sub(r"\1", text))
            except (ValueError, OverflowError):
                raise Unreadable(f"`timestamp.txt` does not hold a time: `{text[:40]}`.") from None
        work = submission.read(self.assignment, folder)
        notebooks = {}
        for name in (sheet.name for sheet in self.sheets if sheet.name in work.notebooks):
            rebuilt = work.notebooks[name]
            notebook = self.custom.run(self.custom.before, rebuilt.notebook, name, self.student)
            notebooks[name] = replace(rebuilt, notebook=notebook)
        self.work = replace(work, notebooks=notebooks)

    def _changed_exercises(self) -> frozenset[str] | None:
        """The exercises whose hidden tests must run again, or None if everything must."""
        changed: set[str] = set()
        reused = {}
        for name in self.work.notebooks:
            entry = self.earlier.get(name)
            if not (entry and entry.record and bases.is_reusable(entry, self.basis, self.inputs)):
                return None
            old = entry.record.basis.tests
            if old.keys() != self.basis.tests.keys() or not (self.path / f"{name}.ipynb").exists():
                return None
            changed |= {
                exercise for exercise, key in self.basis.tests.items() if old[exercise] != key
            }
            reused[name] = entry.record.result
        self.reused = reused
        return frozenset(changed) if reused else None

    def final_basis(self, outcome: Outcome) -> Basis:
        """Returns what the results rest on, with the files read now or for a result that stays."""
        kept = (entry.record for name, entry in self.earlier.items() if name in self.reused)
        earlier = {path for record in kept if record for path in record.basis.read}
        return replace(self.basis, read=self.inputs.digests({*earlier, *outcome.read}))

    def results(self, outcome: Outcome, control: Outcome) -> dict[str, Result]:
        results = {}
        files = {name: data for name, data in self.work.files.items() if name not in EXCHANGE_FILES}
        for sheet in self.sheets:
            name = sheet.name
            if outcome.problem:
                results[name] = Result(problem=outcome.problem.reason, cause=outcome.problem.cause)
            elif name not in self.work.notebooks:
                results[name] = assemble.not_handed_in(sheet)
            elif self.as_before:
                results[name] = self.reused[name]
            else:
                rebuilt, run = self.work.notebooks[name], outcome.runs[name]
                results[name] = assemble.result(
                    rebuilt, files, run, control.runs.get(name), self.reused.get(name)
                )
        return results

    def files(self, outcome: Outcome, results: dict[str, Result]) -> Files:
        """The whole of the folder under ``autograded/``."""
        if self.reused:  # not all cells ran this time
            files = read_tree(self.path)
        else:
            files = overlay(self.assignment.files, own_files(self.assignment, self.work))
            files = overlay(files, outcome.files)
        notebooks = {}
        for sheet in self.assignment.sheets:
            path = self.path / sheet.file
            if sheet.name in results:
                notebook = self._notebook(sheet, outcome)
                notebooks[path.name] = graded.annotated(notebook, results[sheet.name])
            elif path.exists():
                notebooks[path.name] = path.read_bytes()
        return overlay(files, notebooks | self.exchange)

    def _notebook(self, sheet: Sheet, outcome: Outcome) -> Notebook:
        name = sheet.name
        if name not in self.work.notebooks:
            return sheet.master  # formgrader needs cells to hang marks on
        if outcome.problem:
            return self.work.notebooks[name].notebook
        if name in self.reused:
            return graded.read(self.path / sheet.file)
        notebook = assemble.executed(self.work.notebooks[name], outcome.runs[name])
        return self.custom.run(self.custom.after, notebook, name, self.student)


def settled(outcome: Outcome) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    future.set_result(outcome)
    return future
