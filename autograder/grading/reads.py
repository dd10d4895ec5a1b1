"""Notices which files the hidden tests read, so that a change to one outdates their results."""

import importlib.util
import os
import stat
import sys
import threading
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

from autograder.bundle import PACKAGE

_LISTING = ("os.listdir", "os.scandir")
_EVENTS = {"open", "sqlite3.connect", "subprocess.Popen", *_LISTING}


class Reads:
    """Python announces most as audit events. Packages are left out: their versions count."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root}/"
        packages = [entry for entry in sys.path if entry.endswith("-packages")]
        libraries = (os.path.dirname(os.__file__), *packages, PACKAGE, "/proc", "/sys", "/dev")
        self._ignored = tuple(f"{folder}/" for folder in libraries)
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(
            lambda event, args: self._notice(event, args) if event in _EVENTS else None
        )

        real = os.stat

        def announced_stat(path: Any, *args: Any, **kwargs: Any) -> os.stat_result:
            """A test may do without a file that is absent, or hand one to compiled code."""
            is_folder = False
            try:
                is_folder = stat.S_ISDIR((status := real(path, *args, **kwargs)).st_mode)
                return status
            finally:
                if not is_folder:
                    self._notice("os.stat", (path,))

        os.stat = announced_stat
        for supporting in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            supporting.add(announced_stat)

    def paths(self) -> set[str]:
        return self._read - self._written

    def _notice(self, event: str, args: tuple[Any, ...]) -> None:
        # What another program reads is known only if its command names it.
        named = _arguments(*args[1:3]) if event == "subprocess.Popen" else args[:1]
        is_write = event == "open" and args[2] & (os.O_WRONLY | os.O_CREAT)
        caller = sys._getframe(2)
        for name in (name for name in named if isinstance(name, str | bytes | os.PathLike)):
            path = os.path.abspath(os.fsdecode(name))
            # The import path is searched for modules, and its folders change with every run.
            is_ignored = f"{path}/".startswith(self._ignored) or path in sys.path
            if (
                not is_ignored
                and not _is_importing(event, caller)
                and self._is_for_the_course(caller)
            ):
                (self._written if is_write else self._read).add(_source(path))

    def _is_for_the_course(self, caller: FrameType) -> bool:
        if threading.current_thread() is not threading.main_thread():  # only a test starts one
            return True
        for frame, _ in traceback.walk_stack(caller):
            file = frame.f_code.co_filename
            if file.startswith(f"{PACKAGE}/"):  # it watches the sandbox while a test waits
                return False
            if file.startswith(self._ignored) and frame.f_code.co_name == "<module>":
                return False  # a package that is loading
            if file.startswith(self._root) and not file.startswith(self._ignored):
                return True
        return False


def _is_importing(event: str, caller: FrameType) -> bool:
    return event in _LISTING and caller.f_code.co_filename.startswith("<frozen importlib")


def _arguments(command: list[Any], folder: Any) -> list[str]:
    """Returns a command's arguments, and the words in each, as paths from its folder."""
    words = (word for part in map(os.fsdecode, command) for word in (part, *part.split()))
    return [os.path.join(os.fsdecode(folder or ""), word) for word in words]


def _source(path: str) -> str:
    try:
        return importlib.util.source_from_cache(path)
    except ValueError:
        return path
