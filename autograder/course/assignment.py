"""An assignment, made from ``source/`` by nbgrader's own preprocessors."""

import contextlib
import copy
import itertools
import json
import re
import textwrap
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import nbformat
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import SchemaTooOldError
from traitlets.utils.importstring import import_item

from autograder.course import CourseError, cells, places
from autograder.course.cells import Cell, Notebook
from autograder.course.files import Files, overlay, read_tree
from autograder.course.layout import Course, is_public_copy
from autograder.course.names import imports, live_after, names, sets_variables

_SCOPED_CHECK = re.compile(r"(def _check\(\):\n(?:    global .*\n)?)((?s:.*))\n\n\n_check\(\)")


@dataclass(frozen=True)
class Sheet:
    """One notebook in three forms, which have the same cells in the same order."""

    name: str
    solution: Notebook  # with answers and hidden tests
    master: Notebook  # with stubs and hidden tests
    release: Notebook  # with stubs only

    @property
    def file(self) -> str:
        return f"{self.name}.ipynb"

    @property
    def is_python(self) -> bool:
        return self.master["metadata"].get("kernelspec", {}).get("language", "python") == "python"

    @cached_property
    def bound_later(self) -> list[frozenset[str]]:
        """For each cell, the names that the instructor's notebook binds after it."""
        found = [frozenset[str]()]
        for cell in reversed(self.solution["cells"][1:]):
            found.append(found[-1] | names(cell["source"] if cells.is_code(cell) else "").binds)
        return found[::-1]

    @cached_property
    def needed_later(self) -> list[frozenset[str]]:
        """For each cell, the names whose values the instructor's later cells take from it."""
        code = [c["source"] if cells.is_code(c) else "" for c in self.solution["cells"]]
        return live_after(code)

    @cached_property
    def shared(self) -> dict[int, frozenset[str]]:
        """For each code answer, those of its names that another of the instructor's cells binds."""
        code = {i: c for i, c in enumerate(self.solution["cells"]) if cells.is_code(c)}
        counts = Counter(name for cell in code.values() for name in names(cell["source"]).binds)
        return {i: frozenset(n for n in own if counts[n] > 1) for i, own in self.expected.items()}

    @property
    def kernel(self) -> str:
        return str(self.master["metadata"].get("kernelspec", {}).get("name", "python3"))

    @cached_property
    def expected(self) -> dict[int, frozenset[str]]:
        """For each code answer, by position, the names that it is meant to define."""
        solution, found = self.solution["cells"], {}
        for i, cell in enumerate(solution):
            if cells.is_answer(cell) and cells.is_code(cell):
                own = names(cell["source"])
                tests = (names(c["source"]).needs for c in solution[i:] if cells.is_test(c))
                tested = own.binds & frozenset({cells.label(cell)}).union(*tests)
                found[i] = (own.defines & tested) or tested or own.defines
        return found


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str
    sheets: tuple[Sheet, ...]
    files: Files  # what lies beside the notebooks, less lib/public
    public: Files

    def all_cells(self, form: Literal["solution", "master", "release"]) -> Iterator[Cell]:
        return (cell for sheet in self.sheets for cell in getattr(sheet, form)["cells"])

    def place(self, sheet: Sheet, cell: Cell, line: int = 1) -> str:
        """Where the instructor wrote that line of a cell: the text, ``lib`` or the notebook."""
        source = cell["source"]
        if scoped := _SCOPED_CHECK.fullmatch(source):  # as the text has it, outside its function
            source, line = textwrap.dedent(scoped[2]), max(line - scoped[1].count("\n"), 1)
        found = [places.of_pattern(self.course.text(self.name), f"^{re.escape(source)}$", line - 1)]
        code = "".join(source.split("\n")[line - 1 : line]).strip()
        for function in names(source).defines:
            pattern = rf"(?s)^(?=def {function}\().*?({re.escape(code)})"
            modules = self.course.root.glob("lib/reference/**/*.py")
            found += (places.of_pattern(module, pattern) for module in modules)
        notebook = self.course.path("source", self.name) / sheet.file
        return next(filter(None, found), places.of_cell(notebook, cell))

    @cached_property
    def modules(self) -> list[str]:
        """What its notebooks import, less the files beside them, which a student may replace."""
        local = {name.partition("/")[0].removesuffix(".py") for name in self.files}
        code = filter(cells.is_code, self.all_cells("solution"))
        found = dict.fromkeys(module for cell in code for module in imports(cell["source"]))
        return [module for module in found if module.partition(".")[0] not in local]

    @cached_property
    def preloaded(self) -> list[str]:
        """Those that may be imported beforehand. A package reads its variables as it loads."""
        code = (c["source"] for c in self.all_cells("solution") if cells.is_code(c))
        early = itertools.takewhile(lambda source: not sets_variables(source), code)
        imported = {module for source in early for module in imports(source)}
        return [module for module in self.modules if module in imported]

    @cached_property
    def executables(self) -> list[str]:
        folder = self.course.path("source", self.name)
        return sorted(name for name in self.files if (folder / name).stat().st_mode & 0o100)

    @cached_property
    def editable(self) -> list[str]:
        """The files that students may hand in their own version of."""
        return list(self.course.autograde.exclude_overwriting.get(self.name, ()))

    @cached_property
    def release_files(self) -> Files:
        return overlay(self.files, self.public)


