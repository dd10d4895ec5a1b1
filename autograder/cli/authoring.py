"""Commands for writing a course."""

import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import Names, course_here, reported
from autograder.course import CourseError


def demo() -> None:
    """Grade a simulated class in a scratch copy of the course."""
    with reported():
        from autograder.authoring.demo import run_demo

        gc.freeze()  # what the imports made is never garbage
        run_demo()


def init(
    folder: Path,
    empty: Annotated[bool, typer.Option("--empty", help="Only one small example.")] = False,
    source: Annotated[
        str,
        typer.Option(
            "--from", metavar="PATH_OR_URL", help="Default: where numgrade was installed from."
        ),
    ] = "",
) -> None:
    """Lay out the course in a new folder, ready to grade."""
    with reported():
        from autograder.authoring.start import lay_out

        lay_out(folder, empty, source)
        typer.echo(f"The course is in {folder}, and the zips to hand out in {folder / 'release'}.")


def build(
    assignments: Names = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if stale.")] = False,
) -> None:
    """Make the source, release and solutions notebooks from the text and lib."""
    with course_here() as course:
        from autograder.authoring import build

        stale = []
        for name in assignments or build.names(course):
            paths = build.build(course, name, write=not check)
            stale += paths
            for path in paths:
                typer.echo(f"{'Stale:' if check else 'Wrote'} {os.path.relpath(path)}")
        if check and stale:
            raise CourseError("Run `numgrade build`.")
        if not stale:
            typer.echo("Everything is up to date.")


def verify(
    assignments: Names = None,
    mutants: Annotated[
        bool, typer.Option("--mutants", help="Also list mechanical slips that keep full marks.")
    ] = False,
) -> None:
    """Prove the solutions, the tests and the releases, through the real grader."""
    with course_here() as course:
        from autograder.authoring import build
        from autograder.authoring.verify import verify

        failed = []
        for name in assignments or build.names(course):
            findings = verify(course, name, mutants)
            typer.echo(f"{name}: {'FAILED' if findings.faults else 'ok'}")
            for line in (*findings.facts, *(f"FAULT: {fault}" for fault in findings.faults)):
                typer.echo(f"  {line}")
            failed += [name] if findings.faults else []
        if failed:
            raise CourseError(f"Not proven: {', '.join(failed)}.")
