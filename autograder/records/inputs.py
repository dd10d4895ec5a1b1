"""Tells whether the files that a result's tests read have changed since."""

import functools
from collections.abc import Iterable

from autograder.course.files import digest_path
from autograder.course.layout import Course
from autograder.records.ledger import Basis


class Inputs:
    """The files that tests have read, beyond those that every result depends on."""

    def __init__(self, course: Course, assignment: str) -> None:
        self.root, self.known = course.root, course.test_files(assignment).keys()
        self._digest = functools.cache(lambda name: digest_path(self.root / name))

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        return {name: self._digest(name) for name in sorted({*paths} - self.known)}

    def are_unchanged(self, basis: Basis) -> bool:
        return all(self._digest(name) == old for name, old in basis.read.items())
