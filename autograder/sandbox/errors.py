"""An exception as plain data, and back."""

import builtins
import errno
import math
import os
import re
import sys
import traceback
from typing import Any, NamedTuple

from autograder.causes import Failure
from autograder.sandbox.shortcuts import ForbiddenCall

MAX_MESSAGE = 4000
CELL_FILE = re.compile(r"<cell (\d{1,6})>")
_REFUSALS = (errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EXDEV, errno.EINTR)


class Opaque(AttributeError):
    """Something other than a call was wanted of a function from the other side of the wire."""


class NoKernel(AttributeError):
    pass


_FAILURES = {
    NoKernel: Failure.REFUSED,
    Opaque: Failure.NOT_CARRIED,
    AssertionError: Failure.ASSERTION,
    NameError: Failure.UNDEFINED,
    FileNotFoundError: Failure.NO_FILE,
    ForbiddenCall: Failure.FORBIDDEN,
    SystemExit: Failure.EXITED,
    ModuleNotFoundError: Failure.NO_PACKAGE,
}


def cell_file(index: int) -> str:
    return f"<cell {index}>"


class Error(NamedTuple):
    """``bases`` names the classes it derives from; ``frames`` has (cell, line), outermost first."""

    failure: Failure
    name: str
    message: str
    bases: tuple[str, ...] = ()
    frames: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name

    def plain(self) -> tuple[Any, ...]:
        """Returns the form that crosses the wire, which ``checked`` reads."""
        return (self.failure.value, *self[1:])


class RemoteError(Exception):
    """Base of every exception raised again on the other side of the wire."""

    error: Error

    def __str__(self) -> str:
        return self.error.message


def describe(exception: BaseException) -> Error:
    if isinstance(exception, RemoteError):
        return exception.error
    places = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(exception.__traceback__)]
    try:
        message = str(exception)
    except Exception:
        message = ""
    if isinstance(exception, SyntaxError):
        places.append((exception.filename or "", exception.lineno or 1))
        message = exception.msg or ""
    frames = [(int(m[1]), line or 1) for file, line in places if (m := CELL_FILE.fullmatch(file))]
    bases = tuple(kind.__name__ for kind in type(exception).__mro__)
    shown = tuple(frames[:1] + frames[1:][-8:])
    return Error(_failure(exception), bases[0], message[:MAX_MESSAGE], bases, shown)


def _failure(exception: BaseException) -> Failure:
    if type(exception) is NotImplementedError:
        return Failure.UNANSWERED
    if isinstance(exception, OSError) and exception.errno in _REFUSALS:
        return Failure.REFUSED
    if isinstance(exception, OSError) and exception.errno == errno.EFBIG:
        return Failure.SPACE_LIMIT
    if isinstance(exception, MemoryError) and not _exceeds_the_machine(exception):
        return Failure.MEMORY_LIMIT
    # pandas, for one, raises an ImportError of its own for a package that it can do without.
    if isinstance(exception, ImportError) and isinstance(exception.__context__, ImportError):
        return Failure.NO_PACKAGE
    known = (failure for kind, failure in _FAILURES.items() if isinstance(exception, kind))
    return next(known, Failure.RAISED)


def _exceeds_the_machine(exception: Any) -> bool:
    """Returns whether NumPy was asked for an array that would fail without any limit of ours."""
    try:
        size = math.prod(exception.shape) * exception.dtype.itemsize
    except AttributeError:
        return False
    return bool(size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))


def checked(data: Any) -> Error:
    """An ``Error`` from what the peer says is one. A lie about its failure gains only a review."""
    failure, name, message, bases, frames = data
    return Error(
        Failure(failure[:100] + ""),
        name[:100] + "",
        message[:MAX_MESSAGE] + "",
        tuple(base[:100] + "" for base in bases[:20]),
        tuple((int.__index__(cell), int.__index__(line)) for cell, line in frames[:10]),
    )


def rebuild(error: Error) -> RemoteError:
    """An exception that ``except`` and ``pytest.raises`` catch as they would the original."""
    known = {name: kind for name, kind in vars(builtins).items() if isinstance(kind, type)}
    if linalg := sys.modules.get("numpy.linalg"):
        known["LinAlgError"] = linalg.LinAlgError
    plain = known.keys() - {"Exception", "ExceptionGroup"}
    kinds = [known[base] for base in error.bases if base in plain]
    members = {"__init__": lambda self: None, "error": error}
    bases = [kind for kind in kinds if issubclass(kind, Exception)][:1]
    return type("RemoteError", (RemoteError, *bases), members)()
