"""Makes unseeded draws the same in every run, and with them the score."""

import contextlib
import importlib
import os
import random
from typing import Any

_GLOBAL_STATE = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}
_entropy = random.Random(0)  # stands in for the system's
_copying: list[Any] = []


def seed_everything() -> None:
    random.seed(0)
    _entropy.seed(0)
    with contextlib.suppress(ImportError):  # a kernel's own environment may lack NumPy
        import numpy as np

        np.random.seed(0)
        # Where `default_rng()` gets its entropy.
        np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]


def part_ways_at_forks() -> None:
    """As at home, the workers of a pool do not all draw the same."""

    def in_child() -> None:
        if not _copying:
            _entropy.seed(_entropy.getrandbits(64))
            random.seed(_entropy.getrandbits(64))

    def in_parent() -> None:
        if not _copying:
            _entropy.random()

    os.register_at_fork(after_in_child=in_child, after_in_parent=in_parent)


def is_copying() -> bool:
    return bool(_copying)


def fork() -> int:
    """Forks a copy in which every generator goes on where it stood."""
    _copying.append(random.getstate())  # `random` seeds itself anew in a child
    try:
        if (pid := os.fork()) == 0:
            random.setstate(_copying[-1])
        return pid
    finally:
        _copying.pop()


def watch_seeds(seeded: set[str]) -> None:
    """Adds to ``seeded`` the name of each global generator that this process seeds from now on."""
    for name in _GLOBAL_STATE:
        module: Any = importlib.import_module(name)

        def seed(*args: Any, name: str = name, real: Any = module.seed, **kwargs: Any) -> None:
            seeded.add(name)
            real(*args, **kwargs)

        module.seed = seed


def get_state(name: str) -> Any:
    return getattr(importlib.import_module(name), _GLOBAL_STATE[name][0])()


def set_state(name: str, state: Any) -> None:
    getattr(importlib.import_module(name), _GLOBAL_STATE[name][1])(state)
