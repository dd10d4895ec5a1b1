"""The limits on student code, and the watch that the trusted side keeps on them."""

import contextlib
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from autograder.sandbox.channel import POLL_SECONDS
from autograder.sandbox.forkserver import MachineError

MB = 2**20
WALL_FACTOR, WALL_SECONDS = 20, 120
BRIEF_SECONDS = 0.005
MAX_FILES, MAX_PATH = 10_000, 1000


@dataclass(frozen=True)
class Limits:
    """``seconds`` is for one cell or hidden test; the others are for a whole notebook."""

    seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    output_mb: int


class OverLimit(BaseException):
    """Not an ``Exception``, so that a test cannot catch it by accident."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


class Watch:
    """Measures one sandbox's process group.

    Time is processor time plus time spent asleep. Time spent waiting for a processor or a disk is
    not charged, so a busy machine changes no grade.
    """

    def __init__(self, group: int, scratch: Path, limits: Limits) -> None:
        self.group, self.scratch, self.limits = group, scratch, limits
        self._given = self._disk()
        self.allow(limits.seconds)

    def allow(self, seconds: float) -> None:
        """Start a new allowance of time."""
        self._seconds, self._spent = seconds, 0.0
        self._cpu: dict[int, float] | None = None
        self._began = self._polled = time.monotonic()
        self._own_cpu = time.process_time()

    def members(self) -> list[int]:
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == self.group:
                    found.append(pid)
        return found

    def await_exit(self, seconds: float = 1.0) -> None:
        """A process hangs up before it has ended. Killing it then would hide its own exit code."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(psutil.Error):
            while time.monotonic() < deadline:
                states = [psutil.Process(pid).status() for pid in self.members()]
                if not states or psutil.STATUS_ZOMBIE in states:
                    return
                time.sleep(0.005)

    def poll(self, waited: bool) -> None:
        now = time.monotonic()
        if now - self._polled < POLL_SECONDS and not waited:
            return
        self._polled = now
        self._charge(self.check_space(), waited)
        if self._spent > self._seconds:
            raise OverLimit("TimeLimit", f"stopped at the time limit of {self._seconds:g} s")
        if now - self._began > WALL_FACTOR * self._seconds + WALL_SECONDS:
            raise MachineError("the machine was too busy to run the notebook")

    def check_space(self) -> list[int]:
        """Enforce the limits other than time; the group's members."""
        limits, members = self.limits, self.members()
        if len(members) > limits.processes:
            raise OverLimit("ProcessLimit", f"stopped at the limit of {limits.processes} processes")
        # Forks share pages. The exact count is slow, so it follows the one that errs high.
        if all(_memory(members, field) > limits.memory_mb * MB for field in ("rss", "pss")):
            raise self.out_of_memory()
        self._check_disk()
        return members

    def check_after_cell(self) -> None:
        """So that the blame falls on the cell that did it. A brief one can only have made files."""
        if time.monotonic() - self._began < BRIEF_SECONDS:
            self._check_disk()
        else:
            self.check_space()

    def _check_disk(self) -> None:
        limits = self.limits
        size, count = self._disk()
        if size - self._given[0] > limits.disk_mb * MB or count - self._given[1] > MAX_FILES:
            amount = f"{limits.disk_mb} MB or {MAX_FILES:,} files"
            raise OverLimit("DiskLimit", f"stopped at the limit of {amount} written")

    def out_of_memory(self) -> OverLimit:
        return OverLimit(
            "MemoryLimit", f"stopped at the memory limit of {self.limits.memory_mb} MB"
        )

    def check_machine(self) -> None:
        if shutil.disk_usage(self.scratch).free < MB:
            raise MachineError("the disk that holds temporary files is full")

    def _charge(self, members: list[int], asleep: bool) -> None:
        cpu = {}
        for pid in members:
            with contextlib.suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                cpu[pid] = sum(process.cpu_times()[:4])
                asleep = asleep and all(_is_asleep(thread.id) for thread in process.threads())
        own = time.process_time()  # callbacks run here, on the student's behalf
        if self._cpu is not None:
            worked = sum(total - self._cpu.get(pid, 0.0) for pid, total in cpu.items())
            worked += own - self._own_cpu
            self._spent += max(worked, POLL_SECONDS) if asleep else worked
        self._cpu, self._own_cpu = cpu, own

    def _disk(self) -> tuple[int, int]:
        size = count = 0
        for folder, folders, files in os.walk(self.scratch):
            count += len(folders) + len(files)
            if len(folder) > MAX_PATH:  # deeper still, the walk would overflow the stack
                return size, count + 2 * MAX_FILES
            for name in files:
                with contextlib.suppress(OSError):
                    size += os.lstat(os.path.join(folder, name)).st_size
        return size, count


def _is_asleep(thread: int) -> bool:
    return psutil.Process(thread).status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)


def _memory(members: list[int], field: str) -> int:
    total = 0
    for pid in members:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            info = process.memory_info() if field == "rss" else process.memory_full_info()
            total += getattr(info, field)
    return total
