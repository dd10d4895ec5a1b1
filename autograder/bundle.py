"""The course that comes with numgrade. ``setup.py`` runs this file: import nothing of ours."""

import shutil
from pathlib import Path

PACKAGE = Path(__file__).parent
FOLDER = "bundled"  # inside the installed package, which student code cannot read
EVERY_COURSE = (".gitignore", "nbgrader_config.json")
COURSE = ("lib", "release", "solutions", "source", "tests/hidden", "nbgrader_config.py")
EXAMPLE = "example"


def home() -> Path:
    """The installed copy, or the clone that an editable install points to."""
    return PACKAGE / FOLDER if (PACKAGE / FOLDER).is_dir() else PACKAGE.parent


def copy(parts: tuple[str, ...], target: Path) -> None:
    """Without the copies of ``lib`` beside notebooks, which ``numgrade build`` makes."""
    litter = shutil.ignore_patterns("__pycache__", ".*", "*.zip")
    for part in parts:
        source = home() / part
        (target / part).parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copyfile(source, target / part)
        else:
            shutil.copytree(source, target / part, ignore=litter, dirs_exist_ok=True)
            for extra in (target / part).glob("[0-9]*/lib"):
                shutil.rmtree(extra)
