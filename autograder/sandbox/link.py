"""The trusted end of a connection into the sandbox."""

import contextlib
import json
import os
import re
import signal
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, TypeVar

from autograder.causes import Failure
from autograder.sandbox import errors
from autograder.sandbox.channel import POLL_SECONDS, Channel
from autograder.sandbox.errors import Error
from autograder.sandbox.limits import OverLimit, Watch
from autograder.sandbox.peer import Host
from autograder.sandbox.wire import Malformed, WireError

T = TypeVar("T")
DUMP_SECONDS = 1.0  # for a process on a busy machine to get its turn, and say where it stands
MAX_REFUSALS = 20  # kept of one cell or test
_FRAME = re.compile(rb'File "<cell (\d{1,6})>", line (\d{1,6})')
_UNSEEN = "something, perhaps: without a supervisor, nobody can tell"


class Stopped(BaseException):
    """Student code died or passed a limit. Not an ``Exception``: no test may catch it."""

    def __init__(self, error: Error) -> None:
        super().__init__(str(error))
        self.error = error


class Parting(Enum):
    """Why a connection ends."""

    FINISHED = auto()
    HUNG_UP = auto()  # by the sandbox's process, which is probably ending
    CUT_OFF = auto()  # in the middle of something, so that the process must be killed


@dataclass(frozen=True)
class Cell:
    index: int
    source: str
    by_student: bool
    seconds: float
    stop: int | None = None  # the first statement that is left out
    protected: frozenset[str] = frozenset()  # names that it must leave as they were
    traced: bool = False  # find out who writes to the descriptor of stderr


@dataclass(frozen=True)
class Ran:
    """What running a cell gave. ``outputs`` are as the sandbox sent them."""

    outputs: list[Any] = field(default_factory=list)
    errors: tuple[Error, ...] = ()
    bound: frozenset[str] = frozenset()
    warnings: frozenset[str] = frozenset()  # that the course's code gave
    complained: bool = False  # the course's code wrote anything else to stderr
    unattributed: bool = False  # somebody wrote to the descriptor of stderr
    refused_install: bool = False
    refusals: tuple[str, ...] = ()


class Trace:
    """What a sandbox tells beside its replies, and what its supervisor saw refused.

    The sandbox writes to the pipe: a zero byte as each statement starts, a one for a program that
    no supervisor watches, and its stack when it crashes or is asked to.
    """

    def __init__(self, pipe: int, watch: Watch) -> None:
        self.pipe, self.log = pipe, str(watch.folders.refusals)
        self.statements, self._unseen, self._logged = 0, False, 0

    def read(self) -> bytes:
        try:
            data = os.read(self.pipe, 65536)
        except BlockingIOError:
            return b""
        self.statements += data.count(0)
        self._unseen |= 1 in data
        return data

    def refusals(self) -> tuple[str, ...]:
        """Returns those since the last call."""
        self.read()
        found, self._unseen = [_UNSEEN] if self._unseen else [], False
        with contextlib.suppress(FileNotFoundError):
            if (size := os.path.getsize(self.log)) > self._logged:
                with open(self.log, "rb") as log:
                    log.seek(self._logged)
                    lines = log.read(min(size - self._logged, 2**20)).splitlines()
                self._logged = size
                with contextlib.suppress(ValueError):  # the last line may be cut
                    found.extend(json.loads(line)[:300] for line in lines)
        return tuple(dict.fromkeys(found))[:MAX_REFUSALS]


class Link:
    """Any trouble on the connection ends it, and is raised as ``Stopped``."""

    def __init__(
        self, sock: socket.socket, watch: Watch, trace: Trace, end: Callable[[Parting], int]
    ) -> None:
        self.watch, self.trace, self._end = watch, trace, end
        self.peer = Host(Channel(sock, watch.poll), {})
        self.alive, self.status = True, 0

    def end(self, why: Parting = Parting.CUT_OFF) -> int:
        """Returns the exit code of the process at the other end."""
        if self.alive:
            self.alive = False
            self.status = self._end(why)
        return self.status

    def ask(self, operation: str, *args: Any) -> Any:
        reply = self.guarded(lambda: self.peer.request(operation, args, {}))
        if reply.error:
            self.end()
            raise Stopped(reply.error)
        return reply.value

    def guarded(self, talk: Callable[[], T]) -> T:
        try:
            if not self.alive:
                raise EOFError
            return talk()
        except OverLimit as limit:
            frames = self._stack(ask=limit.failure is Failure.TIME_LIMIT)
            self.end()
            raise Stopped(Error(limit.failure, limit.name, str(limit), (), frames)) from None
        except EOFError:
            status = self.end(Parting.HUNG_UP)
            failure = Failure.KILLED if status == -signal.SIGKILL else Failure.CRASHED
            how = f"with exit code {status}"
            if -signal.NSIG < status < 0:
                how = f"by signal {-status} ({signal.strsignal(-status)})"
            error = Error(failure, "Crash", f"Python was ended {how}", (), self._stack())
            raise Stopped(error) from None
        except WireError as problem:
            self.end()
            # Only code that meddles with the connection makes bytes that are no value.
            failure = Failure.RAISED if isinstance(problem, Malformed) else Failure.NOT_CARRIED
            message = f"a value cannot cross: {problem}"
            raise Stopped(Error(failure, "UnsupportedValue", message)) from None

    def _stack(self, ask: bool = False) -> tuple[tuple[int, int], ...]:
        """Where the code stood, from ``faulthandler``, which also answers inside a C loop."""
        dump, deadline = self.trace.read(), time.monotonic() + DUMP_SECONDS
        for pid in self.watch.members() if ask else ():
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGUSR1)
        while ask and not _FRAME.search(dump) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            dump += self.trace.read()
        return tuple((int(cell), int(line)) for cell, line in reversed(_FRAME.findall(dump)[:8]))

    def run(self, cell: Cell) -> Ran:
        self.trace.read()
        self.trace.statements = 0
        self.watch.allow(cell.seconds)
        how = cell.stop, cell.by_student, sorted(cell.protected), cell.traced
        report = self.ask("run", cell.index, cell.source, *how)
        ran = self.guarded(lambda: self._accept(report, cell))
        return replace(ran, refusals=self.trace.refusals())

    def _accept(self, report: Any, cell: Cell) -> Ran:
        try:
            ran = Ran(
                list.copy(report["outputs"]),
                tuple(map(errors.checked, report["errors"][:20])),
                frozenset(name for name in report["bound"] if type(name) is str),
                frozenset(text[:200] + "" for text in report["warnings"][:100]),
                report["complained"] is True,
                report["unattributed"] is True,
                report["refused_install"] is True,
            )
        except (TypeError, ValueError, LookupError):
            raise Malformed("the reply is malformed") from None
        if cell.by_student:
            self.watch.check_after_cell()
        if any(error.failure is Failure.MEMORY_LIMIT for error in ran.errors):
            raise self.watch.out_of_memory()  # what it filled the memory with has to go
        if ran.errors:
            self.watch.check_machine()
        return ran
