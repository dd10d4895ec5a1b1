"""One machine's judge and warm parent, started for one assignment. Safe to call from threads."""

import contextlib
import dataclasses
import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.causes import Failure
from autograder.course.files import Files, write_tree
from autograder.grading.job import Contents, Job, Outcome
from autograder.sandbox.folders import remove_tree
from autograder.sandbox.forkserver import Child, MachineError
from autograder.sandbox.launch import start_server, start_warm_parent
from autograder.sandbox.policy import Policy

# Seconds before each new attempt. A killed server stops answering before it is seen to have ended.
PAUSES = (0.25, 2.0)


@dataclass(frozen=True)
class Kit:
    """What a station needs. ``tests`` is the hidden tests' folder in ``root``, if any."""

    root: Path
    tests: str
    files: Files
    public: Files
    modules: tuple[str, ...]
    policy: Policy
    executables: tuple[str, ...] = ()
    inputs_unchanged: bool = False


class _Servers:
    def __init__(self, kit: Kit) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="numgrade-")).resolve()
        try:
            write_tree(self.home / "files", kit.files)
            write_tree(self.home / "public", kit.public)
            for name in kit.executables:
                (self.home / "files" / name).chmod(0o755)
            warm, their_control, data = start_warm_parent(self.home, kit.policy, kit.modules)
        except BaseException:
            remove_tree(self.home)
            raise
        setup = {
            "warm": their_control.fileno(),
            "home": str(self.home),
            "root": str(kit.root),
            "tests": str(kit.root / kit.tests if kit.tests else self.home / "no-tests"),
            "limits": dataclasses.asdict(kit.policy.limits),
            "data": data,
            "inputs_unchanged": kit.inputs_unchanged,
        }
        (self.home / "judge.json").write_text(json.dumps(setup))
        command = [sys.executable, "-P", "-m", "autograder.grading.judge"]
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        environment |= {"MPLBACKEND": "agg", "PYTHONOPTIMIZE": ""}  # -O would drop every assert
        with their_control:
            judge, self.control = start_server(
                command, str(self.home), environment, kit.root, their_control.fileno()
            )
        self.processes = [judge, warm]

    def are_running(self) -> bool:
        return all(process.poll() is None for process in self.processes)

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        for process in self.processes:
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self.control.close()
        remove_tree(self.home)


class Station:
    """A second pair of servers, which imports nothing beforehand, starts only if a job needs it."""

    def __init__(self, kit: Kit) -> None:
        self.kit = kit
        self._servers = {kit.modules: _Servers(kit)}
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for servers in self._servers.values():
                servers.stop()

    def contents(self) -> Contents:
        return self._ask(None)

    def grade(self, job: Job) -> Outcome:
        try:
            outcome: Outcome = self._ask(job)
            # SIGKILL may have come from outside. It is the student's only if it comes again.
            killed = any(run.met(Failure.KILLED) for run in outcome.runs.values())
            return self._ask(job) if killed else outcome
        except MachineError as error:
            return Outcome.of_fault(error)

    def _ask(self, job: Job | None) -> Any:
        for pause in PAUSES:
            with contextlib.suppress(MachineError):
                return self._ask_once(job)
            self._closed.wait(pause)
        return self._ask_once(job)

    def _control(self, modules: tuple[str, ...]) -> socket.socket:
        with self._lock:
            if self._closed.is_set():
                raise MachineError("grading was stopped")
            if modules in self._servers and not self._servers[modules].are_running():
                self._servers.pop(modules).stop()
            if modules not in self._servers:
                self._servers[modules] = _Servers(dataclasses.replace(self.kit, modules=modules))
            return self._servers[modules].control

    def _ask_once(self, job: Job | None) -> Any:
        child = Child(self._control(() if job and job.needs_own_imports else self.kit.modules))
        try:
            with child.connection.makefile("rwb") as stream:
                pickle.dump(job, stream)
                stream.flush()
                reply = pickle.load(stream)
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            child.end()
            raise MachineError("a grading process was killed") from None
        threading.Thread(target=_let_go, args=(child,), daemon=True).start()
        if isinstance(reply, Exception):
            raise reply
        return reply


def _let_go(child: Child) -> None:
    """Waits for the judge's fork to delete its folders, which need not hold up the next job."""
    with contextlib.suppress(OSError):
        child.connection.recv(1)
    with contextlib.suppress(MachineError, OSError):
        child.end()
