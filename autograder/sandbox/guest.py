"""Inside the sandbox: runs the cells it is sent, and answers tests. Nothing here is trusted."""

import contextlib
import faulthandler
import functools
import json
import multiprocessing.process
import os
import resource
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

from autograder.sandbox import forkserver, repeatable, unsupervised
from autograder.sandbox.channel import Channel
from autograder.sandbox.confine import Confinement
from autograder.sandbox.folders import Folders
from autograder.sandbox.peer import Guest
from autograder.sandbox.shell import Shell
from autograder.sandbox.shortcuts import forbidding
from autograder.sandbox.supervisor import Supervisor

# The trusted side watches the memory in use. This many times the limit may be reserved.
_RESERVE = 4
_MAX_TEMPORARY = 70  # `multiprocessing` makes sockets in the folder, whose paths must be short


def host_notebook(connection: socket.socket, setup: dict[str, Any]) -> None:
    """Confine this fresh fork to the scratch folder it is told of, then serve."""
    _, fds, _, _ = socket.recv_fds(connection, 1, 2)
    if not fds:
        return  # the run was stopped meanwhile
    trace, sockets = fds
    order = json.loads(Channel(connection).receive())
    folders = Folders(*map(Path, order["folders"]))
    for fd in (*fds, connection.fileno()):
        os.set_inheritable(fd, False)
    _set_limits(setup["limits"])
    with open(os.devnull, "r+") as nothing:
        for fd in (0, 1, 2):
            os.dup2(nothing.fileno(), fd)

    def close_the_sandboxes() -> None:
        connection.close()
        for fd in fds:
            os.close(fd)

    supervised = True
    try:
        if setup["problem"]:
            raise OSError(setup["problem"])
        if setup["confinement"]:
            supervisor = Supervisor(
                Confinement(**setup["confinement"]), folders, setup["real_home"]
            )
            supervised = supervisor.start_sandbox(close_the_sandboxes)
    except OSError as error:
        connection.sendall(f"!{error}".encode())
        return
    os.chdir(folders.work)
    multiprocessing.process.ORIGINAL_DIR = str(folders.work)  # type: ignore[attr-defined]
    if library := sys.modules.get("lib"):  # the student's own modules may lie in it too
        library.__path__ = [*library.__path__, str(folders.work / "lib")]
    is_short = len(str(folders.tmp)) <= _MAX_TEMPORARY or not (supervised and setup["confinement"])
    os.environ.update(
        HOME=str(folders.home),
        PWD=str(folders.work),
        TMPDIR=str(folders.tmp) if is_short else "/tmp",
    )
    tempfile.tempdir = os.environ["TMPDIR"]
    faulthandler.enable(trace, all_threads=False)
    faulthandler.register(signal.SIGUSR1, trace, all_threads=False)
    repeatable.seed_everything()
    repeatable.part_ways_at_forks()
    notebook = Notebook(trace, socket.socket(fileno=sockets), folders, order["own_files"])
    if not supervised:
        unsupervised.install(notebook.note_unseen, not setup["confinement"]["abi"])
    connection.sendall(f".{os.getpid()}".encode())  # from here on, a crash is the notebook's
    notebook.serve(connection)


def _set_limits(limits: dict[str, Any]) -> None:
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    for limit, value in (
        (resource.RLIMIT_DATA, in_use + _RESERVE * limits["memory_mb"] * 2**20),
        (resource.RLIMIT_FSIZE, limits["disk_mb"] * 2**20 + 1),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))


class Notebook:
    """The operations that the trusted side may ask for."""

    def __init__(
        self, trace: int, sockets: socket.socket, folders: Folders, own_files: list[str]
    ) -> None:
        self.trace, self.sockets = trace, sockets
        self.libraries = (*(path + "/" for path in sys.path if path), "<frozen ")
        self.shell = Shell.instance()
        self.shell.take_over(self._count_statement, str(folders.work), own_files)
        self.connections: list[socket.socket] = []
        os.register_at_fork(after_in_child=self._hang_up)

    def serve(self, connection: socket.socket) -> None:
        operations = (self.run, self.lend, self.get, self.forbid, repeatable.set_state)
        self.pid = self.shell.capture.pid = os.getpid()
        self.connections.append(connection)
        self.peer = Guest(Channel(connection), {op.__name__: op for op in operations})
        self.peer.take_printed = self.shell.take_printed
        self.peer.serve()

    def _hang_up(self) -> None:
        """A worker must neither answer for the notebook, nor keep it from being seen to end."""
        while self.connections:
            self.connections.pop().close()

    def run(self, *cell: Any) -> dict[str, Any]:
        report = self.shell.execute(*cell)
        self._end_stray_fork()
        return report

    def _count_statement(self) -> None:
        self._end_stray_fork()
        os.write(self.trace, b"\0")

    def note_unseen(self) -> None:
        os.write(self.trace, b"\1")

    def _end_stray_fork(self) -> None:
        if os.getpid() != self.pid:  # a cell forked; only one copy may go on
            os._exit(0)

    def lend(self, for_calls: bool) -> int:
        """Serves the socket that was just passed, and returns the exit code of whoever did.

        That is a fork if one can serve, so that tests leave no trace. Otherwise it is this process.
        """
        _, (fd,), _, _ = socket.recv_fds(self.sockets, 1, 1)
        os.set_inheritable(fd, False)
        with socket.socket(fileno=fd) as connection:
            serve = functools.partial(self.serve, connection)
            if for_calls:  # a cell enters the loop by itself
                serve = functools.partial(self.shell.as_in_a_cell, serve)
            if not forkserver.can_fork() or (self.shell.loop and not self.shell.loop.is_idle()):
                Channel(connection).send(b"in place")
                with contextlib.suppress(EOFError):
                    serve()
                self.connections.remove(connection)
                return 0
            if (child := repeatable.fork()) == 0:
                Channel(connection).send(b"fork")
                forkserver.live(serve)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with contextlib.suppress(ChildProcessError):
            while True:  # the fork's own children, which are being killed too
                os.wait()
        return status

    def get(self, name: str) -> Any:
        if name not in self.shell.user_ns:
            raise NameError(f"the notebook does not define `{name}`")
        return self.shell.user_ns[name]

    def forbid(self, names: list[str]) -> None:
        self.peer.guard = functools.partial(forbidding, frozenset(names), self.libraries)
