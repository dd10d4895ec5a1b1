"""What a sandbox does for itself on a kernel that lets it have no supervisor."""

import _multiprocessing
import ctypes
import errno
import mmap
import sys
from collections.abc import Callable
from typing import Any

from autograder.sandbox import repeatable
from autograder.sandbox.forkserver import libc

_NAMED: Any = _multiprocessing.SemLock
# Audit events of what may be refused without an error in the notebook's own process.
_UNSEEN = """
    subprocess.Popen os.system os.posix_spawn os.fork os.forkpty os.chmod os.utime os.kill
"""
_on_unseen: list[Callable[[], object]] = []
_pages: list[mmap.mmap] = []


class _Unnamed:
    """A semaphore in anonymous shared memory, which forks inherit. It needs no /dev/shm."""

    SEM_VALUE_MAX = _NAMED.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        if not unlink:  # a process that is not a fork is to find it by its name
            _on_unseen[0]()
            raise PermissionError(errno.EACCES, "there are no named semaphores here")
        _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
        libc.sem_init(ctypes.c_void_p(address), 1, value)
        return _NAMED._rebuild(address, kind, maxvalue, None)


def install(on_unseen: Callable[[], object], has_shared_memory: bool) -> None:
    """Calls ``on_unseen`` when something may be refused that nobody would see."""
    _on_unseen.append(on_unseen)
    if not has_shared_memory:
        _multiprocessing.SemLock = _Unnamed

    events = frozenset(_UNSEEN.split())

    def notice(event: str, _: object) -> None:
        if event in events and not repeatable.is_copying():
            on_unseen()

    sys.addaudithook(notice)
