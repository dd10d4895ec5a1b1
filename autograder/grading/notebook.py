"""Runs one notebook in the sandbox and marks each test cell. This is the trusted side."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog import Version
from autograder.grading import classic
from autograder.grading.diagnosis import diagnose
from autograder.grading.examiner import Examiner
from autograder.grading.job import Run, Step
from autograder.grading.result import Mark
from autograder.grading.second_chance import Chance, chances
from autograder.grading.suite import AFTER_TIME_OUT, Suite
from autograder.grading.verdict import explain
from autograder.intake import outputs
from autograder.sandbox.errors import Error
from autograder.sandbox.limits import MB
from autograder.sandbox.link import Cell, Link, Ran, Stopped
from autograder.sandbox.session import Session


class NotebookRun:
    def __init__(
        self, steps: Sequence[Step], session: Session, suite: Suite, mistakes: list[Version]
    ) -> None:
        self.steps = {step.index: step for step in steps}
        self.session, self.suite, self.mistakes = session, suite, mistakes
        self.limits = session.limits
        self.outputs: dict[int, list[dict[str, Any]]] = {}
        self.ran: dict[int, Ran] = {}
        self.marks: dict[str, Mark] = {}
        self.notes: list[str] = []
        self.slow: set[int] = set()  # the cells, and the tests by their cell, that ran out of time
        self._room = self.limits.output_mb * MB

    def run(self, only: frozenset[str] | None) -> Run:
        if only is not None:
            self._leave_out(self.suite.items.keys() - only)
        steps, failed = list(self.steps.values()), []
        for step in steps:
            ran = self._run_cell(step)
            if step.role == "test":
                self.marks[step.name] = mark = self._mark(step, ran, None)
                if mark.score is not None and any(c.kind != "passed" for c in mark.checks):
                    self.session.mark(step.index)
                    failed.append(step)
                if only and not failed and only <= self.marks.keys():
                    break  # the rest could only matter to a second chance
        for step in failed:
            for chance in chances(step, self.marks[step.name], steps, self.ran):
                self._try_at_end(step, chance)
        errors = {index: ran.errors for index, ran in self.ran.items() if ran.errors}
        return Run(self.outputs, errors, self.marks, tuple(dict.fromkeys(self.notes)))

    def _leave_out(self, exercises: set[str]) -> None:
        """Their visible checks run only if another cell may need what they bind."""
        for index, step in list(self.steps.items()):
            if step.role == "test" and step.name in exercises:
                if step.needed:
                    self.steps[index] = replace(step, role="given")
                else:
                    del self.steps[index]

    def _cell(self, step: Step) -> Cell:
        hurried = step.index in self.slow
        if step.role == "experiment":  # it gives no points, so it gets little patience
            hung = [self.steps[index] for index in self.slow]
            hurried = any(
                s.role == "experiment" or (s.name and s.name in step.source) for s in hung
            )
        seconds = self.limits.seconds * (AFTER_TIME_OUT if hurried else 1)
        return Cell(step.index, step.source, step.by_student, seconds)

    def _run_aside(self, step: Step, chance: Chance | None = None) -> Ran:
        """In a fork, so that it leaves no trace on the notebook."""
        try:
            link = self._fork(step, chance)
            ran = link.run(self._cell(step))
            link.end()
        except Stopped as stopped:
            return Ran(errors=(stopped.error,))
        return ran

    def _run_cell(self, step: Step) -> Ran:
        aside = step.role == "experiment"
        ran = self._run_aside(step) if aside else self.session.run(self._cell(step))
        shown = outputs.clean(ran.outputs)
        if (size := outputs.size(shown)) > self._room:
            notice = f"[left out at the output limit of {self.limits.output_mb} MB a notebook]"
            shown, size = [outputs.stream(notice)], 0
        self._room -= size
        for error in ran.errors:
            lines = [self._line(*frame) for frame in error.frames]
            shown.append(
                outputs.error(error.name, error.message, [*filter(None, lines), str(error)])
            )
            if error.name == "TimeLimit":
                self.slow.add(step.index)
            if step.by_student and error.name != "NotImplementedError":
                place = self.locate(error) or self._describe(step)
                self.notes.append(f"{str(error)[:300]} ({place}). Grading went on.")
        if ran.refused_install:
            self.notes.append(f"An installation was skipped ({self._describe(step)}).")
        self.outputs[step.index] = shown
        self.ran[step.index] = replace(ran, outputs=[], bound=frozenset() if aside else ran.bound)
        return ran

    def _describe(self, step: Step) -> str:
        if step.role == "answer":
            return f"answer `{step.name}`"
        return f"{'added ' * step.by_student}cell {step.index + 1}"

    def _line(self, index: int, number: int) -> str:
        """A line of the notebook. Of a test cell, whose lines may be hidden, only the place."""
        if (step := self.steps.get(index)) is None:
            return ""
        place = f"{self._describe(step)}, line {number}"
        lines = step.source.split("\n")
        if step.role == "test" or not 0 < number <= len(lines):
            return place
        return f"{place}: `{lines[number - 1].strip()[:200]}`"

    def locate(self, error: Error) -> str:
        """The innermost of the student's own lines."""
        own = (f for f in error.frames if f[0] in self.steps and self.steps[f[0]].by_student)
        return next((self._line(*frame) for frame in reversed(list(own))), "")

    def _mark(self, step: Step, ran: Ran, chance: Chance | None) -> Mark:
        if step.name in self.suite.items:
            return self._examine(step, chance)
        failure = None
        if ran.errors:
            failure = explain(ran.errors[0]) | {"where": self.locate(ran.errors[0])}
        elif ran.complained:
            failure = {"kind": "failed", "message": "The test reported a failure."}
        values = [o for o in ran.outputs if isinstance(o, dict) and "data" in o]
        return classic.mark(step.name, step.points, outputs.clean(values[-3:]), failure)

    def _fork(self, step: Step, chance: Chance | None) -> Link:
        link = self.session.fork()
        if chance:
            link.ask("rewind", step.index, sorted(chance.keep))
            for earlier in chance.again:
                link.run(replace(self._cell(earlier), stop=self.session.cells[earlier.index].stop))
        return link

    def _examine(self, step: Step, chance: Chance | None) -> Mark:
        def fork() -> Link:
            link = self._fork(step, chance)
            if forbidden := {*step.forbid, *self.suite.forbidden(step.name)}:
                link.ask("forbid", sorted(forbidden))
            return link

        examiner = Examiner(step.name, fork)
        checks = self.suite.run(examiner, self.limits.seconds, step.index in self.slow, self.locate)
        examiner.close()
        if any(check.error == "TimeLimit" for check in checks):
            self.slow.add(step.index)
        earned = math.fsum(check.weight for check in checks if check.kind == "passed")
        share = earned / math.fsum(check.weight for check in checks)
        hint = ""
        if share < 1 and all(check.kind != "stopped" for check in checks):
            hint = diagnose(examiner.calls, [m for m in self.mistakes if m.exercise == step.name])
        return Mark(step.points, step.points * share, tuple(checks), hint, hidden=True)

    def _try_at_end(self, step: Step, chance: Chance) -> None:
        old = self.marks[step.name]
        if all(check.kind == "passed" for check in old.checks):
            return
        ran = Ran() if step.name in self.suite.items else self._run_aside(step, chance)
        new = self._mark(step, ran, chance)
        if _rank(new) > _rank(old):
            self.marks[step.name] = replace(new, at_end=True)
            if not new.hidden:
                self.outputs[step.index] = outputs.clean(ran.outputs)


def _rank(mark: Mark) -> tuple[float, int]:
    return mark.score or 0.0, sum(check.kind == "passed" for check in mark.checks)
