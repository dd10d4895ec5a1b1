"""A process that loads once, then forks a child for each request.

Each child leads a process group. The group is killed when its client lets go or dies, and every
group is killed when the server's owner does, so nothing outlives a run.
"""

import contextlib
import ctypes
import gc
import os
import selectors
import signal
import socket
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
libc = ctypes.CDLL(None, use_errno=True)


class MachineError(Exception):
    """The machine, not the work, kept a result from being had. Trying again may succeed."""


def die_with_parent() -> None:
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def can_fork() -> bool:
    """Returns whether a fork would be a whole copy: it has no threads, children or timers."""
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        return False
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False
    if os.stat("/proc/self/task").st_nlink == 3:  # one more than an empty folder has
        return True
    with contextlib.suppress(OSError):  # the thread of pyarrow's allocator is made to be forked
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
        return sum(name != "jemalloc_bg_thd\n" for name in names) == 1
    return False


def live(work: Callable[[], object]) -> NoReturn:
    """The whole life of a forked child: it dies with its parent and never returns."""
    status = 1
    try:
        die_with_parent()
        work()
        status = 0
    except (EOFError, ConnectionError):
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def serve(control: socket.socket, work: Callable[[socket.socket], object]) -> None:
    """Fork for each request on ``control``, until it closes."""
    adopt_orphans()
    gc.freeze()  # a collection in a child would copy every page of the parent
    children: dict[socket.socket, int] = {}
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    while True:
        for key, _ in selector.select():
            if isinstance(key.fileobj, socket.socket) and key.fileobj in children:
                selector.unregister(key.fileobj)
                _end(key.fileobj, children.pop(key.fileobj))
                continue
            _, fds, _, _ = socket.recv_fds(control, 1, 2)
            if not fds:
                for lifeline, pid in children.items():
                    _end(lifeline, pid)
                return
            connection, lifeline = (socket.socket(fileno=fd) for fd in fds)
            if (pid := os.fork()) == 0:
                os.setpgid(0, 0)
                for inherited in (control, lifeline, *children):
                    inherited.close()
                live(lambda: work(connection))  # noqa: B023
            with contextlib.suppress(OSError):
                os.setpgid(pid, pid)
            with contextlib.suppress(OSError):
                lifeline.send(pid.to_bytes(4, "big"))
            connection.close()
            children[lifeline] = pid
            selector.register(lifeline, selectors.EVENT_READ)


def _end(lifeline: socket.socket, pid: int) -> None:
    os.killpg(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)
    with lifeline, contextlib.suppress(OSError):
        lifeline.send(status.to_bytes(4, "big", signed=True))


class Child:
    """A client's hold on one fork of the server behind ``control``."""

    def __init__(self, control: socket.socket) -> None:
        self.connection, their_connection = socket.socketpair()
        self._lifeline, their_lifeline = socket.socketpair()
        with their_connection, their_lifeline, contextlib.suppress(OSError):
            socket.send_fds(control, [b"f"], [their_connection.fileno(), their_lifeline.fileno()])
        self.pid = self._number()

    def end(self) -> int:
        """Kill what is left of the group; the child's exit code, negative for a signal."""
        with self.connection, self._lifeline:
            self._lifeline.shutdown(socket.SHUT_WR)
            try:
                return self._number()
            except MachineError:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.pid, signal.SIGKILL)
                raise

    def _number(self) -> int:
        with contextlib.suppress(ConnectionError):
            if data := self._lifeline.recv(4):
                return int.from_bytes(data, signed=True)
        self.connection.close()
        self._lifeline.close()
        raise MachineError("a grading process was killed")
