"""A system call that seccomp has paused and handed to the supervisor. See seccomp_unotify(2)."""

import contextlib
import ctypes
import fcntl
import os
import struct
from dataclasses import dataclass

_RECEIVE, _SEND, _IS_VALID, _ADD_FD = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_SET_FLAGS, _WAKE_ON_THIS_CORE = 0x40082104, 1
_CONTINUE, _AT_THAT_NUMBER = 1, 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_MAX_PATH = 4096


def hurry(listener: int) -> None:
    """From Linux 6.6, a call can be answered without a trip through the scheduler."""
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_THIS_CORE)


@dataclass(slots=True)
class Request:
    """The caller may change its memory at any time, so a check of it must not end in ``proceed``
    unless Landlock makes that check again."""

    listener: int
    id: int
    pid: int
    name: str
    args: list[int]

    @classmethod
    def receive(cls, listener: int, names: dict[int, str]) -> "Request":
        buffer = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, buffer)
        key, pid, _, number, _, _, *args = _NOTIFICATION.unpack(buffer)
        return cls(listener, key, pid, names.get(number, f"number {number}"), args)

    def integer(self, position: int) -> int:
        return ctypes.c_int(self.args[position]).value

    def read(self, position: int, size: int) -> bytes:
        fd = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(fd, size, self.args[position])
        finally:
            os.close(fd)

    def text(self, position: int) -> str:
        data = self.read(position, _MAX_PATH) if self.args[position] else b""
        return os.fsdecode(data.partition(b"\0")[0])

    def write(self, position: int, data: bytes) -> None:
        with open(f"/proc/{self.pid}/mem", "r+b", buffering=0) as memory:
            fcntl.ioctl(self.listener, _IS_VALID, struct.pack("Q", self.id))  # it is still theirs
            os.pwrite(memory.fileno(), data, self.args[position])

    def give(self, fd: int, flags: int, number: int | None = None) -> int:
        """Returns the number that a copy of ``fd`` has in the caller."""
        how = 0 if number is None else _AT_THAT_NUMBER
        order = struct.pack("QIIII", self.id, how, fd, number or 0, flags & os.O_CLOEXEC)
        return int(fcntl.ioctl(self.listener, _ADD_FD, bytearray(order)))

    def answer(self, value: int = 0, error: int = 0, flags: int = 0) -> None:
        with contextlib.suppress(FileNotFoundError):  # the caller was interrupted
            fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", self.id, value, -error, flags))

    def proceed(self) -> None:
        self.answer(flags=_CONTINUE)
