"""Sends grading jobs to Dask workers, each of which runs a station like the local one."""

import contextlib
import functools
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from autograder.course import CourseError, log, software
from autograder.course.files import Files, digest, write_tree
from autograder.grading.job import Contents, Job, Outcome
from autograder.grading.station import Kit, Station
from autograder.sandbox.forkserver import MachineError

_starting = threading.Lock()
_stations: "weakref.WeakKeyDictionary[Shipment, Station]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Shipment:
    """All that a worker needs of the course. Its station lasts as long as Dask holds it there."""

    kit: Kit
    test_files: Files
    software: dict[str, str]


def _software(modules: tuple[str, ...]) -> dict[str, str]:
    return software.versions(modules) | {"numgrade": digest(software.engine_files())}


def _station(shipment: Shipment) -> Station:
    with _starting:
        if shipment not in _stations:
            here = _software(shipment.kit.modules)
            if unlike := [name for name, v in shipment.software.items() if here.get(name) != v]:
                raise CourseError(f"A worker lacks this machine's version of {', '.join(unlike)}.")
            root = Path(tempfile.mkdtemp(prefix="numgrade-")).resolve()
            weakref.finalize(shipment, shutil.rmtree, root, ignore_errors=True)
            write_tree(root, shipment.test_files)
            _stations[shipment] = Station(replace(shipment.kit, root=root))
            weakref.finalize(shipment, _stations[shipment].close)
        return _stations[shipment]


def _on_worker(shipment: Shipment, job: Job | None) -> Outcome | Contents:
    return _station(shipment).grade(job) if job else _station(shipment).contents()


class Cluster:
    """Has a station's methods. ``where`` is an address, or a function that starts a cluster."""

    def __init__(self, where: str | Callable[[], Any], kit: Kit, test_files: Files) -> None:
        try:
            import distributed
        except ImportError:
            raise CourseError(
                "c.Grader.cluster needs Dask: install numgrade's `cluster` extra."
            ) from None
        self._lost = (distributed.KilledWorker, distributed.CancelledError, OSError)
        with contextlib.ExitStack() as held:
            target = where if isinstance(where, str) else held.enter_context(where())
            try:
                self._client = held.enter_context(distributed.Client(target, set_as_default=False))
            except OSError as error:
                raise CourseError(f"The Dask scheduler cannot be reached: {error}") from None
            self._held = held.pop_all()
        address = urlsplit(self._client.scheduler.address)
        if address.scheme == "tcp" and address.hostname not in ("127.0.0.1", "::1", "localhost"):
            log.warning("The scheduler has no TLS: whoever can reach it can read the hidden tests.")
        if not self.threads():
            log.warning("Waiting for the cluster's first worker.")
        # Made by a task and not scattered, so that Dask can make it again if its worker dies.
        make = functools.partial(Shipment, kit, test_files, _software(kit.modules))
        self._shipment = self._client.submit(make, pure=False)

    def threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except self._lost as error:
            raise CourseError(f"The Dask scheduler was lost: {error}. Grade again.") from None

    def contents(self) -> Contents:
        return self._ask(None)

    def grade(self, job: Job) -> Outcome:
        try:
            return self._ask(job)
        except MachineError as error:
            return Outcome.of_fault(error)

    def _ask(self, job: Job | None) -> Any:
        task = functools.partial(_on_worker, job=job)  # Dask would look for keys inside an argument
        try:
            return self._client.submit(task, self._shipment, pure=False).result()
        except self._lost as error:
            raise MachineError(f"the cluster lost the job ({type(error).__name__})") from None

    def close(self) -> None:
        self._held.close()
