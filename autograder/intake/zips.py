"""Unpacks a hostile zip into memory, within a submission's limits."""

import contextlib
import io
import unicodedata
import zipfile
import zlib
from pathlib import PurePosixPath

from autograder.course.files import Files, overlay
from autograder.intake import Unreadable
from autograder.intake.folder import MAX_FILES, Budget, is_litter

MAX_ZIP_DEPTH = 2
_UTF_8 = 0x800
DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError)


def unpack(files: Files, budget: Budget, depth: int = 0) -> Files:
    """The members of every zip, each under its zip's path."""
    members: Files = {}
    for name, data in files.items():
        if name.lower().endswith(".zip"):
            if depth == MAX_ZIP_DEPTH:
                raise Unreadable(
                    f"`{name}` passes the limit of {MAX_ZIP_DEPTH} zips in each other."
                )
            inside = _members(name, data, budget)
            members |= overlay(inside, unpack(inside, budget, depth + 1))
    return members


def member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without the format's flag for it, and a letter apart from its accent."""
    name = member.filename
    with contextlib.suppress(UnicodeError):
        name = name if member.flag_bits & _UTF_8 else name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name.replace("\\", "/"))


def read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, budget: Budget
) -> bytes:
    """``name`` is the relative path that it is to have."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Unreadable(f"A zip holds `{path}`, which is outside the limit of its folder.")
    if max(len(part.encode()) for part in path.parts) > 255:
        raise Unreadable("A zip holds a name over the limit of 255 bytes.")
    # Python bounds the output of these two methods only.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"`{name}` is compressed by a method other than deflate.")
    budget.spend(name, member.file_size)
    with archive.open(member) as file:
        return file.read(member.file_size)


def _members(name: str, data: bytes, budget: Budget) -> Files:
    members: Files = {}
    if data.count(b"PK\1\2") > 10 * MAX_FILES:  # opening it would list them all
        raise Unreadable(f"`{name}` passes the limit of {MAX_FILES:,} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                path = PurePosixPath(member_name(member))
                folder = member.filename.endswith(("/", "\\")) or not path.parts
                if not folder and not any(map(is_litter, path.parts)):
                    members[f"{name}/{path}"] = read_member(archive, member, str(path), budget)
    except DAMAGE as error:
        raise Unreadable(f"`{name}` cannot be unpacked: {error}.") from None
    folders = {str(parent) for path in members for parent in PurePosixPath(path).parents}
    return {path: data for path, data in members.items() if path not in folders}
