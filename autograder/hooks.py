"""Where nbgrader's commands hand over to numgrade.

A converter builds its ``exporter_class`` once, after finding its notebooks and before touching any.
These exporters do the work at that moment, and leave the converter an empty list.
"""

import atexit
import contextlib
import gc
from collections.abc import Iterator
from functools import partial
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError

from autograder import guard
from autograder.course import CourseError, log
from autograder.course.layout import Course


class _Hook(NotebookExporter):
    def __init__(self, parent: BaseConverter, **kwargs: Any) -> None:
        super().__init__(parent=parent, **kwargs)
        self.course = Course(parent.config, parent.coursedir)
        with _reporting_to(parent), _sparing_the_collector():
            guard.require_settings(parent)
            self.take_over(parent)

    def take_over(self, converter: Any) -> None:
        raise NotImplementedError

    def assignments(self) -> list[str]:
        wanted = self.course.folders.assignment_id
        return self.course.assignments(wanted) or [wanted]


class AutogradeHook(_Hook):
    def take_over(self, converter: Any) -> None:
        from autograder.authoring.build import warn_if_unbuilt
        from autograder.records.run import Options
        from autograder.reporting.autograde import grade

        if not guard.is_configured(converter.config):
            return  # the course's nbgrader_config.json led here, and it no longer uses numgrade
        folders = self.course.folders
        options = Options(
            folders.student_id,
            CourseDirectory(config=converter.config).notebook_id,  # not the anchor: see `configure`
            force=converter.force,
            create_students=converter.create_student,
        )
        names, problems = self.assignments(), []
        for name in names:
            try:
                if len(names) == 1 or self.course.students("submitted", name, options.students):
                    grade(self.course, name, options, partial(warn_if_unbuilt, self.course, name))
            except CourseError as error:
                problems.append(str(error))
        if problems:
            raise CourseError("\n".join(problems))
        converter.assignments = {}


class FeedbackHook(_Hook):
    def take_over(self, converter: Any) -> None:
        from autograder.reporting.publish import write_feedback

        folders, mode = self.course.folders, int(str(converter.permissions), 8)
        converter.run_pre_convert_hook()
        for name in self.assignments():
            count = write_feedback(self.course, name, folders.student_id, folders.notebook_id, mode)
            log.info("Wrote %d pages to %s", count, self.course.path("feedback", name, "*"))
        converter.run_post_convert_hook()
        converter.assignments = {}


class ReleaseHook(_Hook):
    """nbgrader still writes the notebooks. This adds ``lib/public``, and readies the gradebook,
    since nbgrader would refuse new cells once there are submissions."""

    def take_over(self, converter: Any) -> None:
        from autograder.course.assignment import load
        from autograder.records import database, structure

        for name in self.assignments():
            if converter.create_assignment and not converter.no_database:
                assignment = load(self.course, name)
                with database.connect(self.course, write=True) as engine:
                    structure.register(engine, assignment)
            if self.course.path("release", name).exists():
                self.course.copy_public(self.course.path("release", name))

    def from_notebook_node(self, nb: Any, resources: Any = None, **kwargs: Any) -> Any:
        self.course.copy_public(self.course.path("release", resources["nbgrader"]["assignment"]))
        return super().from_notebook_node(nb, resources, **kwargs)


@contextlib.contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """Each pass over the objects of nbgrader's imports takes a tenth of a second."""
    gc.freeze()
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.unfreeze()  # in formgrader, the process lives on


@contextlib.contextmanager
def _reporting_to(converter: BaseConverter) -> Iterator[None]:
    """Our messages go to nbgrader's log, which formgrader shows."""
    earlier, log.parent = log.parent, converter.log
    try:
        yield
    except (CourseError, TraitError) as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None
    finally:
        log.parent = earlier
