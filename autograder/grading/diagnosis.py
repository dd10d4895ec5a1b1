"""Names a student's mistake, by giving each known one the inputs that their function got."""

import contextlib
import copy
import math
import runpy
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from autograder.catalog import Function, Version
from autograder.grading.examiner import Call
from autograder.sandbox.errors import describe
from autograder.sandbox.peer import Reply

SAME = 1e-7  # relative distance within which two results are one result
DECADES = 3.0  # how far apart two unstable methods' errors may lie


def load_versions(path: Path) -> list[Version]:
    names = runpy.run_path(str(path)) if path.exists() else {}
    return [value for value in names.values() if isinstance(value, Version)]


def diagnose(calls: list[Call], mistakes: list[Version]) -> str:
    """The hint of the mistake that answers every call as the student did, if there is one."""
    for mistake in sorted(mistakes, key=lambda mistake: mistake.unstable):
        agrees = _as_unstable if mistake.unstable else _as_wrong
        with contextlib.suppress(Exception):
            if calls and all(agrees(mistake, call) for call in calls):
                return mistake.hint
    return ""


def _replay(function: Function, call: Call) -> Reply:
    args, kwargs = copy.deepcopy((call.args, call.kwargs))
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            value = function(*args, **kwargs)
    except Exception as exception:
        return Reply(None, describe(exception), ())
    changed = _distance((args, kwargs), (call.args, call.kwargs), inputs=True) > 0
    return Reply(value, None, ("input",) if changed else ())


def _as_wrong(mistake: Version, call: Call) -> bool:
    ours, theirs = _replay(mistake.function, call), call.reply
    if ours.error or theirs.error:
        return bool(ours.error and theirs.error and str(ours.error) == str(theirs.error))
    same_effect = bool(ours.changed) == bool(theirs.changed)
    return same_effect and _distance(ours.value, theirs.value) <= SAME


def _as_unstable(mistake: Version, call: Call) -> bool:
    assert mistake.reference
    right = _replay(mistake.reference, call).value

    def digits_lost(reply: Reply) -> float:
        if reply.error:
            return 0.0 if np.linalg.LinAlgError.__name__ in reply.error.bases else math.nan
        return math.log10(min(max(_distance(reply.value, right), 1e-13), 1.0))

    ours, theirs = digits_lost(_replay(mistake.function, call)), digits_lost(call.reply)
    return abs(ours - theirs) <= DECADES and not call.reply.changed


def _distance(a: Any, b: Any, inputs: bool = False) -> float:
    """The largest relative difference between parts; infinite if the forms differ."""
    if callable(a) or isinstance(a, np.random.Generator):
        return 0.0 if inputs else math.inf
    if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
        return _distance(list(a.values()), [b[key] for key in a], inputs)
    if isinstance(a, list | tuple) or isinstance(b, list | tuple):
        with contextlib.suppress(TypeError, ValueError):
            pairs = zip(a, b, strict=True)
            return max((_distance(x, y, inputs) for x, y in pairs), default=0.0)
        return math.inf
    x, y = np.asarray(a), np.asarray(b)
    if x.shape != y.shape:
        return math.inf
    if x.dtype.kind not in "biufc" or y.dtype.kind not in "biufc":
        return 0.0 if np.array_equal(x, y) else math.inf
    finite = np.isfinite(x)
    if not np.array_equal(finite, np.isfinite(y)):
        return math.inf
    x, y = x[finite] + 0.0, y[finite] + 0.0
    scale = max(np.abs(x).max(initial=0), np.abs(y).max(initial=0), 0 if inputs else 1e-6)
    return float(np.abs(x - y).max() / scale) if x.size and scale else 0.0
