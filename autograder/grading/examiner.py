"""What ``student`` stands for while one exercise's hidden tests run."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograder.causes import Failure
from autograder.sandbox import errors, repeatable
from autograder.sandbox.errors import Error
from autograder.sandbox.link import Link, Parting, Stopped
from autograder.sandbox.peer import Handle, Host, Key, Reply
from autograder.sandbox.wire import Conversion

MAX_CALLS = 200  # kept for diagnosis
# These fail a test even if it expects an exception.
_FATAL = (
    Failure.UNANSWERED,
    Failure.FORBIDDEN,
    Failure.EXITED,
    Failure.SPACE_LIMIT,
    Failure.NOT_CARRIED,
)


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    reply: Reply


class Examiner:
    """Borrows the notebook when a test first needs it, and again after a crash.

    ``trouble`` is whatever must fail the current test even if the test catches it.
    """

    def __init__(self, exercise: str, borrow: Callable[[], Link]) -> None:
        self.exercise, self._borrow = exercise, borrow
        self.link: Link | None = None
        self.calls: list[Call] = []
        self.asked: set[str] = set()  # the names that the tests used
        self.seeded: set[str] = set()  # the global generators that a test has just seeded
        self.refusals: list[str] = []
        self._watched: Key | None = None
        self.begin(0)

    def begin(self, seconds: float) -> None:
        """Start a test."""
        self.seconds = seconds
        self.trouble: Error | None = None
        self.is_undefined = False
        self.changed: set[str] = set()
        self.conversion = Conversion()
        if self.link:
            self.link.watch.allow(seconds)

    def close(self) -> None:
        if self.link:
            self.refusals += self.link.trace.refusals()
            self.link.end(Parting.FINISHED)

    def lookup(self, name: str) -> Any:
        self.asked.add(name)
        if not (self.link and self.link.alive):
            self.close()
            self.link = link = self._borrow()
            link.peer = _Intercepted(link, self)
            link.watch.allow(self.seconds)
        value = self.link.peer.invoke("get", (name,), {})
        if name == self.exercise and isinstance(value, Handle):
            self._watched = value._key
        return value

    def call(self, link: Link, key: Key, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        keep = key == self._watched and len(self.calls) < MAX_CALLS
        before = copy.deepcopy((args, kwargs)) if keep else None
        try:
            while self.seeded:  # in one process, the student's code would draw from them
                link.ask("set_state", name := self.seeded.pop(), repeatable.get_state(name))
            reply = link.guarded(lambda: link.peer.request(key, args, kwargs))
            if before:
                self.calls.append(Call(*before, copy.deepcopy(reply)))
            print(reply.printed, end="")  # for `capsys`
            if reply.error:
                self._raise(link, reply.error, missing=key == "get")
        except Stopped as stopped:
            self.trouble = self.trouble or stopped.error
            raise
        except errors.RemoteError:
            raise
        except BaseException:
            link.end()  # the conversation was cut off midway
            raise
        self.changed.update(reply.changed)
        self.conversion = max(self.conversion, reply.conversion)
        return reply.value

    def _raise(self, link: Link, error: Error, missing: bool) -> None:
        link.watch.check_machine()
        if error.failure is Failure.MEMORY_LIMIT:
            limit = link.watch.out_of_memory()
            link.end()
            raise Stopped(Error(limit.failure, limit.name, str(limit), (), error.frames))
        self.is_undefined |= missing
        if missing or error.failure in _FATAL:
            raise Stopped(error)
        raise errors.rebuild(error)


class _Intercepted(Host):
    def __init__(self, link: Link, examiner: Examiner) -> None:
        super().__init__(link.peer.channel, {})
        self.link, self.examiner = link, examiner

    def invoke(self, key: Key, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.examiner.call(self.link, key, args, kwargs)

    def answer(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], key: Key
    ) -> Reply:
        reply = super().answer(function, args, kwargs, key)
        if reply.error and reply.error.failure is Failure.ASSERTION:  # the student could swallow it
            self.examiner.trouble = self.examiner.trouble or reply.error
        return reply
