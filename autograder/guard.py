"""Stops nbgrader where it would go on without the course's settings.

nbgrader passes over a ``nbgrader_config.py`` that fails to load, and would then grade with no
sandbox and show hidden tests in the feedback. So the install puts these classes in the place of
nbgrader's own, through Jupyter's settings folder. In a course without numgrade they act as those.
"""

import sys
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.plugins import CsvExportPlugin
from traitlets.config import Config

from autograder.course import CourseError
from autograder.course.layout import CONFIG_FILE, read_config


def is_configured(config: Config) -> bool:
    return "NbGraderApp" in config and "AutogradeApp" in config.NbGraderApp


def require_settings(owner: Any) -> None:
    """Raises unless every file of settings loads, and ``owner`` has those that numgrade adds."""
    root = Path(owner.coursedir.root)
    for folder in {root, Path.cwd(), *map(Path, jupyter_config_path())}:
        if (
            is_configured(read_config(folder))
            and folder == root
            and not is_configured(owner.config)
        ):
            raise CourseError(
                f"{root / CONFIG_FILE} was not loaded. If formgrader runs, restart it."
            )


class _Guarded:
    def __init__(self, parent: Any, **kwargs: Any) -> None:
        try:
            require_settings(parent)
        except CourseError as error:
            parent.log.error("%s", error)
            self.stop(str(error))
        super().__init__(parent=parent, **kwargs)  # type: ignore[call-arg]

    def stop(self, message: str) -> None:
        raise NbGraderException(message) from None


class Notebooks(_Guarded, NotebookExporter):
    pass


class Pages(_Guarded, HTMLExporter):
    pass


class Grades(_Guarded, CsvExportPlugin):
    def stop(self, message: str) -> None:
        sys.exit(1)
