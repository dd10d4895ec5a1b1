"""A course's folders and settings, as nbgrader sees them."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jupyter_core.paths import jupyter_config_path, jupyter_data_dir
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute
from traitlets.config import Config, PyFileConfigLoader

from autograder import bundle
from autograder.course import CourseError, places
from autograder.course.files import Files, digest, read_tree, write_tree
from autograder.course.settings import Grader, Lateness

CONFIG_FILE = "nbgrader_config.py"
DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")


def read_config(folder: Path) -> Config:
    if not (folder / CONFIG_FILE).exists():
        return Config()
    try:
        return PyFileConfigLoader(CONFIG_FILE, str(folder)).load_config()
    except Exception as error:
        raise CourseError(places.with_place(error, folder.absolute())) from None


def is_public_copy(name: str) -> bool:
    return name == "lib/__init__.py" or name.startswith("lib/public/")


def _links(folder: str | Path, depth: int) -> Iterator[Path]:
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.is_symlink():
            yield Path(entry)
        elif depth > 1:
            yield from _links(entry.path, depth - 1)


@dataclass(frozen=True)
class Course:
    config: Config
    folders: CourseDirectory

    @classmethod
    def load(cls, root: Path) -> "Course":
        """As an ``nbgrader`` command started in ``root`` would."""
        if not (root / CONFIG_FILE).exists():
            raise CourseError(f"There is no {CONFIG_FILE} in {root}. Go to the course's folder.")
        config = Config({"CourseDirectory": {"root": str(root.resolve())}})
        for folder in (*map(Path, reversed(jupyter_config_path())), root):
            config.merge(read_config(folder))
        return cls(config, CourseDirectory(config=config))

    @cached_property
    def settings(self) -> Grader:
        return Grader(config=self.config)

    @cached_property
    def lateness(self) -> Lateness:
        return Lateness(config=self.config)

    @cached_property
    def execute(self) -> Execute:
        return Execute(config=self.config)

    @cached_property
    def autograde(self) -> Autograde:
        """nbgrader's converter, for its settings."""
        return Autograde(coursedir=self.folders, config=self.config.copy())

    @property
    def root(self) -> Path:
        return Path(self.folders.root)

    def path(self, step: str, assignment: str, student: str = ".") -> Path:
        """``step`` is source, release, submitted, autograded or feedback."""
        directory = getattr(self.folders, f"{step}_directory")
        return Path(self.folders.format_path(directory, student, assignment))

    def graded_notebook(self, assignment: str, student: str, notebook: str) -> Path:
        return self.path("autograded", assignment, student) / f"{notebook}.ipynb"

    def text(self, assignment: str) -> Path:
        """What its source notebook is built from, if it exists."""
        return self.path("source", assignment).with_name(f"{assignment}.md")

    def solutions(self, assignment: str) -> Path:
        return Path(self.folders.format_path("solutions", ".", assignment))

    def hidden_tests(self, assignment: str) -> Path:
        return self.root / "tests" / "hidden" / assignment

    def assignments(self, pattern: str = "*") -> list[str]:
        found = self._matching("source", pattern, ".", "assignment")
        return [name for name in found if any(self.path("source", name).glob("*.ipynb"))]

    def require(self, assignment: str) -> None:
        if assignment not in (known := self.assignments()):
            folder, listed = self.path("source", assignment), ", ".join(known) or "none"
            raise CourseError(f"There is no notebook in {folder}. The assignments are: {listed}.")

    def students(self, step: str, assignment: str, pattern: str = "*") -> list[str]:
        excluded = self.folders.student_id_exclude.split(",")
        if not glob.has_magic(pattern) or self.path(step, assignment, pattern).is_dir():
            pattern = glob.escape(pattern)
        found = self._matching(step, glob.escape(assignment), pattern, "student")
        return [student for student in found if student not in excluded]

    def _matching(self, step: str, assignment: str, student: str, wanted: str) -> list[str]:
        """Glob a step's folders, and read the ``wanted`` id out of each path."""
        ids = {"assignment": assignment, "student": student}
        before, _, after = str(self.path(step, **ids | {wanted: "\0"})).partition("\0")
        depth, root = before.count("/"), str(self.root)
        pattern = str(self.path(step, **ids)).replace(root, glob.escape(root), 1)
        head, tail = before.rpartition("/")[2], after.partition("/")[0]
        shape = re.compile(f"{re.escape(head)}(.*){re.escape(tail)}", re.DOTALL)
        parts = (path.split("/")[depth] for path in glob.glob(pattern + "/"))
        return sorted({match[1] for part in parts if (match := shape.fullmatch(part))})

    def public_files(self) -> Files:
        """``lib/public``, as it lies beside a notebook."""
        files = read_tree(self.root / "lib" / "public", prefix="lib/public/")
        return files | {"lib/__init__.py": b""} if files else {}

    def has_public(self, folder: Path) -> bool:
        """Whether the copy of ``lib/public`` in ``folder`` is up to date."""
        ours = self.public_files()
        theirs = read_tree(folder / "lib" / "public", prefix="lib/public/")
        return not ours or theirs | {"lib/__init__.py": b""} == ours

    def copy_public(self, folder: Path) -> None:
        if not self.has_public(folder):
            shutil.rmtree(folder / "lib" / "public", ignore_errors=True)
            write_tree(folder, self.public_files())

    def test_files(self, assignment: str) -> Files:
        """All that hidden tests may depend on, by path from the root."""
        tests = self.hidden_tests(assignment)
        if not tests.is_dir():
            return {}
        files = read_tree(self.root / "lib", prefix="lib/")
        files |= read_tree(tests, prefix=f"tests/hidden/{assignment}/")
        # What lies beside the assignments' folders is shared by them all.
        files |= read_tree(tests.parent, map(glob.escape, self.assignments()), "tests/hidden/")
        for path in (self.root / "conftest.py", self.root / "tests" / "conftest.py"):
            files |= {str(path.relative_to(self.root)): path.read_bytes()} if path.exists() else {}
        return files

    def fingerprint(self, assignment: str) -> str:
        """Changes when the assignment, its tests or ``lib`` do."""
        source = read_tree(self.path("source", assignment), self.folders.ignore)
        source = {name: data for name, data in source.items() if not is_public_copy(name)}
        # A late-penalty plugin runs only while grading, so there the deadline counts too.
        due = None if self.lateness.percent_per_day else self.lateness.due.get(assignment)
        return digest(source, self.public_files(), self.test_files(assignment), due)

    def private_folders(self) -> list[str]:
        """Returns every place that holds answers, submissions or grades, wherever it lies."""
        steps = ("source", "release", "submitted", "autograded", "feedback", "solution")
        parts = [getattr(self.folders, f"{step}_directory") for step in steps]
        tops = [self.root / part for part in (*parts, "solutions", "attempts", "reports", "tests")]
        # A student's folder may be a link. One inside it is the student's, and is never followed.
        of_students = [self.root / part for part in (*parts[2:5], "attempts")]
        links = [link for top in tops for link in _links(top, 1 + (top in of_students))]
        database = self.folders.db_url.partition("sqlite:///")[2]
        others = (database, "lib/reference", *self._exchanges(), *filter(None, [bundle.clone()]))
        paths = (self.root, *tops, *links, *(self.root / other for other in others))
        return list(dict.fromkeys(str(path.resolve()) for path in paths if path.exists()))

    def _exchanges(self) -> list[str]:
        """Returns the exchange and its cache, by default and as any of its commands is set."""
        sections = (own for name, own in self.config.items() if name.startswith("Exchange"))
        given = (own[key] for own in sections for key in ("root", "cache") if key in own)
        return [DEFAULT_EXCHANGE, f"{jupyter_data_dir()}/nbgrader_cache", *map(str, given)]
