"""What grading gives. Results are stored in the gradebook: see ``records.ledger.FORMAT``."""

from dataclasses import dataclass, field
from typing import Literal

from autograder.causes import Cause, Failure

Kind = Literal[
    "passed",
    "failed",  # an assertion did not hold
    "reported",  # a test cell wrote to stderr
    "blank",  # the answer is a stub, or is not defined
    "raised",  # the answer raised an exception
    "stopped",  # it crashed or passed a limit
    "error",  # the test's own code raised an exception
    "skipped",
]


@dataclass(frozen=True)
class Check:
    """One hidden test, or one classic test cell. ``where`` gives the student's own line."""

    id: str
    title: str
    weight: float
    kind: Kind
    message: str = ""
    where: str = ""
    error: str = ""  # the exception's name
    line: int = 0  # in the test's file, where a hidden test went wrong
    failure: Failure | None = None  # how the student's code ended, if it did not return

    @property
    def place(self) -> str:
        file, _, test = self.id.partition("::")
        return f"{file}:{self.line} ({test})" if self.line else self.id


@dataclass(frozen=True)
class Mark:
    """One cell's points. ``score`` is None if it awaits a marker, or has a ``fault``.

    ``cause`` says whose that fault is.
    """

    points: float
    score: float | None
    checks: tuple[Check, ...] = ()
    hint: str = ""
    causes: tuple[str, ...] = ()  # exercises that this answer calls, and that lost points too
    fault: str = ""
    hidden: bool = False  # judged by pytest
    at_end: bool = False  # earned at the notebook's end, not where the test stands
    answer: str = ""  # a digest of what the marker is to read
    cause: Cause | None = None

    @property
    def lost(self) -> list[Check]:
        return [check for check in self.checks if check.kind != "passed"]


@dataclass(frozen=True)
class Result:
    """One notebook's marks by grade id. With a ``problem`` there are none: a person must look."""

    marks: dict[str, Mark] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problem: str = ""
    blank: tuple[str, ...] = ()
    timed_out: bool = False
    cause: Cause | None = None  # whose the problem is

    @property
    def remarks(self) -> list[str]:
        """The notes, and what the marks add to them."""
        late = (name for name, mark in self.marks.items() if mark.at_end)
        sentence = "`{}` needs code that stands further down, and was tested after it."
        return [*self.notes, *map(sentence.format, late)]

    @property
    def has_fault(self) -> bool:
        return bool(self.problem) or any(mark.fault for mark in self.marks.values())
