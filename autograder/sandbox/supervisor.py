"""The sandbox's parent, which answers the system calls that seccomp does not allow outright.

It runs no student code. It makes for the sandbox the calls that are safe only for some files or
processes, and writes down what is refused, which Landlock and seccomp would tell nobody. It is the
parent because most systems let only an ancestor read the memory of a process.
"""

import contextlib
import errno
import os
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from autograder.sandbox import confine, forkserver, notifications
from autograder.sandbox.access_log import AccessLog
from autograder.sandbox.confine import Confinement
from autograder.sandbox.folders import Folders
from autograder.sandbox.notifications import Request
from autograder.sandbox.path_calls import PATH_CALLS
from autograder.sandbox.paths import Paths, Refused

SIGNAL_CALLS = {"kill": 1, "tkill": 1, "tgkill": 2}  # the position of the signal
# A stopped process uses no time and is not asleep, so it could outlast the time limit.
STOPPING = {signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
# Programs ask what a file or process can do with these, and take no for an answer.
_QUESTIONS = {"ioctl": errno.ENOTTY, "prctl": errno.EINVAL, "fcntl": errno.EINVAL}
_MAX_ADDRESS = 107


class Supervisor:
    def __init__(self, rules: Confinement, folders: Folders, real_home: str) -> None:
        self.rules, self.folders = rules, folders
        self.log = AccessLog(rules, folders, real_home)
        self.is_regrouped = False

    def start_sandbox(self, theirs: Callable[[], object]) -> bool:
        """Returns in a confined child, with whether it is supervised. This process stays outside.

        ``theirs`` closes here the descriptors that are the child's alone.
        """
        self.rules.give_up_rights(self.folders)
        outside, inside = socket.socketpair()
        if child := os.fork():
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            theirs()
            inside.close()
            self._supervise(child, socket.recv_fds(outside, 1, 1)[1])
        forkserver.die_with_parent()
        forkserver.adopt_orphans()  # so that every process of the sandbox stays a descendant
        self.log.close()
        with outside, inside:
            if (listener := self.rules.enter(self.folders)) is not None:
                socket.send_fds(inside, [b"l"], [listener])
                os.close(listener)
        return listener is not None

    def _supervise(self, child: int, listeners: list[int]) -> NoReturn:
        """Ends as the child does, so that whoever waits for this process learns how."""
        self.child = child
        for listener in listeners:
            threading.Thread(target=self._listen, args=(listener,), daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            with contextlib.suppress(OSError):
                signal.signal(-status, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
            signal.raise_signal(-status)
        os._exit(status)

    def _listen(self, listener: int) -> None:
        notifications.hurry(listener)
        names = {number: name for name, number in self.rules.calls.items()}
        self.paths = Paths(self.log, self._later)
        while True:
            try:
                request = Request.receive(listener, names)
            except FileNotFoundError:  # the caller was interrupted
                continue
            self._attempt(request, self._handle)

    def _attempt(self, request: Request, handle: Callable[[Request], object]) -> None:
        try:
            handle(request)
        except Refused as refused:
            self.log.refused(refused.what)
            request.answer(error=refused.errno or errno.EACCES)
        except Exception as error:
            request.answer(error=getattr(error, "errno", None) or errno.ENOSYS)

    def _later(self, request: Request, work: Callable[[], int]) -> None:
        arguments = (request, lambda request: request.answer(work()))
        threading.Thread(target=self._attempt, args=arguments, daemon=True).start()

    def _handle(self, request: Request) -> None:
        if request.name in PATH_CALLS:
            self.paths.handle(request)
        elif request.name in SIGNAL_CALLS:
            self._signal(request)
        elif request.name in ("bind", "connect"):
            self._later(request, lambda: self._join(request))
        elif request.name in ("setsid", "setpgid"):
            # Everything stays in the group, to be ended with it. Only a signal would show that.
            self.is_regrouped = True
            request.answer(error=errno.EPERM if request.pid == self.child else 0)
        elif request.name in _QUESTIONS:
            raise Refused(number=_QUESTIONS[request.name])
        elif request.name == "socket":
            # Libraries test for IPv6 as they load. Whoever wants the network tries IPv4 too.
            is_probe = request.integer(0) in (socket.AF_INET6, socket.AF_NETLINK)
            raise Refused("" if is_probe else "the network")
        else:
            raise Refused(f"the system call `{request.name}`", errno.ENOSYS)

    def _signal(self, request: Request) -> None:
        position = SIGNAL_CALLS[request.name]
        target, group = request.integer(position - 1), os.getpgrp()
        if request.integer(position) in STOPPING:
            raise Refused("pausing a process", errno.EPERM)
        if target <= 0 and self.is_regrouped:
            raise Refused("a process group of its own", errno.EPERM)
        if target not in (0, -group) and (target < 0 or os.getpgid(target) != group):
            raise Refused("a signal to a process outside", errno.EPERM)
        request.proceed()

    def _join(self, request: Request) -> int:
        """Binds or connects a new socket in the sandbox's folders, in the place of the caller's."""
        address = request.read(1, min(request.integer(2), _MAX_ADDRESS + 3))
        name = os.fsdecode(address[2:].partition(b"\0")[0])
        if int.from_bytes(address[:2], sys.byteorder) != socket.AF_UNIX or not name:
            raise Refused("a socket that is not a file")
        if name.startswith(("/run/", "/var/run/")):  # the C library asks the system's services
            raise Refused()
        path, number = self.paths.absolute(request, name), request.integer(0)
        facts = Path(f"/proc/{request.pid}/fdinfo/{number}").read_text()
        flags = int(re.findall(r"flags:\s*(\d+)", facts)[0], 8)
        with contextlib.ExitStack() as held, socket.socket(socket.AF_UNIX) as new:
            new.setblocking(not flags & os.O_NONBLOCK)
            pinned = self.paths.pin(held, "the socket", path, follow=request.name == "connect")
            if request.name == "connect":
                new.connect(pinned)
            else:
                # A socket tells the name that it was bound by, and others connect to that. So it
                # gets its true name, and Landlock keeps this thread from making it elsewhere.
                if self.rules.abi:
                    right = confine.MAKE_SOCKET
                    confine.restrict(right, [(folder, right) for folder in self.folders.writable])
                true_name = self.paths.private(path)
                new.bind(true_name if len(os.fsencode(true_name)) <= _MAX_ADDRESS else pinned)
            request.give(new.fileno(), flags, number)
        return 0
