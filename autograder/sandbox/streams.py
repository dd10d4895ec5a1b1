"""A cell's standard streams, and who wrote to stderr: in a test, the course's code reports so."""

import contextlib
import fcntl
import io
import os
import re
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

MAX_TEXT = 100_000  # characters printed by one cell
DESCRIPTORS = {"stdout": 1, "stderr": 2}
_WARNING = re.compile(r".*?:\d+: (.*)")


class Capture:
    """``is_students`` says of a code's file whether the student wrote it; None for a library."""

    def __init__(
        self, show: Callable[[str, str], None], is_students: Callable[[str], bool | None]
    ) -> None:
        self.show, self.is_students = show, is_students
        self.pid = 0
        self.reset()

    def reset(self) -> None:
        self.printed = 0
        self.warnings: set[str] = set()  # those of the course's code
        self.complained = False  # the course's code wrote anything else to stderr
        self.unattributed = False  # somebody wrote to its descriptor

    def take_over(self) -> None:
        """Compiled code and other programs write to the descriptors, which lead to files."""
        self.pid = os.getpid()
        for fd in DESCRIPTORS.values():
            with tempfile.TemporaryFile() as file:
                fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
                os.dup2(file.fileno(), fd)
        sys.stdout, sys.stderr = Stream(self, "stdout"), Stream(self, "stderr")

    def write(self, name: str, text: str, writer: FrameType) -> None:
        by_course = name == "stderr" and bool(text) and not self._by_student(writer)
        if self.pid not in (0, os.getpid()):  # a worker's memory is not the notebook's
            os.write(2 if by_course else 1, text.encode(errors="replace"))
            return
        if by_course:
            is_warning = writer.f_code.co_filename.endswith("warnings.py")
            if is_warning and (warning := _WARNING.match(text)):
                self.warnings.add(warning[1][:200])
            else:
                self.complained = True
        self._keep(name, text)

    def drain(self) -> bool:
        """Shows what was written to the descriptors. Returns whether stderr had any."""
        size = 0
        for name, fd in DESCRIPTORS.items() if self.pid == os.getpid() else ():
            with contextlib.suppress(OSError, ValueError):
                getattr(sys, f"__{name}__").flush()
                if size := os.fstat(fd).st_size:
                    self._keep(name, os.pread(fd, MAX_TEXT, 0).decode(errors="replace"))
                    os.ftruncate(fd, 0)
        return bool(size)

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        """Finds who writes to the descriptor, by looking at each change of hands. This is slow."""
        owners = [False]

        def notice(frame: FrameType, event: str, _: Any) -> None:
            owner = self.is_students(frame.f_code.co_filename)
            if owner is not None and event in ("call", "return"):
                self.complained |= self.drain() and not owners[-1]
                owners.append(owner) if event == "call" else owners.pop()

        sys.setprofile(notice)
        try:
            yield
        finally:
            sys.setprofile(None)

    def _by_student(self, writer: FrameType) -> bool:
        """The innermost code that is not a library's decides, or else what the notebook awaits."""
        for start in (writer, sys._current_frames().get(threading.main_thread().ident or 0)):
            for frame, _ in traceback.walk_stack(start):
                if (is_students := self.is_students(frame.f_code.co_filename)) is not None:
                    return is_students
        return False

    def _keep(self, name: str, text: str) -> None:
        if text and self.printed < MAX_TEXT:
            self.printed += len(text)
            if (excess := self.printed - MAX_TEXT) >= 0:
                notice = f"\n[cut at the output limit of {MAX_TEXT:,} characters]\n"
                text = text[: len(text) - excess] + notice
            self.show(name, text)


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, capture: Capture, name: str) -> None:
        self.capture, self.name = capture, name

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return DESCRIPTORS[self.name]

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.capture.write(self.name, text, sys._getframe(1))
        return len(text)
