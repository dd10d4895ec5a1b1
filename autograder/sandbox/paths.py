"""The supervisor's handling of the system calls that name a file.

Landlock governs most of them, so they proceed, and the supervisor only notes what will be refused.
It makes a call itself where Landlock cannot serve: in the private ``/tmp`` and ``/dev/shm``, for a
change of mode or time, and for a rename before Linux 5.19. It then acts on a descriptor that it has
seen to lie in the sandbox's own folders, so no link that is swapped meanwhile can lead it outside.
"""

import contextlib
import ctypes
import errno
import os
import re
from collections.abc import Callable
from typing import Any

from autograder.sandbox.access_log import PROCESS, AccessLog
from autograder.sandbox.confine import checked
from autograder.sandbox.forkserver import libc
from autograder.sandbox.notifications import Request
from autograder.sandbox.path_calls import MOVING, OPENING, PATH_CALLS, RUNNING, PathCall

_AT_FDCWD, _AT_NOFOLLOW, _AT_FOLLOW_OR_EMPTY = -100, 0x100, 0x1400
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_TEMPORARY = re.compile(r"(/tmp|/var/tmp|/dev/shm)(?:/+([^/]*)(.*))?", re.DOTALL)
_ITS_OWN = re.compile(r"/proc/(?:thread-)?self\b|/dev(?=/fd\b)|/dev/std(in|out|err)$")
_STAT = 144 if os.uname().machine in ("x86_64", "ppc64le", "s390x") else 128
_RESULT_BYTES = {"S": _STAT, "X": 256, "V": 120}
_TIMES_BYTES = {"t": 16, "T": 32}


class Refused(OSError):
    """The sandbox does not permit this. ``what`` names it for the instructor, unless harmless."""

    def __init__(self, what: str = "", number: int = errno.EACCES) -> None:
        super().__init__(number, what)
        self.what = what