def load(course: Course, name: str) -> Assignment:
    course.require(name)
    folder = course.path("source", name)
    paths = sorted(folder.glob("*.ipynb"))
    public = course.public_files()
    files = read_tree(folder, [*course.folders.ignore, "*.ipynb"])
    files = {k: v for k, v in files.items() if not (public and is_public_copy(k))}
    sheets = tuple(make_sheet(course, name, path, read_notebook(path)) for path in paths)
    return Assignment(course, name, sheets, files, public)


def read_notebook(path: Path) -> Notebook:
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} cannot be read as a notebook: {error}") from None


def resolve(steps: list[Any]) -> list[Any]:
    """nbgrader's lists of preprocessors hold classes or their dotted names."""
    return [import_item(step) if isinstance(step, str) else step for step in steps]


def apply(course: Course, step: Any, notebook: Notebook, resources: dict[str, Any]) -> Notebook:
    """Run one preprocessor, unless the settings disable it."""
    processor = step(config=course.config) if isinstance(step, type) else step
    return processor(notebook, resources)[0]


def make_sheet(course: Course, assignment: str, path: Path, notebook: Notebook) -> Sheet:
    """Run ``generate_assignment``'s steps, keeping a copy where they would change the gradebook."""
    converter = GenerateAssignment(coursedir=course.folders, config=course.config.copy())
    ids = {"assignment": assignment, "notebook": path.stem, "student": "."}
    resources = {
        "metadata": {"path": str(path.parent), "name": path.stem},
        "nbgrader": ids | {"db_url": course.folders.db_url},
    }
    notebook, forms = copy.deepcopy(notebook), {}
    try:
        with contextlib.chdir(course.root):
            for step in resolve(converter.preprocessors):
                kind = step if isinstance(step, type) else type(step)
                if issubclass(kind, preprocessors.ClearSolutions):
                    forms["solution"] = copy.deepcopy(notebook)
                if issubclass(kind, preprocessors.SaveCells):
                    forms["master"] = copy.deepcopy(notebook)
                else:
                    notebook = apply(course, step, notebook, resources)
    except SchemaTooOldError:
        raise CourseError(f"{path} has old nbgrader metadata. Run `nbgrader update .`") from None
    except Exception as error:
        cause = getattr(error.__context__, "message", None) or error
        raise CourseError(f"{_blame(path, error)}: {cause}") from error
    master = forms.get("master", notebook)
    # As plain dictionaries, which are read several times faster than nbformat's nodes.
    plain = json.loads(json.dumps([forms.get("solution", master), master, notebook]))
    return Sheet(path.stem, *plain)


def _blame(path: Path, error: BaseException) -> str:
    """nbgrader's messages seldom name the cell, so it is taken from the step that failed."""
    frames = traceback.walk_tb((error.__context__ or error).__traceback__)
    held = [frame.f_locals["cell"] for frame, _ in frames if "cell" in frame.f_locals]
    return places.of_cell(path, held[-1]) if held else str(path)
