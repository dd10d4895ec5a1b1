"""Writes down what a sandbox is refused, and the shared data on which its result rests.

Landlock tells nobody what it refuses, so that is worked out here from the same rules.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.sandbox.confine import Confinement
from autograder.sandbox.folders import Folders

PROCESS = re.compile(r"/proc(?:/(\d+)(?:/.*)?)?", re.DOTALL)
_MAX_READS = 200_000  # noted for one notebook
# Programs look at these as they start, or name their threads there, and do as well without.
_HARMLESS = (
    "/dev/tty",
    "/sys/",
    "/proc/",
    "/run/",
    "/var/run/",
    "/etc/selinux/",
    "/etc/pip.",
    "/etc/xdg/",
)


def _prefixes(trees: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(f"{tree}/" for tree in trees)


def _real(path: str) -> str:
    """Returns where an existing path leads, faster than ``os.path.realpath`` does."""
    fd = os.open(path, os.O_PATH)
    try:
        return os.readlink(f"/proc/self/fd/{fd}")
    finally:
        os.close(fd)


class AccessLog:
    """Its files lie beside the sandbox's folders, where only the supervisor can write."""

    def __init__(self, rules: Confinement, folders: Folders, real_home: str) -> None:
        self.rules, self.folders = rules, folders
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        self.files = {log: os.open(log, flags, 0o600) for log in (folders.refusals, folders.reads)}
        self.writable, self.data = _prefixes(folders.writable), _prefixes(rules.data)
        self.readable = _prefixes([*rules.readable, os.devnull]) + self.writable
        self.engine = str(Path(__file__).parents[1])
        self.stand_ins = {folders.mirror: str(folders.top), folders.home: real_home}
        self.read: set[str] = set()

    def close(self) -> None:
        for fd in self.files.values():
            os.close(fd)

    def refused(self, what: str) -> None:
        if what:
            self._append(self.folders.refusals, what)

    def _append(self, log: Path, text: str) -> None:
        with contextlib.suppress(OSError):
            os.write(self.files[log], json.dumps(text).encode() + b"\n")

    def reading(self, path: str) -> str:
        """Returns the path if it is that of a process, which Landlock knows too little to judge."""
        try:
            real = _real(path)
        except FileNotFoundError:
            self.depending_on(os.path.realpath(path) if self.data else "")
            if (outside := self.shown(path)) != path and os.path.exists(outside):
                self._unless_harmless("reading", outside)
            return ""
        except OSError:
            return ""
        if PROCESS.fullmatch(real):
            return real
        self.depending_on(real)
        if not (real + "/").startswith(self.readable) and real not in self.rules.listable:
            self._unless_harmless("reading", real)
        return ""

    def depending_on(self, real: str, folders: bool = True) -> None:
        """A result rests on the shared data that was read, or was looked for."""
        is_new = (real + "/").startswith(self.data) and real not in self.read
        if is_new and len(self.read) < _MAX_READS and (folders or not os.path.isdir(real)):
            self.read.add(real)
            self._append(self.folders.reads, real)

    def writing(self, verb: str, path: str, follow: bool = False) -> None:
        with contextlib.suppress(OSError):
            folder, name = os.path.split(path.rstrip("/"))
            real = _real(path) if follow and os.path.exists(path) else f"{_real(folder)}/{name}"
            if real != os.devnull and not (real + "/").startswith(self.writable):
                self._unless_harmless(verb, real)

    def _unless_harmless(self, verb: str, path: str) -> None:
        is_file = path.startswith("/") and not path.startswith("/memfd:")
        harmless = path.startswith((*_HARMLESS, self.engine)) or "__pycache__" in path
        if self.rules.abi and is_file and not harmless:
            self.refused(f"{verb} `{self.shown(path)}`")

    def shown(self, path: str) -> str:
        """Returns the place on the real disk for which ``path`` stands, if it stands for one."""
        if path.startswith(str(self.folders.root)):
            inside = Path(os.path.normpath(path))
            for stand_in, real in self.stand_ins.items():
                if inside.is_relative_to(stand_in) and not inside.is_relative_to(self.folders.work):
                    relative = inside.relative_to(stand_in)
                    # Whoever grades has settings of their own, which a student would not have.
                    return path if str(relative).startswith(".") else str(real / relative)
        return path
