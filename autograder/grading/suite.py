"""An assignment's hidden tests: collected once by pytest, then run for each student in a fork."""

import contextlib
import signal
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from autograder.causes import Failure
from autograder.course import places
from autograder.grading import keys, plugin, verdict
from autograder.grading.examiner import Examiner
from autograder.grading.job import Contents, Run, Step
from autograder.grading.plugin import marked
from autograder.grading.result import Check
from autograder.sandbox.limits import WALL_FACTOR, WALL_SECONDS
from autograder.sandbox.repeatable import seed_everything, watch_seeds

AFTER_TIME_OUT = 0.1  # the share of the limit left to an exercise's tests once one has used it up


@dataclass(frozen=True)
class Tested:
    """One hidden test, with the ways in which the wire differed from a call in one process."""

    check: Check
    changed: frozenset[str]  # the arguments that the function changed, and the test's kept
    converted: str  # a type that arrived as a plainer one, if that could make the test fail


class Suite:
    """A pytest plugin. ``serve`` takes the place of pytest's loop over the tests."""

    def __init__(self, root: Path, serve: Callable[[], None]) -> None:
        self.root, self.serve = root, serve
        self.items: dict[str, list[pytest.Function]] = defaultdict(list)
        self.problems: list[str] = []
        self._raised: list[BaseException] = []
        self._seeded: set[str] = set()
        watch_seeds(self._seeded)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and isinstance(report.longrepr, tuple):
            _, line, reason = report.longrepr
            self.problems.append(f"{report.nodeid}:{line}: the file is skipped. {reason}")

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            cause = places.with_place(call.excinfo.value.__cause__ or call.excinfo.value, self.root)
            self.problems.append(f"{node.nodeid} cannot be loaded. {cause}")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.config = session.config
        for item in session.items:
            try:
                name, _, _ = marked(item)
                assert isinstance(item, pytest.Function)
                self.items[name].append(item)
            except (TypeError, ValueError) as error:
                self.problems.append(f"{self.place(item)}: {error}")
        self.serve()
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[Any]) -> Any:
        """pytest's own report quotes the test's source, and takes longer than the test."""
        if call.excinfo:
            self._raised.append(call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        phase: Any = call.when
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, phase)

    def place(self, item: pytest.Item) -> str:
        return f"{item.path.relative_to(self.root)}:{verdict.line_of(item, None)}"

    def contents(self) -> Contents:
        first = {name: self.place(items[0]) for name, items in self.items.items()}
        return Contents(keys.by_exercise(self.items), first, tuple(dict.fromkeys(self.problems)))

    def forbidden(self, exercise: str) -> set[str]:
        return {name for item in self.items[exercise] for name in marked(item)[2]}

    def run(
        self, examiner: Examiner, seconds: float, slow: bool, locate: verdict.Locate
    ) -> list[Tested]:
        """``slow`` says that this exercise has already run out of time once."""
        self.config.stash[plugin.LOOKUP] = examiner.lookup
        seed_everything()
        self._seeded.clear()
        examiner.seeded = self._seeded
        items, done, hurried = self.items[examiner.exercise], [], []
        for i, item in enumerate(items):
            limit = seconds * AFTER_TIME_OUT if slow else seconds
            done.append(self._test(item, items[i + 1 : i + 2], examiner, limit, seconds, locate))
            if done[-1].check.failure is Failure.TIME_LIMIT:
                hurried += [i] if slow else []
                slow = True
        if any(tested.check.kind == "passed" for tested in done):  # it can end, given the time
            for i in hurried:
                done[i] = self._test(items[i], [], examiner, seconds, seconds, locate)
        return done

    def passing_plainly(self, steps: Sequence[Step], run: Run, seconds: float) -> Iterator[str]:
        """Yields the tests that the solutions failed, and pass when they run in this process."""
        lost = (check for mark in run.marks.values() if mark.hidden for check in mark.lost)
        if not (
            failed := {
                check.id
                for check in lost
                if check.kind == "failed" and check.failure is not Failure.FORBIDDEN
            }
        ):
            return
        names: dict[str, Any] = {"__name__": "__main__"}
        self.config.stash[plugin.LOOKUP] = names.__getitem__
        for step in steps:
            if step.role not in ("test", "experiment"):
                with contextlib.suppress(BaseException), _deadline(seconds):
                    plugin.execute(step.source, f"<cell {step.index}>", names)
            for item in self.items.get(step.name, ()) if step.role == "test" else ():
                if item.nodeid in failed:
                    self._raised.clear()
                    with _deadline(seconds):
                        runtestprotocol(item, log=False, nextitem=None)
                    yield from () if self._raised else (item.nodeid,)

    def _test(
        self,
        item: pytest.Function,
        following: list[pytest.Function],
        examiner: Examiner,
        limit: float,
        seconds: float,
        locate: verdict.Locate,
    ) -> Tested:
        examiner.begin(limit)
        self._raised.clear()
        with _deadline(seconds):
            runtestprotocol(item, log=False, nextitem=next(iter(following), None))
        check = verdict.of_test(item, self._raised, examiner.trouble, locate)
        if examiner.is_undefined:
            check = replace(check, kind="blank")
        lacks = any(isinstance(e, AttributeError | LookupError | TypeError) for e in self._raised)
        conversion = examiner.conversion
        may_explain = conversion.loses_meaning or (lacks and check.kind == "error")
        return Tested(check, frozenset(examiner.changed), conversion.name if may_explain else "")


class _TestHung(BaseException):
    pass


@contextlib.contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """For a test that hangs on this side of the wire, where the sandbox's watch cannot see it."""

    def expire(*_: object) -> None:
        raise _TestHung("it ran out of time")

    timers = {
        (signal.ITIMER_PROF, signal.SIGPROF): 2 * seconds + 5,
        (signal.ITIMER_REAL, signal.SIGALRM): 2 * (WALL_FACTOR * seconds + WALL_SECONDS),
    }
    for (timer, number), delay in timers.items():
        signal.signal(number, expire)
        signal.setitimer(timer, delay)
    try:
        yield
    finally:
        for timer, _ in timers:
            signal.setitimer(timer, 0)
