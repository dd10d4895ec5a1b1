"""A class run as the instructor sees it: a progress bar, then what came of it."""

from collections.abc import Callable

from autograder.course import CourseError
from autograder.course.assignment import load
from autograder.course.layout import Course
from autograder.records.run import ClassRun, Options
from autograder.reporting import status, terminal


def grade(course: Course, name: str, options: Options, meanwhile: Callable[[], None]) -> None:
    """Raises ``CourseError`` if anyone is left without a grade."""
    run = ClassRun(load(course, name), options)
    if not run.report.students:
        raise CourseError(f"There is no {course.path('submitted', name, options.students)}.")
    try:
        with terminal.progress_bar(name) as progress:
            report = run.run(progress, meanwhile)
    except KeyboardInterrupt:
        done = len(run.report.graded)
        raise CourseError(
            f"Stopped after {done} students. Run the command again to finish."
        ) from None

    review = report.faulty
    if report.moves or options.retry_time_outs:
        terminal.print_moves(report.moves)
    if options.dry_run:
        for line in (
            *report.warnings,
            *(f"{student} has no grade yet, and would get one." for student in report.new),
            f"Dry run of {len(report.graded)} students: nothing was changed.",
        ):
            terminal.console().print(terminal.plain(line))
    else:
        rows = status.of_class(course, name, sorted({*report.students} - {*report.unknown}))
        terminal.print_summary(name, report, rows)
        review = [row.student for row in rows if row.status == "needs-review"]
    problems = []
    if review:
        problems.append(
            f"{len(review)} need review: {_some(review)}. See `numgrade status {name}`."
        )
    if report.unknown:
        problems.append(f"Not in the gradebook, so not graded: {_some(report.unknown)}.")
    if problems:
        raise CourseError(" ".join(problems))


def _some(students: list[str]) -> str:
    return terminal.plain(", ".join(students[:10]) + (", …" if len(students) > 10 else "")).plain
