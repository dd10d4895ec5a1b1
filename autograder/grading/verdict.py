"""How a hidden test or a test cell ended, as a ``Check``."""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest

from autograder.causes import Failure
from autograder.grading.plugin import marked
from autograder.grading.result import Check, Kind
from autograder.sandbox.errors import MAX_MESSAGE, Error, Opaque, RemoteError
from autograder.sandbox.forkserver import MachineError
from autograder.sandbox.link import Stopped
from autograder.sandbox.session import Unsteady

Locate = Callable[[Error], str]
_KINDS: dict[Failure, Kind] = {
    Failure.UNANSWERED: "blank",
    Failure.ASSERTION: "failed",
    Failure.TIME_LIMIT: "stopped",
    Failure.MEMORY_LIMIT: "stopped",
    Failure.SPACE_LIMIT: "stopped",
    Failure.CRASHED: "stopped",
    Failure.KILLED: "stopped",
}


def of_test(
    item: pytest.Function, raised: list[BaseException], trouble: Error | None, locate: Locate
) -> Check:
    """``trouble`` in the sandbox fails the test, whatever the test made of it."""
    check = Check(item.nodeid, _title(item), marked(item)[1], "passed")
    for fault in raised:
        if isinstance(fault, MachineError | Unsteady):
            raise fault
    exception = raised[0] if raised else None
    if exception or trouble:
        check = replace(check, line=line_of(item, exception))
    if error := trouble or (
        exception.error if isinstance(exception, RemoteError | Stopped) else None
    ):
        return replace(check, **explain(error), where=locate(error))
    if exception is None:
        return check
    message = str(exception).strip()[:MAX_MESSAGE]
    if isinstance(exception, pytest.skip.Exception | pytest.xfail.Exception):
        return replace(check, kind="skipped", message="The test was skipped.")
    if isinstance(exception, AssertionError | pytest.fail.Exception):
        return replace(check, kind="failed", message=message)
    if isinstance(exception, pytest.FixtureLookupError):
        message = f"there is no fixture `{exception.argname}`"
    if isinstance(exception, Opaque):
        check = replace(check, failure=Failure.NOT_CARRIED)
    name = type(exception).__name__
    message = f"The test could not use the result ({name}: {message[:300]})."
    return replace(check, kind="error", message=message, error=name)


def explain(error: Error) -> dict[str, Any]:
    """The fields of a ``Check`` that ended with an error in the notebook."""
    kind, message = _KINDS.get(error.failure, "raised"), str(error)
    if kind == "blank":
        message = "Not answered: the code raises NotImplementedError."
    elif kind == "stopped":
        message = f"{error.message[:1].upper()}{error.message[1:]}."
    return {"kind": kind, "message": message, "error": error.name, "failure": error.failure}


def line_of(item: pytest.Item, exception: BaseException | None) -> int:
    """The last line of the test's file that the exception passed, or else the test's first."""
    frames = traceback.walk_tb(exception.__traceback__ if exception else None)
    own = [line for frame, line in frames if frame.f_code.co_filename == str(item.path)]
    return own[-1] if own else (item.location[1] or 0) + 1


def _title(item: pytest.Function) -> str:
    """The docstring's first paragraph or else the test's name, in words."""
    paragraph = (inspect.getdoc(item.function) or "").partition("\n\n")[0]
    words = item.originalname.removeprefix("test").replace("_", " ").strip()
    return " ".join(paragraph.split()) or words[:1].upper() + words[1:]
