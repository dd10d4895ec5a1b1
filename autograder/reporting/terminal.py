"""Progress, tables and summaries for the instructor's terminal."""

import contextlib
import statistics
from collections import Counter
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from autograder.grading.wording import amount
from autograder.records.imported_marks import Preview
from autograder.records.run import Move, Report
from autograder.reporting.status import Status

LISTED = 60  # a larger class is summed up, and only those who need review are listed
_COLOURS = {
    "graded": "green",
    "needs-marking": "yellow",
    "needs-review": "bold red",
    "missing": "dim",
}


def console() -> Console:
    """A pipe gets whole lines, so that they can be searched."""
    width = None if Console().is_terminal else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def plain(text: str, style: str = "") -> Text:
    """Students write some of these strings, and a terminal obeys control characters."""
    return Text("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style)


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    columns = (
        "Grading",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        title.replace("{", "{{").replace("}", "}}"),
    )
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(title, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)


def status_table(rows: list[Status], brief: bool = False) -> Table:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for heading in ("Student", "Status", "Score", "Lost points on", "Notes"):
        right = heading == "Score"
        table.add_column(
            heading,
            justify="right" if right else "left",
            overflow="fold",
            no_wrap=heading in ("Status", "Score"),
        )
    for row in rows:
        notes = row.notes
        if brief and len(notes) > 1 and row.status != "needs-review":
            notes = [f"{notes[0]} (+{len(notes) - 1} more)"]
        lost = ", ".join(row.lost[:3]) + (f" +{len(row.lost) - 3}" if len(row.lost) > 3 else "")
        score = f"{amount(row.score)} / {amount(row.max_score)}"
        status = Text(row.status, _COLOURS[row.status])
        table.add_row(plain(row.student), status, score, plain(lost), plain("\n".join(notes)))
    return table


def totals(rows: list[Status]) -> str:
    counts = Counter(row.status for row in rows)
    text = ", ".join(f"{counts[state]} {state}" for state in _COLOURS if counts[state])  # type: ignore[index]
    scores = [row.score for row in rows if row.score is not None]
    median = (
        f" Median {amount(statistics.median(scores))} of {amount(rows[0].max_score)}."
        if scores
        else ""
    )
    return f"{text or 'Nobody has handed in'}.{median}"


def print_moves(moves: list[Move]) -> None:
    table = Table("Student", "Exercise", "Was", "Now", "Change", "", box=None, pad_edge=False)
    for move in sorted(moves, key=lambda move: move.student):
        known = move.before is not None and move.after is not None
        change = f"{round((move.after or 0) - (move.before or 0), 2):+g}" if known else ""
        hidden = (
            "" if move.manual is None else f"hidden by the manual override, {amount(move.manual)}"
        )
        scores = amount(move.before), amount(move.after)
        table.add_row(plain(move.student), plain(move.exercise), *scores, change, hidden)
    console().print(table if moves else "No score moves.")


def print_marks(preview: Preview) -> None:
    for change in preview.changes:
        now = amount(change.before if change.score is None else change.score)
        score = f"{amount(change.before)} -> {now}"
        parts = change.student, change.exercise, score, change.comment
        print(plain("  ".join(parts).rstrip()).plain)
    print_groups({}, {"columns not used": preview.unused})


def print_groups(counted: dict[str, list[str]], listed: dict[str, list[str]]) -> None:
    for label, members in (counted | listed).items():
        if members:
            names = f": {', '.join(members)}" if label in listed else ""
            print(plain(f"{len(members)} {label}{names}").plain)


def print_summary(assignment: str, report: Report, rows: list[Status]) -> None:
    out = console()
    listed = rows if len(rows) <= LISTED else [row for row in rows if row.status == "needs-review"]
    if listed:
        out.print(status_table(listed, brief=True))
    kept = len(report.students) - len(report.graded) - len(report.unknown)
    out.print(f"\n{assignment}: {len(report.graded)} autograded, {kept} up to date. {totals(rows)}")
    for warning in report.warnings:
        out.print(plain(f"Warning: {warning}", "yellow"))
