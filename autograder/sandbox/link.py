"""The trusted end of a connection into the sandbox."""

import contextlib
import os
import re
import signal
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from autograder.sandbox import errors
from autograder.sandbox.channel import POLL_SECONDS, Channel
from autograder.sandbox.errors import Error
from autograder.sandbox.limits import OverLimit, Watch
from autograder.sandbox.peer import Host
from autograder.sandbox.wire import WireError

T = TypeVar("T")
DUMP_SECONDS = 1.0  # for a process on a busy machine to get its turn, and say where it stands
_FRAME = re.compile(rb'File "<cell (\d{1,6})>", line (\d{1,6})')


class Stopped(BaseException):
    """Student code died or passed a limit. Not an ``Exception``: no test may catch it."""

    def __init__(self, error: Error) -> None:
        super().__init__(str(error))
        self.error = error


@dataclass(frozen=True)
class Cell:
    index: int
    source: str
    by_student: bool
    seconds: float
    stop: int | None = None  # the first statement that is left out


@dataclass(frozen=True)
class Ran:
    """What running a cell gave. ``outputs`` are as the sandbox sent them."""

    outputs: list[Any] = field(default_factory=list)
    errors: tuple[Error, ...] = ()
    bound: frozenset[str] = frozenset()
    complained: bool = False  # the cell's own code wrote to stderr
    refused_install: bool = False


class Link:
    """Any trouble on the connection ends it, and is raised as ``Stopped``.

    The sandbox writes to the pipe ``trace``: a zero byte as each statement starts, and its stack
    when it crashes or is asked to.
    """

    def __init__(
        self, sock: socket.socket, watch: Watch, trace: int, end: Callable[[], int]
    ) -> None:
        self.watch, self.trace, self._end = watch, trace, end
        self.peer = Host(Channel(sock, watch.poll), {})
        self.alive, self.status, self.statements = True, 0, 0

    def end(self) -> int:
        if self.alive:
            self.alive = False
            self.status = self._end()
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
            frames = self._stack(ask=limit.name == "TimeLimit")
            self.end()
            raise Stopped(Error(limit.name, str(limit), (), frames)) from None
        except EOFError:
            self.watch.await_exit()
            status = self.end()
            name = "Killed" if status == -signal.SIGKILL else "Crash"
            how = f"with exit code {status}"
            if -signal.NSIG < status < 0:
                how = f"by signal {-status} ({signal.strsignal(-status)})"
            raise Stopped(Error(name, f"Python was ended {how}", (), self._stack())) from None
        except WireError as problem:
            self.end()
            raise Stopped(
                Error("UnsupportedValue", f"the result cannot be read: {problem}")
            ) from None

    def _stack(self, ask: bool = False) -> tuple[tuple[int, int], ...]:
        """Where the code stood, from ``faulthandler``, which also answers inside a C loop."""
        dump, deadline = self._read_trace(), time.monotonic() + DUMP_SECONDS
        for pid in self.watch.members() if ask else ():
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGUSR1)
        while ask and not _FRAME.search(dump) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            dump += self._read_trace()
        return tuple((int(cell), int(line)) for cell, line in reversed(_FRAME.findall(dump)[:8]))

    def _read_trace(self) -> bytes:
        try:
            data = os.read(self.trace, 65536)
        except BlockingIOError:
            return b""
        self.statements += data.count(0)
        return data

    def run(self, cell: Cell) -> Ran:
        self._read_trace()
        self.statements = 0
        self.watch.allow(cell.seconds)
        report = self.ask("run", cell.index, cell.source, cell.stop, cell.by_student)
        return self.guarded(lambda: self._accept(report, cell))

    def _accept(self, report: Any, cell: Cell) -> Ran:
        try:
            ran = Ran(
                list.copy(report["outputs"]),
                tuple(map(errors.checked, report["errors"][:20])),
                frozenset(name for name in report["bound"] if type(name) is str),
                report["complained"] is True,
                report["refused_install"] is True,
            )
        except (TypeError, ValueError, LookupError):
            raise WireError("the reply is malformed") from None
        if cell.by_student:
            self.watch.check_after_cell()
        if any("MemoryError" in error.bases for error in ran.errors):
            raise self.watch.out_of_memory()  # what it filled the memory with has to go
        if ran.errors:
            self.watch.check_machine()
        return ran
