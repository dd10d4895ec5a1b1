"""The folders that a submission's code may write to."""

import contextlib
import json
import os
import shutil
import stat
import tempfile
from pathlib import Path

from autograder.course.files import LITTER, Files, is_ignored, overlay, write_tree
from autograder.grading.job import Job
from autograder.sandbox.folders import Folders, remove_tree
from autograder.sandbox.limits import MB

KEPT_MB = 100  # of the files that a notebook writes
_PROGRAMS = (b"#!", b"\x7fELF")


class Scratch:
    """``home/files`` has the assignment's files. The job's, then ``earlier`` ones, go over them.

    ``data`` has the shared data's trees by each path that leads to one. ``read`` is what was read.
    """

    def __init__(self, home: Path, job: Job, data: dict[str, str]) -> None:
        self.home, self.job, self.data = home, job, data
        self.earlier: Files = {}  # what the job's earlier notebooks wrote
        self.written: Files = {}  # the same, with what the last one did
        self.folders: Folders | None = None
        self.read: set[str] = set()

    def fresh(self) -> Folders:
        """Returns them as they stood before the notebook ran."""
        self.remove()
        root = Path(tempfile.mkdtemp(prefix="", dir=self.home))
        # Each folder takes time to make, so the mirror reaches no higher than it has to.
        course = os.path.normpath(f"{self.job.origin}/../../..")
        top = Path(os.path.commonpath([course, *map(os.path.dirname, self.data)]))
        self.folders = folders = Folders(root, Path(self.job.origin), top)
        work, files = folders.work, overlay(self.job.files, self.earlier)
        shutil.copytree(self.home / "files", work, copy_function=shutil.copy)
        write_tree(work, files)
        for name in (name for name, data in files.items() if data.startswith(_PROGRAMS)):
            (work / name).chmod(0o755)  # an upload does not keep modes
        folders.home.mkdir()
        folders.tmp.mkdir()
        if (library := self.home / "public" / "lib" / "public").exists():
            _link(work, work / "lib" / "public", library)
        for path, tree in sorted(self.data.items()):
            _link(folders.mirror, folders.mirror / Path(path).relative_to(top), tree)
            if Path(path).is_relative_to(Path.home()):
                _link(folders.home, folders.home / Path(path).relative_to(Path.home()), tree)
        self._given = _listing(work)
        return folders

    def collect(self, keep_files: bool) -> None:
        """Keeps what the ended notebook read and, for the next one and the marker, wrote."""
        if self.folders:
            with contextlib.suppress(FileNotFoundError, ValueError):
                self.read.update(map(json.loads, self.folders.reads.read_bytes().splitlines()))
            self.written = self._with_new_files(self.folders.work) if keep_files else self.written

    def _with_new_files(self, work: Path) -> Files:
        room, new = KEPT_MB * MB - sum(map(len, self.earlier.values())), {}
        for name, (size, changed) in sorted(_listing(work).items(), key=lambda pair: pair[1]):
            if self._given.get(name) != (size, changed) and size <= room and name.isprintable():
                new[name] = (work / name).read_bytes()
                room -= size
        return overlay(self.earlier, new)

    def remove(self) -> None:
        if self.folders:
            remove_tree(self.folders.root)
            self.folders = None


def _link(top: Path, path: Path, target: Path | str) -> None:
    """Makes the link, unless one above it already leads there or a file is in its way."""
    if not any(p.is_symlink() for p in path.parents if p.is_relative_to(top)):
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)


def _listing(work: Path) -> dict[str, tuple[int, int]]:
    """Regular files only: a link could point anywhere."""
    found = {}
    for folder, folders, names in os.walk(work):
        folders[:] = [name for name in folders if not is_ignored(name, LITTER)]
        for path in (Path(folder, name) for name in names):
            if len(str(path)) < 1000 and os.access(path, os.R_OK, follow_symlinks=False):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    found[str(path.relative_to(work))] = status.st_size, status.st_mtime_ns
    return found
