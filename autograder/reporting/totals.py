"""Course totals, from each assignment's share of its points and the weights in the settings."""

import csv
import fnmatch
import statistics
from collections import defaultdict
from pathlib import Path

from autograder.course import CourseError
from autograder.course.layout import Course
from autograder.course.settings import Totals
from autograder.platforms.canvas import Canvas
from autograder.platforms.roster import Roster
from autograder.platforms.table import folded
from autograder.records.export import as_text
from autograder.reporting import status

Group = tuple[list[str], float]  # assignments, and their weight


def _groups(course: Course) -> tuple[list[Group], list[str]]:
    """Only assignments that someone has handed in count: a course may set only some of them."""
    weights, groups, remarks = Totals(config=course.config).weights, [], []
    names = [name for name in course.assignments() if course.students("submitted", name)]
    for patterns, weight in weights.items():
        own = [n for n in names if any(fnmatch.fnmatchcase(n, p) for p in patterns.split())]
        if own:
            groups.append((own, weight))
        else:
            remarks.append(f"Nothing is handed in for `{patterns}` yet; its weight is shared out.")
    for name in names:
        if (count := sum(name in own for own, _ in groups)) != 1:
            raise CourseError(
                f"{name} is in {count} groups of c.Totals.weights, and must be in one."
            )
    if not groups:
        raise CourseError("Nobody has handed in anything.")
    return groups, remarks


def _excused(roster: Roster | None, name: str) -> set[str]:
    if not isinstance(roster, Canvas):  # the others' files do not say
        return set()
    columns = roster.column_for(name)
    return {
        p.id for p in roster.people for c in columns if folded(p.row[c.index]) in roster.excused
    }


def write_totals(course: Course, roster: Roster | None, output: Path) -> list[str]:
    """Missing work counts as 0, excused work not at all; open work leaves the total blank."""
    groups, remarks = _groups(course)
    percents: dict[str, dict[str, float | str]] = defaultdict(dict)
    notes: dict[str, list[str]] = defaultdict(list)
    names = [name for own, _ in groups for name in own]
    for name in names:
        excused = _excused(roster, name)
        for row in status.of_class(course, name):
            if row.student in excused:
                percents[row.student][name] = "EX"
            elif row.status in ("graded", "missing"):
                percents[row.student][name] = 100 * (row.score or 0) / (row.max_score or 1)
            if row.status != "graded" and row.student not in excused:
                notes[row.student].append(f"{name}: {row.status}")
    unfinished = []
    with output.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["student", *names, "total", "notes"])
        for student in sorted(percents.keys() | notes.keys()):
            own = percents[student]
            total = _total(groups, own) if len(own) == len(names) else ""
            if total == "":
                unfinished.append(student)
            shown = (*(own.get(name, "") for name in names), total)
            values = (f"{v:.2f}" if isinstance(v, float) else v for v in shown)
            table.writerow([as_text(student), *values, "; ".join(notes[student])])
    if unfinished:
        remarks.append(f"No total yet for: {', '.join(unfinished)}.")
    return remarks


def _total(groups: list[Group], percents: dict[str, float | str]) -> float | str:
    means, weights = [], []
    for names, weight in groups:
        if counted := [p for name in names if isinstance(p := percents[name], float)]:
            means.append(statistics.fmean(counted))
            weights.append(weight)
    return statistics.fmean(means, weights) if any(weights) else ""
