"""Commands for grading a class."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import Name, course_here, pairs
from autograder.course import CourseError


def status(
    assignment: Name,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show each student's status, score and notes."""
    with course_here() as course:
        import msgspec

        from autograder.reporting import status, terminal

        rows = status.of_class(course, assignment)
        if as_json:
            typer.echo(msgspec.json.format(msgspec.json.encode(rows)))
        else:
            terminal.console().print(
                terminal.status_table(rows), "", terminal.totals(rows), sep="\n"
            )


def regrade(
    assignment: Name,
    student: Annotated[str, typer.Option(help="One student, or a pattern.")] = "*",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show who would move.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Reuse no earlier result.")] = False,
) -> None:
    """Bring scores in line with today's tests, lib and submitted files. Manual marks stay."""
    with course_here() as course:
        from autograder.authoring.build import warn_if_unbuilt
        from autograder.records.run import Options
        from autograder.reporting.autograde import grade

        create = course.autograde.create_student
        options = Options(
            student, "*", force, retry_time_outs=True, dry_run=dry_run, create_students=create
        )
        grade(course, assignment, options, lambda: warn_if_unbuilt(course, assignment))


def extend(
    assignment: Name,
    student: str,
    days: Annotated[
        float | None, typer.Option(min=0, help="Days past the deadline; 0 takes it back.")
    ] = None,
    until: Annotated[str, typer.Option(help="The new deadline, as 2027-01-15 23:59.")] = "",
) -> None:
    """Move one student's deadline, before or after they hand in. No regrade is needed."""
    with course_here() as course:
        from autograder.records import database, extensions, ledger

        course.require(assignment)
        if (days is None) == (not until):
            raise CourseError("Give either --days or --until.")
        with database.connect(course, write=True) as engine:
            known = {*ledger.students(engine), *course.students("submitted", assignment)}
            if known and student not in known:
                raise CourseError(
                    f"There is no student `{student}`. `nbgrader db student add` adds one."
                )
            deadline = extensions.extend(course, engine, assignment, student, until or days or 0)
        typer.echo(
            f"{student} has until {deadline}." if deadline else f"{student} has no extension."
        )


def import_marks(
    assignment: Name,
    file: Annotated[Path, typer.Argument(metavar="CSV")],
    rename: Annotated[list[str] | None, typer.Option("--map", metavar="HEADING=EXERCISE")] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Save them; otherwise only preview.")
    ] = False,
) -> None:
    """Bring in marks made elsewhere, as manual marks."""
    with course_here() as course:
        from autograder.records import database, imported_marks
        from autograder.reporting import terminal

        course.require(assignment)
        with database.connect(course, write=apply) as engine:
            preview = imported_marks.read(engine, assignment, file, pairs(rename))
            if apply:
                imported_marks.write(engine, assignment, preview.changes)
        terminal.print_marks(preview)
        ending = "saved" if apply else "previewed. Add --apply to save them"
        typer.echo(f"{len(preview.changes)} marks {ending}.")


def report(assignment: Name) -> None:
    """Write one page on how the class did."""
    with course_here() as course:
        from autograder.reporting.report import write_report

        typer.echo(write_report(course, assignment).as_uri())


def mark(
    assignment: Name,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    port: Annotated[int, typer.Option(help="Or the next that is free.")] = 8890,
    ip: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Mark written answers by question, with the rubric, in the browser."""
    with course_here() as course:
        from autograder.course.assignment import load
        from autograder.reporting.marking.server import serve

        serve(load(course, assignment), ip, port, browser)
