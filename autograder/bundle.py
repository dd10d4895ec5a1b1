"""Where a new course's files come from. ``setup.py`` runs this file: import nothing of ours.

An install carries only the example and the toolkit. Students may share it, so it holds no answer
to the course, which is taken from the clone or the git URL that numgrade was installed from.
"""

import contextlib
import importlib.metadata
import json
import shutil
import urllib.parse
from pathlib import Path

PACKAGE = Path(__file__).parent
FOLDER = "bundled"  # inside the installed package
EVERY_COURSE = (".gitignore", "nbgrader_config.json")
COURSE = ("lib", "release", "solutions", "source", "tests/hidden", "nbgrader_config.py")
EXAMPLE = "example"
TOOLKIT = (
    "lib/__init__.py",
    "lib/reference/__init__.py",
    *(f"lib/public/{name}.py" for name in ("__init__", "checks", "compare", "plots", "summary")),
)


def home() -> Path:
    """The installed copy, or the clone that an editable install points to."""
    return PACKAGE / FOLDER if (PACKAGE / FOLDER).is_dir() else PACKAGE.parent


def origin() -> tuple[str, str]:
    """Returns the folder or git URL that pip installed from, and the commit, where known."""
    if not (PACKAGE / FOLDER).is_dir():
        return str(PACKAGE.parent), ""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        said = json.loads(
            importlib.metadata.distribution("numgrade").read_text("direct_url.json") or "{}"
        )
        if "vcs_info" in said:
            return said["url"], said["vcs_info"]["commit_id"]
        if "dir_info" in said:
            return said["url"], ""
    return "", ""


def as_folder(place: str) -> Path:
    is_url = place.startswith("file:")
    return Path(urllib.parse.unquote(urllib.parse.urlsplit(place).path) if is_url else place)


def holds_course(folder: Path) -> bool:
    return all((folder / part).exists() for part in COURSE)


def clone() -> Path | None:
    """Returns the folder on this machine that numgrade was installed from, if it has the course."""
    place = origin()[0]
    with contextlib.suppress(OSError):
        if place and holds_course(folder := as_folder(place)):
            return folder
    return None


def copy(home: Path, parts: tuple[str, ...], target: Path) -> None:
    """Without the copies of ``lib`` beside notebooks, which ``numgrade build`` makes."""
    litter = shutil.ignore_patterns("__pycache__", ".*", "*.zip")
    for part in parts:
        source = home / part
        (target / part).parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copyfile(source, target / part)
        else:
            shutil.copytree(source, target / part, ignore=litter, dirs_exist_ok=True)
            for extra in (target / part).glob("[0-9]*/lib"):
                shutil.rmtree(extra)
