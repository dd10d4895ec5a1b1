"""What a sandbox does for itself on a kernel that lets it have no supervisor."""

import _multiprocessing
import ctypes
import mmap
import sys
from collections.abc import Callable
from typing import Any

from autograder.sandbox.forkserver import libc

_NAMED: Any = _multiprocessing.SemLock
_pages: list[mmap.mmap] = []


class _Unnamed:
    """A semaphore in anonymous shared memory, which forks inherit. It needs no /dev/shm."""

    SEM_VALUE_MAX = _NAMED.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
        libc.sem_init(ctypes.c_void_p(address), 1, value)
        return _NAMED._rebuild(address, kind, maxvalue, None)


def install(on_program: Callable[[], object]) -> None:
    """Calls ``on_program`` as another program starts: nobody would see what it is refused."""
    _multiprocessing.SemLock = _Unnamed

    def notice(event: str, _: object) -> None:
        if event in ("subprocess.Popen", "os.system", "os.posix_spawn"):
            on_program()

    sys.addaudithook(notice)
