"""One offline page on how a class did."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from autograder.course.layout import Course
from autograder.records import database, ledger
from autograder.records.ledger import Entry
from autograder.reporting import status
from autograder.reporting.rendering import page

BINS = 10
FEWEST = 3  # students who tried a test, before most of them failing it says anything
SHOWN_MISTAKES = 15


@dataclass(frozen=True)
class Exercise:
    """Counts of students. ``mean`` is the share of the points, over those with a score."""

    name: str
    points: float
    mean: float | None
    full: int
    some: int
    none: int
    open: int


def _exercises(entries: list[Entry], prefix: str) -> list[Exercise]:
    graded = next((e for e in entries if e.record and e.record.result.marks), entries[0])
    found = []
    for name in graded.names:
        points = graded.scores[name].points
        values = [v for entry in entries if (v := entry.scores[name].value) is not None]
        full, none = sum(v >= points for v in values), sum(v <= 0 < points for v in values)
        mean = statistics.fmean(values) / points if values and points else None
        some, unscored = len(values) - full - none, len(entries) - len(values)
        found.append(Exercise(prefix + name, points, mean, full, some, none, unscored))
    return found


def write_report(course: Course, assignment: str) -> Path:
    rows = status.of_class(course, assignment)
    with database.connect(course, write=False) as engine:
        entries = ledger.entries(engine, assignment)
    notebooks: dict[str, list[Entry]] = defaultdict(list)
    mistakes: dict[tuple[str, str], list[str]] = defaultdict(list)
    tried, failed = Counter[tuple[str, str, str]](), Counter[tuple[str, str, str]]()
    for student, own in sorted(entries.items()):
        for notebook, entry in own.items():
            notebooks[notebook].append(entry)
            for name, mark in entry.record.result.marks.items() if entry.record else ():
                if mark.hint:
                    mistakes[name, mark.hint].append(student)
                for check in (check for check in mark.checks if check.kind != "blank"):
                    tried[name, check.id, check.title] += 1
                    failed[name, check.id, check.title] += check.kind != "passed"

    scores = [row.score for row in rows if row.score is not None]
    total = rows[0].max_score if rows else 0
    bins = Counter(min(int(BINS * score / total + 1e-9), BINS - 1) for score in scores if total)
    html = page(
        "report.html",
        assignment=assignment,
        counts=Counter(row.status for row in rows),
        total=total,
        median=statistics.median(scores) if scores else None,
        bins=[(total * i / BINS, total * (i + 1) / BINS, bins[i]) for i in range(BINS)],
        exercises=[
            e
            for name, own in notebooks.items()
            for e in _exercises(own, f"{name}/" if len(notebooks) > 1 else "")
        ],
        suspects=[
            (*test, n, tried[test])
            for test, n in failed.most_common()
            if tried[test] >= FEWEST and 2 * n > tried[test]
        ],
        mistakes=sorted(mistakes.items(), key=lambda pair: -len(pair[1]))[:SHOWN_MISTAKES],
        review=[row for row in rows if row.status == "needs-review"],
        missing=[row.student for row in rows if row.status == "missing"],
    )
    path = course.root / "reports" / f"{assignment}.html"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(html)
    return path
