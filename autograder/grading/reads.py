"""Notices which files the hidden tests read, so that a change to one outdates their results."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from autograder.sandbox.policy import ENGINE

_BY_PATH = ("open", "os.listdir", "os.scandir", "sqlite3.connect")


class Reads:
    """Python announces these as audit events. Packages are left out: their versions count."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()

    def begin(self, scratch: Path) -> None:
        packages = [entry for entry in sys.path if entry.endswith("-packages")]
        libraries = (
            os.path.dirname(os.__file__),
            *packages,
            ENGINE,
            scratch,
            "/proc",
            "/sys",
            "/dev",
        )
        self._ignored = tuple(f"{folder}/" for folder in libraries)
        sys.addaudithook(self._notice)

    def paths(self) -> set[str]:
        return self._read - self._written

    def _notice(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _BY_PATH:
            named, is_write = args[:1], event == "open" and args[2] & (os.O_WRONLY | os.O_CREAT)
        elif event == "subprocess.Popen":  # what another program reads is known only by name
            named, is_write = args[1], False
        else:
            return
        for name in named:
            if isinstance(name, str | bytes | os.PathLike):
                path = os.path.abspath(os.fsdecode(name))
                if not (path + "/").startswith(self._ignored) and not _is_pythons_own(event):
                    (self._written if is_write else self._read).add(_source(path))


def _is_pythons_own(event: str) -> bool:
    """The import system and pytest list folders, which change with every run, to find modules."""
    if event not in ("os.listdir", "os.scandir"):
        return False
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(
        ("importlib", "_pytest", "_frozen")
    )


def _source(path: str) -> str:
    is_cached = os.path.basename(os.path.dirname(path)) == "__pycache__"
    try:
        return importlib.util.source_from_cache(path) if is_cached else path
    except ValueError:
        return path
