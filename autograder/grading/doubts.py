"""Finds what a test met, or rests on, that was not the student's doing."""

import re
from collections.abc import Iterable, Iterator, Sequence

from autograder.causes import Cause, Doubt, Failure
from autograder.course.names import names, reach
from autograder.grading.job import Step
from autograder.grading.result import Check
from autograder.sandbox.link import Ran

_STAR = re.compile(r"^\s*from +[\w.]+ +import +\*", re.MULTILINE)
_OPENINGS = {
    Cause.MACHINE: "a package is missing here",
    Cause.SANDBOX: "the sandbox got in the way",
    Cause.WIRE: "the hidden tests cannot be given the result",
}


def of_refusals(refusals: Iterable[str]) -> list[Doubt]:
    return [Doubt(Cause.SANDBOX, f"the sandbox refused {what}.") for what in refusals]


def of_failure(failure: Failure | None, message: str) -> list[Doubt]:
    if failure is None or failure.cause is Cause.STUDENT:
        return []
    return [Doubt(failure.cause, f"{_OPENINGS[failure.cause]}. {message.removesuffix('.')}.")]


def of_earlier_cells(
    wanted: Iterable[str], checks: Sequence[Check], earlier: Sequence[tuple[Step, Ran]]
) -> Iterator[Doubt]:
    """``wanted`` are the names that the test reads.

    What the sandbox denied a cell may show anywhere later, through a file or a program's output. A
    missing package shows only in the names that its cell failed to bind.
    """
    known: set[str] = set()
    for step, ran in earlier:
        if step.role not in ("test", "experiment"):
            yield from of_refusals(ran.refusals)
            for error in ran.errors:
                if error.failure is not Failure.NO_PACKAGE:
                    yield from of_failure(error.failure, str(error))
                    continue
                unbound = _unbound(step, ran, known)
                lacks_a_name = any(check.failure is Failure.UNDEFINED for check in checks)
                if unbound & reach(wanted, (other.source for other, _ in earlier)) or (
                    lacks_a_name and _STAR.search(step.source)
                ):
                    yield from of_failure(error.failure, str(error))
        known |= ran.bound


def _unbound(step: Step, ran: Ran, known: set[str]) -> frozenset[str]:
    """Importing a module a second time binds nothing new, and loses nothing."""
    lines = re.findall(r"^\s*(?:from +\S+ +)?import .*", step.source, re.MULTILINE)
    imported = {name for line in lines for name in names(line.strip()).binds}
    return names(step.source).binds - ran.bound - (imported & known)
