"""Finds what a test met, or rests on, that was not the student's doing."""

import re
from collections.abc import Iterable, Iterator, Sequence

from autograder.causes import Cause, Doubt, Failure
from autograder.course.names import names, reach
from autograder.grading.job import Step
from autograder.grading.result import Check
from autograder.sandbox.link import Ran

_BINDS_UNSEEN = re.compile(r"^\s*(from +[\w.]+ +import +\*|%run\b)", re.MULTILINE)
_OPENINGS = {
    Cause.MACHINE: "a package is missing here",
    Cause.SANDBOX: "the sandbox stopped it",
    Cause.WIRE: "the hidden tests cannot be given the result",
}


def of_run(refusals: Sequence[str], failures: Iterable[tuple[Failure | None, str]]) -> list[Doubt]:
    """Returns the doubts of one cell or test, from its refusals and its failures' messages."""
    found = [Doubt(Cause.SANDBOX, f"the sandbox refused {what}.") for what in refusals]
    for failure, message in failures:
        is_named = failure is Failure.REFUSED and refusals
        if failure and failure.cause is not Cause.STUDENT and not is_named:
            reason = f"{_OPENINGS[failure.cause]}. {message.removesuffix('.')}."
            found.append(Doubt(failure.cause, reason))
    return found


def of_earlier_cells(
    wanted: Iterable[str], checks: Sequence[Check], earlier: Sequence[tuple[Step, Ran]]
) -> Iterator[Doubt]:
    """``wanted`` are the names that the test reads.

    What the sandbox denied a cell may show anywhere later, through a file or a program's output. A
    missing package shows only in what its cell failed to make: a name, or a file.
    """
    sources, failures = [step.source for step, _ in earlier], {check.failure for check in checks}
    lost_a_file = any(e.failure is Failure.NO_FILE for _, ran in earlier for e in ran.errors)
    is_untraceable = Failure.NO_FILE in failures or (
        Failure.UNDEFINED in failures and (lost_a_file or any(map(_BINDS_UNSEEN.search, sources)))
    )
    known: set[str] = set()
    for step, ran in earlier:
        if step.role not in ("test", "experiment"):
            errors = [e for e in ran.errors if e.failure is not Failure.NO_PACKAGE]
            if len(errors) < len(ran.errors) and (
                is_untraceable or _unbound(step, ran, known) & reach(wanted, sources)
            ):
                errors = list(ran.errors)
            yield from of_run(ran.refusals, ((error.failure, str(error)) for error in errors))
        known |= ran.bound


def _unbound(step: Step, ran: Ran, known: set[str]) -> frozenset[str]:
    """Importing a module a second time binds nothing new, and loses nothing."""
    own = names(step.source)
    return own.binds - ran.bound - (own.imported & known)
