"""The pytest plugin: the ``exercise`` marker and the ``student`` fixture.

Under plain pytest, ``student`` is the solution in ``source/``, run in this process so that a
debugger can step into it. The grader puts the sandbox in its place.
"""

import contextlib
import functools
import json
import linecache
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from autograder.course import cells

LOOKUP = pytest.StashKey[Callable[[str], Any]]()


class Student:
    """``student.f`` is what the notebook binds to the name ``f``."""

    def __init__(self, lookup: Callable[[str], Any]) -> None:
        self.__lookup = lookup

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.__lookup(name)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Hidden tests import ``lib`` from the course's folder, wherever pytest is started."""
    for target in early_config.known_args_namespace.file_or_dir or ["."]:
        path = Path(target.partition("::")[0]).resolve()
        for root in (path, *(p.parent for p in (path, *path.parents) if p.name == "tests")):
            if (root / "nbgrader_config.py").is_file():
                sys.path.insert(0, str(root))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "exercise(name, weight=1, forbid=()): this test gives a share of that exercise's points",
    )


def marked(item: pytest.Item) -> tuple[str, float, tuple[str, ...]]:
    marker = item.get_closest_marker("exercise")
    if marker is None:
        raise ValueError('the test has no @pytest.mark.exercise("NAME"), so it gives no points')
    return exercise(*marker.args, **marker.kwargs)


def exercise(name: str, weight: float = 1, forbid: Any = ()) -> tuple[str, float, tuple[str, ...]]:
    """Named for the marker, since a ``TypeError`` of this call is shown to the author."""
    if not isinstance(weight, int | float) or not 0 < weight < math.inf:
        raise ValueError(f"weight must be a positive number, not {weight!r}")
    return str(name), float(weight), (forbid,) if isinstance(forbid, str) else tuple(forbid)


@pytest.fixture(scope="module")
def student(request: pytest.FixtureRequest) -> Student:
    if LOOKUP in request.config.stash:
        return Student(request.config.stash[LOOKUP])
    for folder in request.path.parents:
        if folder.parent.parts[-2:] == ("tests", "hidden"):
            return Student(_solutions(folder.parents[2], folder.name).__getitem__)
    raise pytest.UsageError("`student` is for tests under tests/hidden/ASSIGNMENT/")


@functools.cache
def _solutions(root: Path, assignment: str) -> dict[str, Any]:
    folder, names = root / "source" / assignment, {"__name__": "__main__"}
    paths = sorted(folder.glob("*.ipynb"))
    if not paths:
        raise pytest.UsageError(f"There is no notebook in {folder}. Run `numgrade build`.")
    sys.path.append(str(folder))
    for path in paths:
        for cell in json.loads(path.read_bytes())["cells"]:
            if cells.is_code(cell) and not cells.is_test(cell) and not cells.is_experiment(cell):
                with contextlib.chdir(folder):
                    execute(
                        "".join(cell["source"]), f"{path.name}[{cell.get('id', id(cell))}]", names
                    )
    return names


def execute(source: str, file: str, names: dict[str, Any]) -> None:
    """Runs a cell in this process. Tracebacks and debuggers find its lines under ``file``."""
    from IPython.core.inputtransformer2 import TransformerManager

    code = TransformerManager().transform_cell(source)
    if "get_ipython" in code:
        from IPython.core.interactiveshell import InteractiveShell

        names["get_ipython"] = InteractiveShell.instance
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    exec(compile(code, file, "exec"), names)
