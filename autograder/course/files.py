"""A folder as a dictionary from relative path to bytes."""

import fnmatch
import hashlib
import io
import os
import shutil
import stat
import zipfile
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

Files = dict[str, bytes]
_HASHED_BYTES = 2**24
LITTER = ("__pycache__", "*.pyc", ".ipynb_checkpoints", ".DS_Store")


def is_ignored(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def read_tree(root: Path, ignore: Iterable[str] = (), prefix: str = "") -> Files:
    """For the instructor's folders only: it follows links and has no limits."""
    patterns, files = (*LITTER, *ignore), {}
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not is_ignored(name, patterns)]
        for path in (Path(folder, name) for name in names if not is_ignored(name, patterns)):
            files[prefix + path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def write_tree(root: Path, files: Mapping[str, bytes], mode: int | None = None) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        path = root / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if mode is not None:
            path.chmod(mode)


def replace_folder(folder: Path, files: Files, mode: int, shared: bool = False) -> None:
    """Readers see the old folder, the new one or, for a moment, none: never a part of one."""
    new, old = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    write_tree(new, files, mode)
    for directory in (folder.parent, *new.glob("**/")) if shared else ():
        if directory.stat().st_mode & 0o2770 != 0o2770:
            directory.chmod(directory.stat().st_mode | 0o2770)
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def zipped(files: Mapping[str, bytes], executable: Container[str] = ()) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def overlay(below: Mapping[str, bytes], above: Mapping[str, bytes]) -> Files:
    """Both trees. Where a path is a file in one and a file or folder in the other, above wins."""

    def parents(name: str) -> list[str]:
        return [name[:i] for i, letter in enumerate(name) if letter == "/"]

    folders = {parent for name in above for parent in parents(name)}
    fits = (
        name for name in below if name not in folders and above.keys().isdisjoint(parents(name))
    )
    return {name: below[name] for name in fits} | dict(above)


def digest(*parts: object) -> str:
    """Of trees, and of anything else whose ``repr`` is its value."""
    state = hashlib.sha256()
    for part in parts:
        for name, data in sorted(part.items()) if isinstance(part, dict) else [("", part)]:
            data = data if isinstance(data, bytes) else repr(data).encode()
            state.update(f"{name!r}:{len(data)}:".encode())
            state.update(data)
    return state.hexdigest()[:32]


def digest_path(path: Path) -> str:
    """Of a folder's names or a file's bytes. A large file is taken by its size and time."""
    try:
        if path.is_dir():
            return digest(sorted(name for name in os.listdir(path) if not is_ignored(name, LITTER)))
        status = path.stat()
        is_small = stat.S_ISREG(status.st_mode) and status.st_size < _HASHED_BYTES
        return digest(path.read_bytes() if is_small else (status.st_size, status.st_mtime_ns))
    except OSError:
        return ""
