"""Locks the calling process in: Landlock for files, seccomp for system calls.

This runs in the kernel's own Python, so the trusted side works the rules out beforehand.
"""

import contextlib
import ctypes
import os
import pwd
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.sandbox.folders import Folders
from autograder.sandbox.forkserver import die_with_parent, libc

SCOPES_ABI = 6
MAKE_SOCKET = 1 << 9
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_DEVICES = 1, 2, 4, 8, 1 << 6 | 1 << 11
_SCOPE_SOCKETS_AND_SIGNALS = 3
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _FILTER_MODE = 4, 22, 38, 2
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
_CAPABILITY_VERSION_3 = 0x20080522


@dataclass(frozen=True)
class Confinement:
    """With an ``abi`` of 0 there is no Landlock, and the sandbox becomes ``user`` instead."""

    abi: int
    rights: int  # all that this kernel's Landlock governs
    user: str
    readable: list[str]
    listable: list[str]
    hidden: list[str]
    data: list[str]  # the part of ``readable`` that the course added
    calls: dict[str, int]  # the numbers of the system calls
    supervised: str  # seccomp programs, in hexadecimal
    unsupervised: str

    def give_up_rights(self, folders: Folders) -> None:
        """The supervisor does so too, and so can do no more than the sandbox's user."""
        if not self.abi:
            self._become_user(folders)
        checked(libc.capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)))
        checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))

    def _become_user(self, folders: Folders) -> None:
        """That user can read whatever is open to everyone, so no hidden folder may be."""
        user = pwd.getpwnam(self.user)
        folders.root.chmod(0o711)
        for path in (path for top in folders.writable for path in (top, *top.rglob("*"))):
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
        os.setgroups([])
        os.setresgid(*[user.pw_gid] * 3)
        os.setresuid(*[user.pw_uid] * 3)
        die_with_parent()  # a change of user clears it
        for hidden in self.hidden:
            if os.access(hidden, os.X_OK) and not folders.root.is_relative_to(hidden):
                raise OSError(f"{hidden} is open to the user {self.user}")
        if not os.access(os.__file__, os.R_OK):
            raise OSError(f"Python is closed to the user {self.user}")

    def enter(self, folders: Folders) -> int | None:
        """Returns the descriptor on which the supervisor listens, if this kernel gives one."""
        libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)  # the supervisor reads the paths in our memory
        if self.abi:
            rules: list[tuple[str | Path, int]] = [
                *((path, _EXECUTE | _READ_FILE | _READ_DIR) for path in self.readable),
                *((path, _READ_DIR) for path in self.listable),
                (f"/proc/{os.getpid()}", _READ_FILE | _READ_DIR),
                (os.devnull, _READ_FILE | _WRITE_FILE),
                *((path, self.rights & ~_MAKE_DEVICES) for path in folders.writable),
            ]
            restrict(self.rights, rules, scoped=self.abi >= SCOPES_ABI)
        # The second flag came with Linux 5.19. A process that has inherited a listener, as under
        # WSL's mirrored networking, gets no other.
        for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER) if self.supervised else ():
            header, _code = _program(self.supervised)
            if (fd := libc.syscall(self.calls["seccomp"], _SET_FILTER, flags, header)) >= 0:
                return int(fd)
        header, _code = _program(self.unsupervised)
        checked(libc.prctl(_PR_SET_SECCOMP, _FILTER_MODE, header, 0, 0))
        return None


def restrict(rights: int, rules: Iterable[tuple[str | Path, int]], scoped: bool = False) -> None:
    """Takes ``rights`` from the calling thread, except where a rule grants them."""
    handled = struct.pack("QQQ", rights, 0, _SCOPE_SOCKETS_AND_SIGNALS if scoped else 0)
    ruleset = checked(libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path, access in rules:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            fd = os.open(path, os.O_PATH)
            # A file takes no right that is meant for folders.
            if libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", access, fd), 0) < 0:
                rule = struct.pack("=Qi", access & ~_READ_DIR, fd)
                checked(libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
            os.close(fd)
    checked(libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _program(text: str) -> tuple[bytes, object]:
    """Returns the kernel's header for a program, and the buffer that the header points to."""
    code = ctypes.create_string_buffer(bytes.fromhex(text))
    return struct.pack("HP", len(text) // 16, ctypes.addressof(code)), code


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
