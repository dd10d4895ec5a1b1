"""The system calls that student code may make by itself, as a seccomp program.

Any other goes to the supervisor, which makes it on the sandbox's behalf or refuses and names it.
"""

import errno
import fcntl
import os
import socket
import tempfile
import termios
from pathlib import Path

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

from autograder.sandbox.path_calls import PATH_CALLS
from autograder.sandbox.supervisor import SIGNAL_CALLS, STOPPING

_DESCRIPTORS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close
    close_range fstat fstatfs getdents getdents64 getcwd fchdir ftruncate fsync fdatasync umask
    flock fadvise64 sendfile copy_file_range splice tee dup dup2 dup3 pipe pipe2 memfd_create
"""
_WAITING = """
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 futex nanosleep clock_nanosleep pause sched_yield wait4 waitid
    restart_syscall sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    setsockopt listen accept accept4 signalfd signalfd4 timerfd_create timerfd_settime
    timerfd_gettime
"""
_ITSELF = """
    brk mmap munmap mremap mprotect madvise msync mincore membarrier mlock munlock fork vfork exit
    exit_group arch_prctl set_tid_address set_robust_list rseq rt_sigaction rt_sigprocmask
    rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack alarm setitimer getitimer
    timer_create timer_settime timer_gettime timer_delete capget getpriority getsid getpgid
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    setuid setgid setresuid setresgid getrlimit setrlimit getrusage times uname sysinfo getrandom
    getcpu sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min clock_gettime clock_getres gettimeofday time
"""
# These succeed and do nothing.
_IGNORED = "chown fchown lchown fchownat setpriority sched_setaffinity sync syncfs"
_UNSUPPORTED = """
    listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr
    removexattr lremovexattr fremovexattr
"""
# Libraries try these, and do without them on an older kernel.
_ABSENT = """
    clone3 openat2 fchmodat2 pidfd_open io_uring_setup mbind get_mempolicy set_mempolicy
    sched_getattr sched_setscheduler
"""

_NEW_NAMESPACE_OR_PARENT, _AT_EMPTY_PATH = 0x7E028000, 0x1000
_IOCTLS = ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX")
_FCNTLS = ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL", "GETLK", "SETLK", "SETLKW")
# Locks on open files, the size of a pipe, and seals. Not every build of Python names them.
_NEWER_FCNTLS = (36, 37, 38, 1031, 1032, 1033, 1034)
_PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME = 1, 15, 16
_HIGHEST_CALL = 512


def numbers() -> dict[str, int]:
    found = {}
    for number in range(_HIGHEST_CALL):
        try:
            found[seccomp.resolve_syscall(seccomp.Arch.NATIVE, number).decode()] = number
        except ValueError:
            continue
    return found


class _Filter:
    def __init__(self, otherwise: int) -> None:
        self.rules, self.otherwise = seccomp.SyscallFilter(otherwise), otherwise
        self.allow(_DESCRIPTORS + _WAITING + _ITSELF)
        self.add(seccomp.ERRNO(0), _IGNORED)
        self.add(seccomp.ERRNO(errno.ENOTSUP), _UNSUPPORTED)
        self.add(seccomp.ERRNO(errno.ENOSYS), _ABSENT)
        # Neither can reach an address without `connect` or `bind`, as a datagram socket could.
        local = Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 15, socket.SOCK_STREAM)
        self.allow("socket socketpair", *local)
        self.allow("clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0))
        self.allow("prlimit64", Arg(0, EQ, 0))
        self.allow("fallocate", Arg(1, EQ, 0))
        self.allow("prctl", Arg(0, EQ, _PR_SET_PDEATHSIG), Arg(1, EQ, 9))
        for option in (_PR_SET_NAME, _PR_GET_NAME):
            self.allow("prctl", Arg(0, EQ, option))
        for name in _IOCTLS:
            self.allow("ioctl", Arg(1, EQ, getattr(termios, name)))
        for command in (*(getattr(fcntl, "F_" + name) for name in _FCNTLS), *_NEWER_FCNTLS):
            self.allow("fcntl", Arg(1, EQ, command))

    def add(self, action: int, names: str, *conditions: Arg) -> None:
        for name in names.split() if action != self.otherwise else ():
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
                self.rules.add_rule(action, name, *conditions)

    def allow(self, names: str, *conditions: Arg) -> None:
        self.add(seccomp.ALLOW, names, *conditions)

    def hexadecimal(self) -> str:
        with tempfile.TemporaryFile() as file:
            self.rules.export_bpf(file)
            file.seek(0)
            return file.read().hex()


def supervised() -> str:
    """Returns none where the kernel cannot pause a call, or lets no parent read a child's paths."""
    if _PTRACE_SCOPE.exists() and int(_PTRACE_SCOPE.read_text()) > 1:
        return ""
    try:
        program = _Filter(seccomp.NOTIFY)
    except OSError:
        return ""
    program.allow("newfstatat", Arg(3, MASKED_EQ, _AT_EMPTY_PATH, _AT_EMPTY_PATH))  # fstat
    return program.hexadecimal()


def unsupervised(signals: bool, own_user: bool) -> str:
    """For a kernel that gives no listener. Landlock, or the user's rights, govern paths alone.

    ``signals`` permits sending them, where they cannot reach a process outside.
    """
    program = _Filter(seccomp.ERRNO(errno.ENOSYS))
    opening = {"open": 1, "openat": 2}
    changing = [name for name, call in PATH_CALLS.items() if call.escapes_landlock]
    program.allow(" ".join(PATH_CALLS.keys() - opening.keys() - set(changing)))
    # So that `shutil.copy` works, a change of mode or time succeeds and does nothing.
    changing = [name for name in changing if own_user or name != "truncate"]
    program.add(seccomp.ALLOW if own_user else seccomp.ERRNO(0), " ".join(changing))
    # Before Linux 6.2, Landlock lets a read-only open truncate the file.
    for name, flags in opening.items():
        program.allow(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            program.allow(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    for name, position in SIGNAL_CALLS.items() if signals else ():
        for number in set(range(32)) - STOPPING:
            program.allow(name, Arg(position, EQ, number))
    return program.hexadecimal()
