"""Commands for the way in from a learning platform, and the way back."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from autograder.cli.common import Name, assignment_argument, course_here, pairs
from autograder.course import CourseError

Visibility = Literal["after_published", "after_due_date", "visible", "hidden"]
_GRADEBOOK = typer.Option(metavar="CSV", help="The platform's gradebook file or grading worksheet.")


def collect(
    assignment: Name,
    download: Annotated[Path, typer.Argument(metavar="ZIP")],
    gradebook: Annotated[Path, _GRADEBOOK],
    match: Annotated[
        list[str] | None, typer.Option(metavar="SENDER=STUDENT", help="Settle a doubt.")
    ] = None,
) -> None:
    """Unpack a Canvas, Moodle or Brightspace download into submitted/."""
    with course_here() as course:
        from autograder.platforms import read_roster
        from autograder.records.collect import Collector
        from autograder.reporting.terminal import print_groups

        course.require(assignment)
        done = Collector(course, assignment, read_roster(gradebook), pairs(match)).collect(download)
        counted = {
            "new": done.new,
            "replaced by a later attempt": done.replaced,
            "unchanged": done.unchanged,
        }
        listed = {
            "flagged late": done.late,
            "sent nothing": done.absent,
            "not students' files": done.ignored,
        }
        print_groups(counted, listed)
        if done.earlier:
            typer.echo(f"{done.earlier} earlier attempts are in attempts/.")
        print_groups(
            {}, {f"NOT COLLECTED, as {why}": paths for why, paths in done.unplaced.items()}
        )
        if done.unplaced:
            raise CourseError(f"{sum(map(len, done.unplaced.values()))} files were not collected.")


def export(
    output: Annotated[Path, typer.Option(metavar="CSV", help="The file to write.")],
    assignment: Annotated[str, assignment_argument("Default: totals.")] = "",
    gradebook: Annotated[Path | None, _GRADEBOOK] = None,
    column: Annotated[str, typer.Option(help="The column's title, if it is unlike the name.")] = "",
) -> None:
    """Fill in the platform's gradebook file and zip the feedback, or write course totals."""
    with course_here() as course:
        from autograder.platforms import read_roster
        from autograder.reporting import handback, terminal, totals

        roster = read_roster(gradebook) if gradebook else None
        if not assignment:
            if gradebook and output.resolve() == gradebook.resolve():
                raise CourseError(
                    "The totals would replace the gradebook file. Name another --output."
                )
            for line in (*totals.write_totals(course, roster, output), f"Wrote {output}."):
                terminal.console().print(terminal.plain(line))
            return
        if roster is None:
            raise CourseError("Give the platform's file with --gradebook.")
        chosen = handback.choose_column(roster, assignment, column)
        outcomes = handback.fill(course, assignment, roster, chosen, output)
        filled = outcomes.pop(handback.FILLED, [])
        pages = output.with_name(f"{output.stem}-feedback.zip")
        nameless = handback.zip_feedback(course, assignment, filled, pages)
        outcomes["not collected from the platform, so not in the zip"] = nameless
        terminal.print_groups(
            {f"filled in under “{chosen.title}”, out of {chosen.maximum:g}": filled}, outcomes
        )
        typer.echo(f"Wrote {output} and {pages}.")


def gradescope(
    assignment: Name,
    output: Annotated[Path | None, typer.Option(metavar="ZIP")] = None,
    visibility: Annotated[
        Visibility, typer.Option(help="When students see results.")
    ] = "after_published",
) -> None:
    """Write a Gradescope autograder for an assignment."""
    with course_here() as course:
        from autograder.course.assignment import load
        from autograder.reporting.gradescope_zip import write_zip

        output = output or Path(f"{assignment}-gradescope.zip")
        write_zip(load(course, assignment), visibility, output)
        typer.echo(f"Wrote {output}. It holds the answers: keep it from students.")
