"""Grades a class: finds whose results are outdated, grades them, and records each as it ends."""

import contextlib
import fnmatch
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace

from autograder.course import CourseError, log
from autograder.course.assignment import Assignment
from autograder.course.files import replace_folder
from autograder.grading import control
from autograder.grading.job import Outcome
from autograder.grading.plan import as_submission
from autograder.grading.pool import Pool
from autograder.grading.result import Result
from autograder.intake import Unreadable
from autograder.intake.folder import read_folder
from autograder.records import basis as bases
from autograder.records import database, lateness, ledger
from autograder.records.candidate import Candidate, settled
from autograder.records.custom import Custom
from autograder.records.inputs import Inputs
from autograder.records.structure import register
from autograder.records.writer import Writer


@dataclass(frozen=True)
class Options:
    students: str = "*"
    notebooks: str = "*"
    force: bool = False  # reuse nothing
    retry_time_outs: bool = False
    dry_run: bool = False
    create_students: bool = True


@dataclass(frozen=True)
class Move:
    """An automatic score that differs from the gradebook's. ``manual`` overrides both."""

    student: str
    exercise: str
    before: float | None
    after: float | None
    manual: float | None


@dataclass
class Report:
    """``students`` are all who were considered, and ``graded`` those who were not up to date."""

    students: list[str]
    graded: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    faulty: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class ClassRun:
    def __init__(self, assignment: Assignment, options: Options) -> None:
        self.assignment, self.options, self.course = assignment, options, assignment.course
        self.sheets = [
            s for s in assignment.sheets if fnmatch.fnmatchcase(s.name, options.notebooks)
        ]
        if not self.sheets:
            raise CourseError(f"{assignment.name} has no notebook called {options.notebooks}.")
        self.report = Report(self.course.students("submitted", assignment.name, options.students))
        self.basis = bases.of_assignment(assignment)
        self.custom = Custom(assignment)
        self.inputs = Inputs(self.course, assignment.name)

    def run(
        self, progress: Callable[[int, int], None], meanwhile: Callable[[], None] = lambda: None
    ) -> Report:
        """``progress`` is told how many are done, and of how many.

        ``meanwhile`` is called once, while the grading processes load.
        """
        try:
            with contextlib.ExitStack() as held:
                if not self.options.dry_run:
                    held.enter_context(database.one_run_at_a_time(self.course.root))
                todo = self._outdated()
                pool = held.enter_context(Pool(self.assignment)) if todo else None
                meanwhile()
                if pool:
                    self._grade(pool, todo, held, progress)
        except OSError as error:
            again = "What was recorded is kept; run the command again to finish."
            raise CourseError(f"A fault of the machine stopped grading: {error}. {again}") from None
        return self.report

    def _outdated(self) -> list[str]:
        with database.connect(self.course, write=False) as engine:
            self.entries = ledger.entries(engine, self.assignment.name)
            if self.options.dry_run and self.entries:
                register(engine, self.assignment, dry_run=True)
            if not self.options.create_students:
                self.report.unknown = sorted({*self.report.students} - {*ledger.students(engine)})
        todo = (student for student in self.report.students if student not in self.report.unknown)
        return [student for student in todo if self.options.force or not self._is_current(student)]

    def _is_current(self, student: str) -> bool:
        if not (entries := self.entries.get(student)):
            return False
        try:
            handed_in = read_folder(self.course, self.assignment.name, student).digest
        except Unreadable:
            return False
        basis = replace(self.basis, handed_in=handed_in)
        folder = self.course.path("autograded", self.assignment.name, student)
        return all(
            bases.is_current(
                entries.get(sheet.name), basis, self.inputs, self.options.retry_time_outs
            )
            and (folder / sheet.file).exists()
            for sheet in self.sheets
        )

    def _grade(
        self,
        pool: Pool,
        todo: list[str],
        held: contextlib.ExitStack,
        progress: Callable[[int, int], None],
    ) -> None:
        progress(0, len(todo))
        writer = None
        if not self.options.dry_run:  # while the pool's processes load
            engine = held.enter_context(database.connect(self.course, write=True))
            register(engine, self.assignment)
            writer = Writer(engine, self.assignment)
        self.basis = replace(self.basis, tests=pool.contents.keys)
        solutions = settled(Outcome())
        if self.course.execute.enabled:
            solutions = pool.submit(as_submission(self.assignment), experiments=False)
        for candidate, outcome in self._outcomes(pool, todo):
            model = solutions.result()
            if not self.report.graded:
                self.report.warnings = control.inspect(self.assignment, model)
            results = candidate.results(outcome, model)
            if writer:
                self._record(writer, candidate, outcome, results)
            self._note(candidate.student, results)
            progress(len(self.report.graded), len(todo))
        if writer:
            lateness.store(self.course, writer.engine)

    def _outcomes(self, pool: Pool, todo: list[str]) -> Iterator[tuple[Candidate, Outcome]]:
        """As they end. Few are read ahead, so memory does not grow with the class."""
        running: dict[Future[Outcome], Candidate] = {}
        waiting = todo[::-1]
        while waiting or running:
            while waiting and len(running) < 2 * pool.size:
                student = waiting.pop()
                self._hook("pre", student)
                earlier = {} if self.options.force else self.entries.get(student, {})
                candidate = Candidate(
                    self.assignment,
                    self.sheets,
                    student,
                    self.basis,
                    earlier,
                    self.custom,
                    self.inputs,
                )
                running[candidate.start(pool, experiments=not self.options.dry_run)] = candidate
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

    def _record(
        self, writer: Writer, candidate: Candidate, outcome: Outcome, results: dict[str, Result]
    ) -> None:
        """Files first: if the run dies between the two, the gradebook says that they are due."""
        mode = int(str(self.course.autograde.permissions), 8)
        if not candidate.as_before:
            files = candidate.files(outcome, results)
            replace_folder(candidate.path, files, mode, self.course.folders.groupshared)
        writer.write(
            candidate.student, candidate.timestamp, results, candidate.final_basis(outcome)
        )
        self._hook("post", candidate.student)

    def _hook(self, when: str, student: str) -> None:
        hook = getattr(self.course.autograde, f"{when}_convert_hook")
        if hook and not self.options.dry_run:
            folder = self.course.path("submitted", self.assignment.name, student)
            notebooks = sorted(map(str, folder.glob("*.ipynb")))
            try:
                hook(assignment=self.assignment.name, student=student, notebooks=notebooks)
            except Exception:
                log.exception("The %s_convert_hook failed for %s.", when, student)

    def _note(self, student: str, results: dict[str, Result]) -> None:
        self.report.graded.append(student)
        if student not in self.entries:
            self.report.new.append(student)
        if any(result.has_fault for result in results.values()):
            self.report.faulty.append(student)
        for notebook, entry in self.entries.get(student, {}).items():
            if (result := results.get(notebook)) is None:
                continue
            for name in {**result.marks, **entry.scores}:
                old, mark = entry.scores.get(name), result.marks.get(name)
                before, after = old.auto if old else None, mark.score if mark else None
                if before != after:
                    exercise = f"{notebook}/{name}" if len(self.assignment.sheets) > 1 else name
                    manual = old.manual if old else None
                    self.report.moves.append(Move(student, exercise, before, after, manual))
