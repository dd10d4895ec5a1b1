"""What the subcommands share."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.course import CourseError

if TYPE_CHECKING:
    from autograder.course.layout import Course

Name = Annotated[str, typer.Argument(metavar="ASSIGNMENT", callback=lambda a: a.rstrip("/"))]
Names = Annotated[list[str] | None, typer.Argument(metavar="[ASSIGNMENT]...", help="Default: all.")]


@contextlib.contextmanager
def course_here(root: Path | None = None) -> Iterator["Course"]:
    # jsonschema spends a second building this optional parser of IRIs, which no notebook has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from autograder.course.layout import Course

    gc.freeze()  # what the imports made is never garbage
    root = root or Path.cwd()
    sys.path.insert(0, str(root))  # as nbgrader does, for the course's own plugins
    with reported():
        yield Course.load(root)


@contextlib.contextmanager
def reported() -> Iterator[None]:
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
