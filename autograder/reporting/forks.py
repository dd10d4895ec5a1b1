"""Renders a class's pages on all cores."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
CHUNK = 10  # students that a process takes at a time
_inherited: list[Callable[[str], Any]] = []


def _call(student: str) -> Any:
    return _inherited[0](student)


def each(work: Callable[[str], T], students: list[str], jobs: int) -> Iterator[T]:
    """In order. A process with other threads, as formgrader's, is not safe to fork."""
    jobs = min(jobs, len(students) // (2 * CHUNK))
    if jobs < 2 or threading.active_count() > 1:
        yield from map(work, students)
        return
    fork, batch = multiprocessing.get_context("fork"), 10 * CHUNK * jobs
    with ProcessPoolExecutor(jobs, fork, _inherited.append, (work,)) as pool:
        for start in range(0, len(students), batch):  # so that results do not pile up
            yield from pool.map(_call, students[start : start + batch], chunksize=CHUNK)
