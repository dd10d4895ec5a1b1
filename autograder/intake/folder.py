"""Reads a submitted folder into memory, within limits and following no link."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from autograder.course.files import LITTER, Files, digest, is_ignored
from autograder.course.layout import Course
from autograder.intake import Unreadable

MAX_FILES = 2000
MAX_DEPTH = 12
_IGNORED = (*LITTER, "__MACOSX", "._*", ".git", ".venv", "venv", ".virtual_documents")


@dataclass(frozen=True)
class Folder:
    files: Files
    notes: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return digest(self.files, self.notes)


class Budget:
    """What one submission may still hold."""

    def __init__(self, megabytes: int) -> None:
        self.megabytes, self.size, self.count = megabytes, 0, 0

    def spend(self, name: str, size: int) -> None:
        self.size, self.count = self.size + size, self.count + 1
        if self.size > self.megabytes * 2**20:
            raise Unreadable(f"`{name}` passes the size limit of {self.megabytes} MB a submission.")
        if self.count > MAX_FILES:
            raise Unreadable(f"The submission passes the limit of {MAX_FILES:,} files.")
        if name.count("/") > MAX_DEPTH or len(name.encode()) > 1000:
            raise Unreadable(f"`{name[:80]}` passes the limit of {MAX_DEPTH} folders deep.")


def read_folder(course: Course, assignment: str, student: str) -> Folder:
    root, ignore = course.path("submitted", assignment, student), course.folders.ignore
    if root.is_symlink():
        raise Unreadable("The submission's folder is a link, and links are not followed.")
    files, notes, budget = {}, [], Budget(course.settings.submission_mb)
    try:
        for name, entry in _walk(str(root), "", (*_IGNORED, *ignore)):
            budget.spend(name, entry.stat(follow_symlinks=False).st_size)
            if entry.is_file(follow_symlinks=False):
                files[name] = Path(entry).read_bytes()
            elif not entry.is_dir(follow_symlinks=False):
                notes.append(f"`{name}` is a link or special file, and was left out.")
    except OSError as error:
        raise Unreadable(f"The submission cannot be read: {error}.") from None
    return Folder(files, tuple(notes))


def _walk(
    folder: str, prefix: str, ignore: Collection[str]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not is_ignored(entry.name, ignore):
            name = prefix + entry.name.encode(errors="replace").decode()
            yield name, entry
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, name + "/", ignore)


def is_litter(name: str) -> bool:
    return is_ignored(name, _IGNORED)
