"""Where things lie in one sandbox's scratch folder."""

import contextlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    """``origin`` is the folder in which stock nbgrader would run the notebook.

    ``mirror`` stands for the real folder ``top``, and has the working folder at that same place.
    So relative paths lead where they do at home: to links to what the course has made readable.
    """

    root: Path
    origin: Path
    top: Path

    @property
    def mirror(self) -> Path:
        return self.root / "disk"

    @property
    def work(self) -> Path:
        return self.mirror / self.origin.relative_to(self.top)

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def tmp(self) -> Path:
        """Stands in for ``/tmp`` and ``/dev/shm`` too."""
        return self.root / "tmp"

    @property
    def writable(self) -> tuple[Path, ...]:
        return self.work, self.home, self.tmp

    @property
    def refusals(self) -> Path:
        """The supervisor lists here what it saw refused, a line each."""
        return self.root / "refusals"

    @property
    def reads(self) -> Path:
        """The supervisor lists here the shared data that was read."""
        return self.root / "reads"


def remove_tree(path: Path) -> None:
    """Student code can make folders that are too deep for Python, or closed to their owner."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", path], stderr=subprocess.DEVNULL)
