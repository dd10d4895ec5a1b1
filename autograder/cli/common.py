"""What the subcommands share."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from autograder.course import CourseError

if TYPE_CHECKING:
    from autograder.course.layout import Course


def assignment_argument(help: str | None = None) -> Any:
    """A shell completes a folder's name with a slash."""
    return typer.Argument(metavar="ASSIGNMENT", help=help, parser=lambda name: name.rstrip("/"))


Name = Annotated[str, assignment_argument()]
Names = Annotated[list[str] | None, assignment_argument("Default: all.")]


@contextlib.contextmanager
def course_here() -> Iterator["Course"]:
    with reported():
        from autograder.course.layout import Course

        gc.freeze()  # what the imports made is never garbage
        sys.path.insert(0, str(Path.cwd()))  # as nbgrader does, for the course's own plugins
        yield Course.load(Path.cwd())


@contextlib.contextmanager
def reported() -> Iterator[None]:
    # jsonschema spends a second building this optional parser of IRIs, which no notebook has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from traitlets import TraitError  # a setting of the wrong type

    try:
        yield
    except (CourseError, OSError, TraitError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None


def pairs(options: list[str] | None) -> dict[str, str]:
    split = [option.rpartition("=") for option in options or ()]
    if bad := ["".join(parts) for parts in split if not all(parts)]:
        raise CourseError(f"`{bad[0]}` should be two names with = between them.")
    return {left: right for left, _, right in split}
