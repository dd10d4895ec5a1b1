"""The trusted process. It loads the hidden tests once, and forks for each submission.

So no test's state passes from one student to the next, and a judge that dies costs one retry.
"""

import contextlib
import io
import json
import os
import pickle
import socket
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from autograder.causes import Cause, Doubt
from autograder.course import places
from autograder.grading import plugin
from autograder.grading.diagnosis import load_versions
from autograder.grading.job import Contents, Job, Outcome
from autograder.grading.notebook import Examining
from autograder.grading.reads import Reads
from autograder.grading.scratch import Scratch
from autograder.grading.second_chance import run_notebook
from autograder.grading.suite import Suite
from autograder.sandbox import forkserver
from autograder.sandbox.limits import Limits
from autograder.sandbox.repeatable import seed_everything
from autograder.sandbox.session import NoSandbox, Session, Unsteady

# The course's own pytest settings are not read: `-x` or `-n` there must not change a grade.
_UNUSED = "cacheprovider terminal logging faulthandler unraisableexception warnings"
_OPTIONS = ["-c", os.devnull, "--assert=plain", "-s", *(f"-pno:{p}" for p in _UNUSED.split())]


class Judge:
    def __init__(self, control: socket.socket, setup: dict[str, Any]) -> None:
        self.control = control
        self.warm = socket.socket(fileno=setup["warm"])
        self.home, self.root, self.tests = (Path(setup[k]) for k in ("home", "root", "tests"))
        self.limits = Limits(**setup["limits"])
        self.suite = Suite(self.root, self.serve)
        self.data: dict[str, str] = setup["data"]
        self.examining = Examining(self.suite, [], setup["inputs_unchanged"])
        self.reads = Reads(self.root)

    def start(self) -> None:
        if self.tests.is_dir():
            sys.path.insert(0, str(self.root))
            seed_everything()
            root = [f"--rootdir={self.root}", f"--confcutdir={self.root}"]
            with contextlib.redirect_stderr(io.StringIO()) as said:
                pytest.main([*_OPTIONS, *root, str(self.tests)], plugins=[plugin, self.suite])
            self.suite.problems.append(said.getvalue().strip() or "pytest could not start")
        self.serve()

    def serve(self) -> None:
        sys.stderr = sys.__stderr__
        warnings.simplefilter("ignore")  # wrong answers make tests overflow and divide by zero
        try:
            self.examining.mistakes.extend(load_versions(self.tests / "mistakes.py"))
        except Exception as error:
            self.suite.problems.append(places.with_place(error, self.root))
        forkserver.serve(self.control, self.answer)
        os._exit(0)

    def answer(self, connection: socket.socket) -> None:
        """Both ends of this connection are trusted, so it may carry pickles."""
        # Deleting folders waits for the disk, so the reply is sent first.
        with contextlib.ExitStack() as held, connection.makefile("rwb") as stream:
            job = pickle.load(stream)
            reply: Contents | Outcome | Exception
            try:
                reply = self.grade(job, held) if job else self.suite.contents()
            except (NoSandbox, forkserver.MachineError) as error:
                reply = error
            except OSError as error:
                reply = forkserver.MachineError(str(error))
            except Unsteady as error:
                reply = Outcome(problem=Doubt(Cause.SANDBOX, f"Grading gave up: {error}."))
            except Exception:
                reply = Outcome.of_bug()
            pickle.dump(reply, stream)

    def grade(self, job: Job, held: contextlib.ExitStack) -> Outcome:
        scratch, runs = Scratch(self.home, job, self.data), {}
        held.callback(scratch.remove)

        @contextlib.contextmanager
        def open_session(keep_files: bool) -> Iterator[Session]:
            session = Session(self.warm, self.limits, scratch.fresh, job.own_files)
            with contextlib.closing(session):
                yield session
            scratch.collect(keep_files)

        for name, steps in job.notebooks.items():
            scratch.earlier = scratch.written
            runs[name] = run_notebook(steps, job.only, open_session, self.examining)
            if job.is_solutions and any(mark.lost for mark in runs[name].marks.values()):
                with contextlib.chdir(work := scratch.fresh().work):
                    sys.path.append(str(work))
                    passing = self.suite.passing_plainly(steps, runs[name], self.limits.seconds)
                    runs[name] = replace(runs[name], pass_plainly=frozenset(passing))
        inside = os.path.join(self.root.resolve(), "")  # so that the course can be moved
        read = frozenset(path.removeprefix(inside) for path in scratch.read | self.reads.paths())
        return Outcome(runs, scratch.written, read=read)


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[2], "judge.json").read_text())
    Judge(socket.socket(fileno=int(sys.argv[1])), given).start()
