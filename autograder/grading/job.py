"""What is sent to a judge, and what comes back. Neither refers to the course's folders."""

import traceback
from dataclasses import dataclass, field
from typing import Any, Literal

from autograder.causes import Cause, Doubt, Failure
from autograder.course.files import Files
from autograder.grading.result import Mark
from autograder.sandbox.errors import Error


@dataclass(frozen=True)
class Step:
    """One code cell. ``index`` is its position in the rebuilt notebook."""

    index: int
    role: Literal["given", "experiment", "answer", "added", "test"]
    source: str
    name: str = ""
    points: float = 0.0
    forbid: tuple[str, ...] = ()
    reused: frozenset[str] = frozenset()  # names to which the course gives another meaning later
    expected: frozenset[str] = frozenset()  # names that the answers above it are to define
    passed_on: frozenset[str] = frozenset()  # names that the course's later cells take from it
    protected: frozenset[str] = frozenset()  # names that it must leave as they were
    stop: int | None = None  # the first statement that is left out
    needed: bool = True  # another cell may read a name that this one binds

    @property
    def by_student(self) -> bool:
        return self.role in ("answer", "added")


@dataclass(frozen=True)
class Job:
    """One submission. If ``only`` is given, the hidden tests of other exercises are left out.

    ``origin`` is the folder in which stock nbgrader would run it, and ``own_files`` are the files
    there that the student wrote.
    """

    notebooks: dict[str, tuple[Step, ...]]
    files: Files = field(default_factory=dict)
    only: frozenset[str] | None = None
    origin: str = "/work"
    own_files: frozenset[str] = frozenset()
    is_solutions: bool = False  # and so may be run outside the sandbox
    needs_own_imports: bool = False  # it may change what the packages are, or how they load


@dataclass(frozen=True)
class Run:
    """One notebook as it ran. ``outputs`` and ``errors`` go by cell position.

    ``doubts`` has, for each test, what it met that was not the student's doing. ``warned`` has, for
    each test cell that failed by warnings alone, those warnings and its mark without them.
    """

    outputs: dict[int, list[dict[str, Any]]]
    errors: dict[int, tuple[Error, ...]]
    marks: dict[str, Mark]
    notes: tuple[str, ...] = ()
    doubts: dict[str, tuple[Doubt, ...]] = field(default_factory=dict)
    warned: dict[str, tuple[frozenset[str], Mark]] = field(default_factory=dict)
    pass_plainly: frozenset[str] = frozenset()  # tests that the solutions fail only on the wire

    def met(self, failure: Failure) -> bool:
        """Whether any cell or test ended in this way."""
        in_cells = (error.failure for errors in self.errors.values() for error in errors)
        in_tests = (check.failure for mark in self.marks.values() for check in mark.checks)
        return failure in in_cells or failure in in_tests


@dataclass(frozen=True)
class Outcome:
    """``files`` are those that the notebooks wrote, and ``read`` the others that anything read."""

    runs: dict[str, Run] = field(default_factory=dict)
    files: Files = field(default_factory=dict)
    problem: Doubt | None = None
    read: frozenset[str] = frozenset()

    @classmethod
    def of_fault(cls, error: Exception) -> "Outcome":
        return cls(problem=Doubt(Cause.MACHINE, f"A fault of the machine: {error}. Grade again."))

    @classmethod
    def of_bug(cls) -> "Outcome":
        """Returns the outcome of the exception that is being handled."""
        return cls(problem=Doubt(Cause.MACHINE, f"A fault in numgrade: {traceback.format_exc(-3)}"))


@dataclass(frozen=True)
class Contents:
    """The hidden tests as collected: a digest and a place for each exercise, and what is amiss."""

    keys: dict[str, str] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
