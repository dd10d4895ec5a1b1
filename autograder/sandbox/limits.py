"""The limits on student code, and the watch that the trusted side keeps on them."""

import contextlib
import os
import shutil
import time
from dataclasses import dataclass

import psutil

from autograder.causes import Failure
from autograder.sandbox.channel import POLL_SECONDS
from autograder.sandbox.folders import Folders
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

    def __init__(self, name: str, message: str, failure: Failure = Failure.SPACE_LIMIT) -> None:
        super().__init__(message)
        self.name, self.failure = name, failure


class Watch:
    """Measures one sandbox's process group.

    Time is the processor time of the busiest process, plus time spent asleep. Time spent waiting
    for a processor or a disk is not charged, so a busy machine changes no grade.
    """

    def __init__(self, group: int, notebook: int, folders: Folders, limits: Limits) -> None:
        self.group, self.folders, self.limits = group, folders, limits
        self.notebook = notebook
        self._writable, self._refusals = list(map(str, folders.writable)), str(folders.refusals)
        self._given = self._disk()
        self.allow(limits.seconds)

    def allow(self, seconds: float) -> None:
        """Start a new allowance of time."""
        self._seconds, self._spent = seconds, 0.0
        self._cpu: dict[int, tuple[float, float]] | None = None
        self._began = self._polled = time.monotonic()
        self._own_cpu = time.process_time()

    def members(self) -> list[int]:
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == self.group:
                    found.append(pid)
        return found

    def newcomers(self) -> list[int]:
        """Returns the members other than the supervisor and the notebook."""
        return [pid for pid in self.members() if pid not in (self.group, self.notebook)]

    def await_exit(self, seconds: float) -> None:
        """A process hangs up before it has ended. Killing it then would hide its own exit code."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(self.group)
            while time.monotonic() < deadline and leader.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.005)

    def poll(self, waited: bool) -> None:
        now = time.monotonic()
        if now - self._polled < POLL_SECONDS and not waited:
            return
        self._polled = now
        self._charge(self.check_space(), waited)
        if self._spent > self._seconds:
            message = f"stopped at the time limit of {self._seconds:g} s"
            raise OverLimit("TimeLimit", message, Failure.TIME_LIMIT)
        if now - self._began > WALL_FACTOR * self._seconds + WALL_SECONDS:
            raise MachineError("the machine was too busy to run the notebook")

    def check_space(self) -> list[int]:
        """Enforce the limits other than time; the group's members."""
        limits, members = self.limits, self.members()
        if len(members) - 1 > limits.processes:  # one is the supervisor
            raise OverLimit("ProcessLimit", f"stopped at the limit of {limits.processes} processes")
        # Forks share pages. The exact count is slow, so it follows the one that errs high.
        if all(_memory(members, field) > limits.memory_mb * MB for field in ("rss", "pss")):
            raise self.out_of_memory()
        self._check_disk(_unnamed_bytes(members))
        return members

    def check_after_cell(self) -> None:
        """So that the blame falls on the cell that did it. A brief one can only have made files."""
        if time.monotonic() - self._began < BRIEF_SECONDS:
            self._check_disk()
        else:
            self.check_space()

    def _check_disk(self, unnamed: int = 0) -> None:
        limits = self.limits
        size, count = self._disk()
        size, count = size + unnamed - self._given[0], count - self._given[1]
        if size > limits.disk_mb * MB or count > MAX_FILES:
            amount = f"{limits.disk_mb} MB or {MAX_FILES:,} files"
            raise OverLimit("DiskLimit", f"stopped at the limit of {amount} written")

    def out_of_memory(self) -> OverLimit:
        message = f"stopped at the memory limit of {self.limits.memory_mb} MB"
        return OverLimit("MemoryLimit", message, Failure.MEMORY_LIMIT)

    def check_machine(self) -> None:
        if shutil.disk_usage(self.folders.root).free < MB:
            raise MachineError("the disk that holds temporary files is full")

    def _charge(self, members: list[int], asleep: bool) -> None:
        cpu = {}
        for pid in members:
            with contextlib.suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                times = process.cpu_times()
                cpu[pid] = sum(times[:2]), sum(times[2:4])  # its own, and its ended children's
                asleep = asleep and all(_is_asleep(thread.id) for thread in process.threads())
        own = time.process_time()  # callbacks run here, on the student's behalf
        if self._cpu is not None:
            before = self._cpu
            busiest = max((t[0] - before.get(p, (0, 0))[0] for p, t in cpu.items()), default=0)
            ended = sum(t[1] - before.get(p, (0, 0))[1] for p, t in cpu.items())
            counted = sum(sum(times) for pid, times in before.items() if pid not in cpu)
            worked = max(busiest, ended - counted) + own - self._own_cpu
            self._spent += max(worked, POLL_SECONDS) if asleep else worked
        self._cpu, self._own_cpu = cpu, own

    def _disk(self) -> tuple[int, int]:
        size = count = 0
        waiting = list(self._writable)
        while waiting:
            try:
                entries = list(os.scandir(waiting.pop()))
            except PermissionError:  # it could hold anything
                return size, count + 2 * MAX_FILES
            except OSError:
                continue
            count += len(entries)
            for entry in entries:
                if len(entry.path) > len(self._writable[0]) + MAX_PATH:
                    return size, count + 2 * MAX_FILES
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    with contextlib.suppress(OSError):
                        size += entry.stat(follow_symlinks=False).st_size
        with contextlib.suppress(OSError):
            size += os.path.getsize(self._refusals)
        return size, count


def _unnamed_bytes(members: list[int]) -> int:
    """Returns the size of the files that are open, and that no folder lists."""
    sizes = {}
    for pid in members:
        with contextlib.suppress(OSError):
            for name in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    if not (status := os.stat(f"/proc/{pid}/fd/{name}")).st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())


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
