"""Inside the sandbox: runs the cells it is sent, and forks for tests. Nothing here is trusted."""

import faulthandler
import functools
import os
import resource
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from autograder.sandbox.channel import Channel
from autograder.sandbox.forkserver import live
from autograder.sandbox.limits import MB, Limits
from autograder.sandbox.peer import Guest
from autograder.sandbox.repeatable import seed_everything
from autograder.sandbox.shell import Shell
from autograder.sandbox.shortcuts import forbidding


def host_notebook(
    connection: socket.socket, limits: Limits, confine: Callable[[Path], None] | None
) -> None:
    """Confine this fresh fork to the scratch folder it is told of, then serve."""
    message, fds, _, _ = socket.recv_fds(connection, 4096, 2)
    if not fds:
        return  # the run was stopped meanwhile
    scratch, (trace, sockets) = Path(os.fsdecode(message)), fds
    os.chdir(scratch / "work")
    os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
    memory = psutil.Process().memory_info().data + limits.memory_mb * MB
    for limit, value in (
        (resource.RLIMIT_DATA, memory),
        (resource.RLIMIT_FSIZE, limits.disk_mb * MB + 1),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))
    with open(os.devnull, "r+") as nothing:
        for fd in (0, 1, 2):
            os.dup2(nothing.fileno(), fd)
    try:
        if confine:
            confine(scratch)
    except OSError as error:
        connection.sendall(f"!{error}".encode())
        return
    connection.sendall(b".")
    faulthandler.enable(trace, all_threads=False)
    faulthandler.register(signal.SIGUSR1, trace, all_threads=False)
    seed_everything()
    Notebook(trace, socket.socket(fileno=sockets)).serve(connection)


class Notebook:
    """The operations that the trusted side may ask for."""

    def __init__(self, trace: int, sockets: socket.socket) -> None:
        self.trace, self.sockets = trace, sockets
        self.shell = Shell.instance()
        self.shell.take_over(self._count_statement)
        self.marks: dict[int, dict[str, Any]] = {}

    def serve(self, connection: socket.socket) -> None:
        operations = (self.run, self.mark, self.rewind, self.fork, self.wait, self.get, self.forbid)
        self.pid = os.getpid()
        self.peer = Guest(Channel(connection), {op.__name__: op for op in operations})
        self.peer.serve()

    def run(self, index: int, source: str, stop: int | None, by_student: bool) -> dict[str, Any]:
        report = self.shell.execute(index, source, stop, by_student)
        self._end_stray_fork()
        return report

    def _count_statement(self) -> None:
        self._end_stray_fork()
        os.write(self.trace, b"\0")

    def _end_stray_fork(self) -> None:
        if os.getpid() != self.pid:  # a cell forked; only one copy may go on
            os._exit(0)

    def mark(self, index: int) -> None:
        self.marks[index] = dict(self.shell.user_ns)

    def rewind(self, index: int, keep: list[str]) -> None:
        """Bind every name as it was at the mark, except those in ``keep``."""
        names = self.shell.user_ns
        wanted = self.marks[index] | {name: names[name] for name in keep if name in names}
        names.clear()
        names.update(wanted)

    def fork(self) -> None:
        """Serve a copy of the notebook on the socket that was just passed."""
        _, (fd,), _, _ = socket.recv_fds(self.sockets, 1, 1)
        with socket.socket(fileno=fd) as connection:
            self.child = os.fork()
            if self.child == 0:
                self.peer.channel.sock.close()
                seed_everything()
                live(lambda: self.serve(connection))

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])

    def get(self, name: str) -> Any:
        if name not in self.shell.user_ns:
            raise NameError(f"the notebook does not define `{name}`")
        return self.shell.user_ns[name]

    def forbid(self, names: list[str]) -> None:
        self.peer.guard = functools.partial(forbidding, frozenset(names))
