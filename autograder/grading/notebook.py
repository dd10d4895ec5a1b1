"""Runs one notebook in the sandbox and marks each test cell. This is the trusted side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.catalog import Version
from autograder.causes import Cause, Doubt, Failure
from autograder.course.names import names
from autograder.grading import classic, doubts
from autograder.grading.diagnosis import diagnose
from autograder.grading.examiner import Examiner
from autograder.grading.job import Run, Step
from autograder.grading.result import Check, Mark
from autograder.grading.suite import AFTER_TIME_OUT, Suite, Tested
from autograder.grading.verdict import explain
from autograder.intake import outputs
from autograder.sandbox.errors import Error
from autograder.sandbox.limits import MB
from autograder.sandbox.link import Cell, Link, Parting, Ran, Stopped
from autograder.sandbox.session import Session

_REPORTED = {"kind": "reported", "message": "The test reported a failure on stderr."}


@dataclass(frozen=True)
class Examining:
    """What judges an exercise that has hidden tests."""

    suite: Suite
    mistakes: list[Version]
    inputs_unchanged: bool


class NotebookRun:
    """``done`` has each step that ran, with what it gave. ``asked`` has what each test read."""

    def __init__(self, steps: Sequence[Step], session: Session, examining: Examining) -> None:
        self.steps = {step.index: step for step in steps}
        self.session, self.examining, self.limits = session, examining, session.limits
        self.done: list[tuple[Step, Ran]] = []
        self.asked: dict[str, frozenset[str]] = {}
        self.slow: set[int] = set()  # the cells, and the tests by their cell, that ran out of time
        self._outputs: dict[int, list[dict[str, Any]]] = {}
        self._marks: dict[str, Mark] = {}
        self._notes: list[str] = []
        self._doubts: dict[str, tuple[Doubt, ...]] = {}
        self._warned: dict[str, tuple[frozenset[str], Mark]] = {}
        self._room = self.limits.output_mb * MB

    def result(self) -> Run:
        errors = {step.index: ran.errors for step, ran in self.done if ran.errors}
        notes = tuple(dict.fromkeys(self._notes))
        return Run(self._outputs, errors, self._marks, notes, self._doubts, self._warned)

    def run(self, step: Step, judge: bool = True) -> None:
        """Runs a cell and, if it is a test and ``judge`` is set, marks it."""
        is_hidden = step.role == "test" and step.name in self.examining.suite.items
        if is_hidden:  # a visible check gives no points, so it may not cost any
            own = (ran.bound for earlier, ran in self.done if earlier.by_student)
            step = replace(step, protected=frozenset[str]().union(*own) - step.passed_on)
        if step.role == "experiment":
            ran = self._run_aside(step)
        else:
            ran = self.session.run(cell := self._cell(step))
            if judge and step.role == "test" and not is_hidden and _is_unclear(ran):
                ran = self.session.run_last_again(replace(cell, traced=True))
            step = replace(step, stop=self.session.cells[-1].stop)
        self._show(step, ran)
        if judge and step.role == "test":
            mark, met = self._examine(step) if is_hidden else self._judge_cell(step, ran)
            met += doubts.of_earlier_cells(self.asked[step.name], mark.lost, self.done)
            self._marks[step.name], self._doubts[step.name] = mark, tuple(dict.fromkeys(met))
        bound = frozenset[str]() if step.role == "experiment" else ran.bound
        self.done.append((step, replace(ran, outputs=[], bound=bound)))

    def _cell(self, step: Step) -> Cell:
        hurried = step.index in self.slow
        if step.role == "experiment":  # it gives no points, so it gets little patience
            hung = [self.steps[index] for index in self.slow]
            hurried = any(
                s.role == "experiment" or (s.name and s.name in step.source) for s in hung
            )
        seconds = self.limits.seconds * (AFTER_TIME_OUT if hurried else 1)
        return Cell(step.index, step.source, step.by_student, seconds, step.stop, step.protected)

    def _run_aside(self, step: Step) -> Ran:
        """So that it leaves no trace on the notebook."""
        link = self.session.borrow(for_calls=False)
        try:
            ran = link.run(replace(self._cell(step), protected=names(step.source).binds))
        except Stopped as stopped:
            ran = Ran(errors=(stopped.error,), refusals=link.trace.refusals())
        link.end(Parting.FINISHED)
        return ran

    def _show(self, step: Step, ran: Ran) -> None:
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
            if error.failure is Failure.TIME_LIMIT:
                self.slow.add(step.index)
            if step.by_student and error.failure is not Failure.UNANSWERED:
                place = self.locate(error) or self._describe(step)
                self._notes.append(f"{str(error)[:300]} ({place}). Grading went on.")
        if ran.refused_install:
            self._notes.append(f"An installation was skipped ({self._describe(step)}).")
        self._outputs[step.index] = shown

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

    def _judge_cell(self, step: Step, ran: Ran) -> tuple[Mark, list[Doubt]]:
        self.asked[step.name] = names(step.source).reads
        shown = (o for o in ran.outputs if isinstance(o, dict) and "data" in o)
        values = outputs.clean([o for o in shown if str(o.get("output_type")) == "execute_result"])
        failure = None
        if ran.errors:
            failure = explain(ran.errors[0]) | {"where": self.locate(ran.errors[0])}
        elif ran.complained or ran.unattributed:
            failure = _REPORTED
        elif ran.warnings:
            failure = _REPORTED
            self._warned[step.name] = (
                ran.warnings,
                classic.mark(step.name, step.points, values, None),
            )
        mark = classic.mark(step.name, step.points, values, failure)
        return mark, doubts.of_run(ran.refusals, ((c.failure, c.message) for c in mark.lost))

    def _examine(self, step: Step) -> tuple[Mark, list[Doubt]]:
        suite = self.examining.suite

        def borrow() -> Link:
            link = self.session.borrow(for_calls=True)
            if forbidden := {*step.forbid, *suite.forbidden(step.name)}:
                link.ask("forbid", sorted(forbidden))
            return link

        examiner = Examiner(step.name, borrow)
        tests = suite.run(examiner, self.limits.seconds, step.index in self.slow, self.locate)
        examiner.close()
        self.asked[step.name] = frozenset(examiner.asked)
        checks = _docked(tests) if self.examining.inputs_unchanged else [t.check for t in tests]
        if any(check.failure is Failure.TIME_LIMIT for check in checks):
            self.slow.add(step.index)
        earned = math.fsum(check.weight for check in checks if check.kind == "passed")
        share = earned / math.fsum(check.weight for check in checks)
        hint = ""
        if share < 1 and all(check.kind != "stopped" for check in checks):
            known = [m for m in self.examining.mistakes if m.exercise == step.name]
            hint = diagnose(examiner.calls, known)
        met = doubts.of_run(examiner.refusals, ((c.failure, c.message) for c in checks))
        for kind in filter(None, (test.converted for test in tests)):
            met.append(Doubt(Cause.WIRE, f"a {kind} reaches the hidden tests as plain data."))
        return Mark(step.points, step.points * share, tuple(checks), hint, hidden=True), met


def _is_unclear(ran: Ran) -> bool:
    """Returns whether a test cell's verdict turns on who wrote to the descriptor of stderr."""
    return ran.unattributed and not ran.errors and not ran.complained


def _docked(tests: list[Tested]) -> list[Check]:
    """Fails the lightest test that passed with a changed argument: one slip costs one test."""
    checks = [test.check for test in tests]
    if slips := [i for i, test in enumerate(tests) if test.changed and test.check.kind == "passed"]:
        i = min(slips, key=lambda i: checks[i].weight)
        changed = ", ".join(f"`{name}`" for name in sorted(tests[i].changed))
        message = f"The result is right, but the call changed its input {changed}. Work on a copy."
        checks[i] = replace(checks[i], kind="failed", message=message, failure=Failure.FORBIDDEN)
    return checks
