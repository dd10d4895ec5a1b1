"""The trusted side's hold on one running notebook.

A statement that hangs or kills its process is cut out, and the notebook is run again without it.
Healthy notebooks pay nothing for that, where a checkpoint at each cell would cost them a fork.
"""

import contextlib
import json
import os
import select
import signal
import socket
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from autograder.sandbox.channel import Channel
from autograder.sandbox.errors import Error
from autograder.sandbox.folders import Folders
from autograder.sandbox.forkserver import Child, MachineError
from autograder.sandbox.limits import Limits, Watch
from autograder.sandbox.link import Cell, Link, Parting, Ran, Stopped, Trace
from autograder.sandbox.wire import Writer

MAX_STARTS = 60
EXIT_SECONDS = 1.0  # for a process that has hung up to end by itself


class NoSandbox(Exception):
    """This machine cannot confine student code."""


class Unsteady(Exception):
    """The notebook keeps ending its process, with no one statement to blame."""


class Session:
    """``prepare`` returns a fresh scratch folder. ``own_files`` are the student's in it."""

    def __init__(
        self,
        control: socket.socket,
        limits: Limits,
        prepare: Callable[[], Folders],
        own_files: Collection[str],
    ) -> None:
        self.control, self.limits = control, limits
        self.prepare, self.own_files = prepare, own_files
        self.cells: list[Cell] = []
        self._last = Ran()
        self._fatal: dict[int, tuple[Error, tuple[str, ...]]] = {}  # by position in ``cells``
        self._starts = 0
        self._held = contextlib.ExitStack()
        self._link: Link | None = None

    def close(self) -> None:
        self._held.close()

    def run(self, cell: Cell) -> Ran:
        link = self._ready()
        self.cells.append(cell)
        if not self._play(link, len(self.cells) - 1):
            self._ready()
        return self._last

    def run_last_again(self, cell: Cell) -> Ran:
        """Returns what ``cell`` gives in the place of the last one, in a notebook run afresh."""
        self.cells.pop()
        self._fatal.pop(len(self.cells), None)
        self.close()
        return self.run(cell)

    def borrow(self, for_calls: bool) -> Link:
        """Returns a link to the notebook, for calls or for a cell. End it before the next.

        It leads to a disposable fork, unless the notebook has threads or processes of its own.
        """
        while True:
            parent = self._ready()
            ours, theirs = socket.socketpair()
            parent.watch.allow(self.limits.seconds)
            with theirs, contextlib.suppress(ConnectionError):
                socket.send_fds(self._sockets, [b"s"], [theirs.fileno()])
            with contextlib.suppress(Stopped):
                is_fork = parent.guarded(partial(self._ask_to_lend, parent, ours, for_calls))
                end = partial(self._give_back, parent, ours, is_fork)
                return Link(ours, parent.watch, parent.trace, end)
            ours.close()

    def _ask_to_lend(self, parent: Link, sock: socket.socket, for_calls: bool) -> bool:
        """The reply to this call comes only when the loan ends."""
        parent.peer.channel.send(Writer(parent.peer).dumps(("call", "lend", (for_calls,), {})))
        return Channel(sock, parent.watch.poll).receive() == b"fork"

    def _give_back(self, parent: Link, sock: socket.socket, is_fork: bool, why: Parting) -> int:
        if not is_fork and why is not Parting.FINISHED:
            sock.close()
            return parent.end(why)
        if why is Parting.HUNG_UP:
            select.select([parent.peer.channel.sock], [], [], EXIT_SECONDS)
        for pid in parent.watch.newcomers() if is_fork else ():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        sock.close()
        parent.watch.allow(self.limits.seconds)
        try:
            status = parent.guarded(parent.peer.await_reply).value
        except Stopped:
            status = None
        return status if type(status) is int else -signal.SIGKILL

    def _ready(self) -> Link:
        """The running notebook, brought back if it died."""
        while not (self._link and self._link.alive):
            self._link = link = self._start()
            all(self._play(link, position) for position in range(len(self.cells)))
        return self._link

    def _play(self, link: Link, position: int) -> bool:
        cell = self.cells[position]
        try:
            ran = Ran() if cell.stop == 0 else link.run(cell)
        except Stopped as stopped:
            self._fatal[position] = stopped.error, link.trace.refusals()
            self.cells[position] = replace(cell, stop=max(link.trace.statements - 1, 0))
            return False
        if position in self._fatal:
            error, refusals = self._fatal[position]
            ran = replace(ran, errors=(*ran.errors, error), refusals=ran.refusals + refusals)
        self._last = ran
        return True

    def _start(self) -> Link:
        self._starts += 1
        if self._starts > MAX_STARTS:
            raise Unsteady(f"the notebook ended its process more than {MAX_STARTS} times")
        self.close()
        folders = self.prepare()
        child = Child(self.control)
        trace, their_trace = os.pipe2(os.O_NONBLOCK)
        self._sockets, their_sockets = socket.socketpair()
        for release in (partial(os.close, trace), self._sockets.close):
            self._held.callback(release)
        places = [str(path) for path in vars(folders).values()]
        order, answer = json.dumps({"folders": places, "own_files": list(self.own_files)}), b""
        with their_sockets, contextlib.suppress(ConnectionError, EOFError):
            socket.send_fds(child.connection, [b"s"], [their_trace, their_sockets.fileno()])
            Channel(child.connection).send(order.encode())
            answer = child.connection.recv(4096)
        os.close(their_trace)
        if not answer.startswith(b"."):
            child.end()
            raise (
                NoSandbox(answer[1:].decode())
                if answer
                else MachineError("a sandbox did not start")
            )
        watch = Watch(child.pid, int(answer[1:]), folders, self.limits)

        def end(why: Parting) -> int:
            if why is Parting.HUNG_UP:
                watch.await_exit(EXIT_SECONDS)
            return child.end()

        link = Link(child.connection, watch, Trace(trace, watch), end)
        self._held.callback(link.end)
        return link
