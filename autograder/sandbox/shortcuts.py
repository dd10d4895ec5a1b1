"""Notices a call of a library function that an exercise forbids."""

import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class ForbiddenCall(Exception):
    pass


def _is_importing(frame: FrameType) -> bool:
    """What a library calls as it loads is not the student's doing."""
    return any(f.f_code.co_name == "_find_and_load" for f, _ in traceback.walk_stack(frame))


@contextmanager
def forbidding(names: Collection[str], libraries: tuple[str, ...]) -> Iterator[None]:
    """Raise at the end if a library function with one of these names ran, under any alias.

    A function is a library's if it is compiled, or its file lies in one of ``libraries``.
    """
    called = set()

    def notice(frame: FrameType, event: str, function: Any) -> None:
        name = function.__name__ if event == "c_call" else frame.f_code.co_name
        if (
            name in names
            and (event == "c_call" or frame.f_code.co_filename.startswith(libraries))
            and not _is_importing(frame)
        ):
            called.add(name)

    sys.setprofile(notice)
    try:
        yield
        if sys.getprofile() is not notice:
            called.add("sys.setprofile")
    finally:
        sys.setprofile(None)
    if called:
        raise ForbiddenCall(
            f"this exercise does not allow `{min(called)}`: write that step yourself"
        )
