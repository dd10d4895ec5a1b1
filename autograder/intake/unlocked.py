"""The course's unlocked code, which a student may edit, merge, move or delete.

The instructor may have changed it since the release too, and nothing says who did.
"""

import builtins
from collections.abc import Iterator

from autograder.course import cells
from autograder.course.names import meaning, names, parts, reach
from autograder.intake.match import Match


def _own_code(match: Match) -> list[str]:
    return [cell.source for cell in match.written if cell.kind == "code"]


def is_missing(match: Match, i: int) -> bool:
    is_there = i in match.found and match.written[match.found[i]].kind == "code"
    return cells.is_unlocked_code(match.course[i]) and not is_there


def put_back(match: Match, i: int) -> list[str]:
    """Returns the statements of cell ``i`` that bind a name which the student's code never does.

    Of a cell that the student has, only those count that the course's later cells need.
    """
    source = match.course[i]["source"]
    lacking = names(source).binds.difference(*(names(own).binds for own in _own_code(match)))
    if not is_missing(match, i):
        lacking &= match.sheet.needed_later[i]
    return [part for part in parts(source) if names(part).binds & lacking]


def doubts(match: Match) -> Iterator[tuple[str, str]]:
    """Yields each test that may rest on a statement which is left out, with the reason."""
    for i in (i for i in range(len(match.course)) if is_missing(match, i)):
        own = _own_code(match)
        kept = {meaning(part) for source in (*own, *put_back(match, i)) for part in parts(source)}
        gone = [
            names(part) for part in parts(match.course[i]["source"]) if meaning(part) not in kept
        ]
        modules = frozenset[str]().union(*(names(source).imported for source in own))
        touched = frozenset[str]().union(*(part.written or part.reads - modules for part in gone))
        for test in filter(cells.is_test, match.sheet.master["cells"][i:] if touched else ()):
            wanted = reach({cells.grade_id(test), *names(test["source"]).reads}, own)
            if found := sorted(touched & wanted - vars(builtins).keys()):
                reason = f"the notebook lacks a given cell that changes `{found[0]}`."
                yield cells.grade_id(test), reason
