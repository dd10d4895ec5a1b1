"""Scores a classic nbgrader test cell from what running it gave."""

import contextlib
import re
from fractions import Fraction
from typing import Any

from autograder.causes import Cause
from autograder.grading.result import Check, Mark

_WRAPPED = re.compile(
    r"(?:np\.(?:float|u?int)\w*|array|tensor|Decimal|Fraction)\('?(.*?)'?(?:, dtype=.*)?\)"
)
_FALSE = re.compile(r"(np\.)?False_?")


def mark(
    name: str, points: float, outputs: list[dict[str, Any]], failure: dict[str, Any] | None
) -> Mark:
    """``failure`` has the fields of a ``Check``. A number as the cell's value is partial credit."""

    def result(score: float | None, fault: str = "", **fields: Any) -> Mark:
        cause = Cause.TEST if fault else None
        return Mark(
            points, score, (Check(name, "The test cell", 1.0, **fields),), fault=fault, cause=cause
        )

    if failure:
        return result(0.0, **failure)
    values = [o["data"]["text/plain"] for o in outputs if o["output_type"] == "execute_result"]
    value = _number(values[0].strip()) if values else None
    if value is None or value == points:
        return result(points, kind="passed")
    if value > points and value != float("inf"):
        fault = f"the test cell's value, {value:g}, is more than its {points:g} points."
        return result(None, fault, kind="error")
    score = value if 0 <= value < points else 0.0
    return result(score, kind="failed", message=f"It gave {values[0][:40]} of {points:g}.")


def _number(text: str) -> float | None:
    if wrapped := _WRAPPED.fullmatch(text[:200]):
        if text.startswith("Fraction"):
            with contextlib.suppress(ValueError, ZeroDivisionError, OverflowError):
                return float(Fraction(*map(int, wrapped[1].split(",")[:2])))
        text = wrapped[1].strip()
    if _FALSE.fullmatch(text):
        return float("nan")
    with contextlib.suppress(ValueError):
        return float(text)
    return None