class Paths:
    """``later`` runs work that may block, such as opening a pipe, in a thread of its own."""

    def __init__(self, log: AccessLog, later: Callable[[Request, Callable[[], int]], None]) -> None:
        self.log, self.later, self.tmp = log, later, str(log.folders.tmp)
        # A folder of the real /tmp that holds the course or this sandbox stays what it is.
        known = (*log.rules.readable, *log.rules.hidden, str(log.folders.root))
        self.kept = {match.group(1, 2) for p in known if (match := _TEMPORARY.fullmatch(p))}

    def handle(self, request: Request) -> None:
        if request.name == "fchmod":
            request.name, request.args = "fchmodat", [request.args[0], 0, request.args[1]]
        elif request.name == "creat":
            flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
            request.name, request.args = "open", [request.args[0], flags, request.args[1]]
        call = PATH_CALLS[request.name]
        if request.name in OPENING:
            return self._open(request, call.arguments.index("P"))
        named = {}
        for i, letter in enumerate(call.arguments):
            if letter in "Pp":
                folder = request.integer(i - 1) if call.arguments[i - 1] == "d" else _AT_FDCWD
                named[i] = self.absolute(request, request.text(i), folder)
        is_private = any(self.private(path) != path for path in named.values())
        if call.arguments.startswith("s"):  # a link, which may lead into the private folder
            is_private |= self.private(target := request.text(0)) != target
        if request.name in RUNNING:
            self._note_run(call, *named.values())
        elif is_private or call.escapes_landlock or request.name in MOVING:
            return request.answer(self._perform(request, call, named))
        elif call.verb:
            (path,) = named.values()
            if request.name.startswith(("unlink", "rmdir")) == os.path.lexists(path):
                self.log.writing(call.verb, path)
        elif self.log.data:
            self.log.depending_on(os.path.realpath(*named.values()), folders=False)
        return request.proceed()

    def absolute(self, request: Request, path: str, folder: int = _AT_FDCWD) -> str:
        """Returns the path that names, for the supervisor, what ``path`` does for the caller."""
        if not path.startswith("/"):
            start = "cwd" if folder == _AT_FDCWD else f"fd/{folder}"
            link = f"/proc/{request.pid}/{start}"
            return os.path.join(os.readlink(link), path) if path else link
        if own := _ITS_OWN.match(path):
            stream = f"/fd/{('in', 'out', 'err').index(own[1])}" if own[1] else ""
            return f"/proc/{request.pid}{stream}{path[own.end() :]}"
        return path

    def private(self, path: str) -> str:
        """Returns the path in the sandbox's own temporary folder that stands for ``path``."""
        match = _TEMPORARY.fullmatch(path)
        if not match or match[2] in (None, "", ".", "..") or match.group(1, 2) in self.kept:
            return path
        return f"{self.tmp}/{match[2]}{match[3]}"

    def pin(self, held: contextlib.ExitStack, verb: str, path: str, follow: bool) -> str:
        """Returns a path that cannot lead out of the sandbox's own folders, whatever changes."""
        target, name = self.private(path), ""
        if not follow:
            target, name = os.path.split(target.rstrip("/"))
        if name in (".", ".."):
            target, name = os.path.join(target, name), "."
        held.callback(os.close, fd := os.open(target, os.O_PATH))
        pinned = f"/proc/self/fd/{fd}"
        if not (os.readlink(pinned) + "/").startswith(self.log.writable):
            raise Refused("" if "__pycache__" in path else f"{verb} `{self.log.shown(path)}`")
        return f"{pinned}/{name}" if name else pinned

    def _perform(self, request: Request, call: PathCall, named: dict[int, str]) -> int:
        """Makes the same call with pinned paths, and hands its result back."""
        letters, results = call.arguments, {}
        follow = not ("f" in letters and request.args[letters.index("f")] & _AT_NOFOLLOW)
        values: list[Any] = [ctypes.c_long(value) for value in request.args]
        with contextlib.ExitStack() as held:
            for i, letter in enumerate(letters):
                if i in named:
                    verb, follows = call.verb or "looking at", follow and letter == "P"
                    values[i] = os.fsencode(self.pin(held, verb, named[i], follows))
                elif letter == "s":
                    values[i] = os.fsencode(self.private(request.text(i)))
                elif letter in _TIMES_BYTES and request.args[i]:
                    values[i] = request.read(i, _TIMES_BYTES[letter]).ljust(32, b"\0")
                elif letter in _RESULT_BYTES or letter == "B":
                    size = _RESULT_BYTES.get(letter) or max(min(request.integer(i + 1), 4096), 0)
                    values[i] = results[i] = ctypes.create_string_buffer(size)
                elif letter == "l":
                    values[i] = request.integer(i) & ~_AT_FOLLOW_OR_EMPTY
            if "B" in letters:
                values[letters.index("B") + 1] = len(values[letters.index("B")])
            if "chmod" in request.name:  # no program may keep the rights of whoever grades
                values[len(letters) - 1] = request.args[len(letters) - 1] & 0o1777
            result = checked(libc.syscall(self.log.rules.calls[request.name], *values))
        for i, buffer in results.items():
            request.write(i, buffer.raw[:result] if letters[i] == "B" else buffer.raw)
        return result

    def _open(self, request: Request, position: int) -> None:
        folder = request.integer(0) if position else _AT_FDCWD
        path = self.absolute(request, request.text(position), folder)
        flags, mode = request.integer(position + 1), request.args[position + 2] & 0o755
        # Before Linux 6.2, Landlock lets a read-only open truncate the file.
        if flags & os.O_TRUNC and flags & os.O_ACCMODE not in (os.O_WRONLY, os.O_RDWR):
            raise Refused(f"emptying `{self.log.shown(path)}`")
        if (match := _TEMPORARY.fullmatch(path)) and match[2] in (None, "", ".") and not match[3]:
            return self.later(request, lambda: self._open_private(request, self.tmp, flags, mode))
        if self.private(path) != path:
            return self.later(request, lambda: self._open_private(request, path, flags, mode))
        if flags & _WRITING:
            self.log.writing("writing", path, follow=True)
        elif not flags & os.O_PATH and (process := self.log.reading(path)):
            return request.answer(self._open_process(request, process, flags))
        return request.proceed()

    def _open_private(self, request: Request, path: str, flags: int, mode: int) -> int:
        with contextlib.ExitStack() as held:
            exists = os.path.exists(self.private(path))
            needed = os.path.dirname(path) if flags & os.O_CREAT else path
            if not os.path.exists(self.private(needed)) and os.path.exists(needed):
                raise Refused(f"the machine's own `{needed}`", errno.ENOENT)
            pinned = self.pin(held, "opening", path, follow=exists)
            ours = flags & ~os.O_NOFOLLOW if exists else flags | os.O_NOFOLLOW
            held.callback(os.close, fd := os.open(pinned, ours & ~os.O_PATH, mode))
            return request.give(fd, flags)

    def _open_process(self, request: Request, path: str, flags: int) -> int:
        """The sandbox's processes may read of each other, and find that there are no others."""
        with contextlib.ExitStack() as held:
            held.callback(os.close, pinned := os.open(path, os.O_PATH))
            match = PROCESS.fullmatch(os.readlink(f"/proc/self/fd/{pinned}"))
            if not match or (match[1] and not _is_sandboxed(int(match[1]))):
                raise Refused(number=errno.ENOENT)
            held.callback(os.close, fd := os.open(f"/proc/self/fd/{pinned}", os.O_RDONLY))
            return request.give(fd, flags)

    def _note_run(self, call: PathCall, path: str) -> None:
        """No other process can run a program or change folder in the caller's place."""
        if self.private(path) != path and os.path.exists(self.private(path)):
            self.log.refused(f"{call.verb} `{path}`")
        elif call is not PATH_CALLS["chdir"]:
            self.log.reading(path)


def _is_sandboxed(pid: int) -> bool:
    return os.getpgid(pid) == os.getpgrp() and not os.path.exists(f"/proc/self/task/{pid}")
