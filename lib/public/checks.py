"""The visible checks under each exercise."""

import copy
import os
import sys
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

import numpy as np

from lib.public.compare import difference

# A function from any other file is the student's own, whatever its name.
_LIBRARIES = (
    os.path.dirname(os.__file__),
    os.path.dirname(__file__),
    *(folder for folder in sys.path if folder.endswith("-packages")),
)
OUTCOMES: dict[str, str] = {}  # the latest for each function


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback through the checker's own code."""
        return [f"✗ {self}"]


class checking:
    """``with checking(f) as check:`` then ``check(*args, expect=value)`` for each case.

    A call fails if it changes an argument, or uses a library function named in ``forbid``.
    Without ``expect`` it returns the result, for ``check.close`` and ``check.that``.
    """

    def __init__(self, function: Callable[..., Any], forbid: Collection[str] = ()) -> None:
        self.function, self.forbid = function, forbid
        self.name = getattr(function, "__name__", "the function")

    def __enter__(self) -> "checking":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        blank = error and NotImplementedError in (type(error), type(error.__context__))
        OUTCOMES[self.name] = "blank" if blank else "fails" if error else "passes"
        if error is None:
            print(f"✓ {self.name} passes its visible checks.")
            print("  Hidden tests follow, on other inputs, and give the points.")

    def __call__(
        self, *args: Any, expect: Any = None, rtol: float = 1e-9, atol: float = 0.0, **kwargs: Any
    ) -> Any:
        inputs = [_copy(value) for value in args]
        result = self._watched(inputs, kwargs)
        for i, (after, before) in enumerate(zip(inputs, args, strict=True)):
            self.that(_same(after, before), f"argument {i + 1} was changed. Work on a copy.")
        if expect is not None:
            self.close(result, expect, rtol, atol)
        return result

    def close(
        self, got: Any, want: Any, rtol: float = 1e-9, atol: float = 0.0, what: str = "the result"
    ) -> None:
        message = difference(got, want, rtol, atol, what)
        self.that(not message, message)

    def that(self, condition: Any, message: str) -> None:
        if not condition:
            raise CheckFailed(f"{self.name}: {message}")

    def _watched(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        called = []

        def notice(frame: FrameType, event: str, builtin: Any) -> None:
            own = event != "c_call" and not frame.f_code.co_filename.startswith(_LIBRARIES)
            name = builtin.__name__ if event == "c_call" else frame.f_code.co_name
            if name in self.forbid and not own:
                called.append(name)

        earlier = sys.getprofile()
        sys.setprofile(notice if self.forbid else earlier)
        try:
            result = self.function(*args, **kwargs)
        except NotImplementedError:
            raise CheckFailed(f"{self.name}: not written yet.") from None
        finally:
            sys.setprofile(earlier)
        for name in called:
            self.that(False, f"`{name}` is not allowed here, and would cost the points.")
        return result


def _copy(value: Any) -> Any:
    return copy.deepcopy(value) if isinstance(value, np.ndarray | list | tuple | dict) else value


def _same(a: Any, b: Any) -> bool:
    if isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in b)
    if isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return not isinstance(b, np.ndarray) or (a.shape == b.shape and a.tobytes() == b.tobytes())
