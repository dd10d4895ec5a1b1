"""The instructor's notebook, with the student's answers, added cells and saved figures in it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbgrader.nbgraderformat import SCHEMA_VERSION

from autograder.course import cells
from autograder.course.cells import Cell, Notebook
from autograder.course.names import names
from autograder.course.questions import surroundings
from autograder.intake import additions, outputs, unlocked
from autograder.intake.match import BY_DEFINITION, Match
from autograder.intake.parse import Written

ELSEWHERE = "# Defined in another cell."
DROPPED = "# The submission lacks this cell. Only what it has nowhere else is put back."


@dataclass(frozen=True)
class Rebuilt:
    """``blank`` holds the grade ids of answers left as released; ``places`` maps the position of
    each course cell here to its position in the sheet. ``doubts`` has, by test, why intake may have
    missed the answer to it."""

    notebook: Notebook
    notes: tuple[str, ...]
    blank: frozenset[str]
    places: dict[int, int]
    doubts: dict[str, str] = field(default_factory=dict)


def rebuild(match: Match, keep_outputs: bool = False) -> Rebuilt:
    """With ``keep_outputs``, all saved outputs are taken, not only the experiments' figures."""
    master = match.sheet.master
    repairs = _Repairs()
    added = _added_cells(match, repairs)
    own = [_restored(match, i, added, repairs) for i in range(len(master["cells"]))]
    blank = {i for i in range(len(own)) if _is_unanswered(match, i, own[i], added, repairs)}

    result: list[Cell] = []
    places = {}
    for i in range(-1, len(own)):
        if i >= 0:
            if (j := match.found.get(i)) is not None and cells.is_code(own[i]):
                _keep_saved(own[i], match.written[j], match.texts[i], keep_outputs)
            places[len(result)] = i
            result.append(own[i])
        result += (_students_cell(cell) for cell in added[i])
    for position, cell in enumerate(result):
        cell["id"] = f"cell-{position}"
    notebook = {"cells": result, "metadata": master["metadata"], "nbformat": 4, "nbformat_minor": 5}
    ids = frozenset(cells.grade_id(own[i]) for i in blank)
    return Rebuilt(
        notebook,
        (*_on_metadata(match), *repairs.notes()),
        ids,
        places,
        dict((*unlocked.doubts(match), *_doubts(match, blank))),
    )


def _doubts(match: Match, blank: set[int]) -> Iterator[tuple[str, str]]:
    """Yields the tests of each blank answer for which the student may have written something."""
    for i in sorted(blank & match.sheet.expected.keys()):
        functions = match.sheet.shared[i] & names(match.course[i]["source"]).defines
        if functions and match.written_elsewhere(i):
            name, label = min(functions), cells.label(match.course[i])
            reason = (
                f"`{label}` is blank, but an added cell defines `{name}`, and may be meant for it."
            )
            later = itertools.dropwhile(lambda c: not cells.is_test(c), match.course[i:])
            tests = filter(
                cells.is_test, itertools.takewhile(lambda c: not cells.is_answer(c), later)
            )
            yield from ((cells.grade_id(test), reason) for test in tests)


def _on_metadata(match: Match) -> Iterator[str]:
    kernel = match.sheet.master["metadata"].get("kernelspec", {}).get("name", "")
    if match.kernel not in ("", kernel) and {match.kernel, kernel} != {"python", "python3"}:
        yield f"Saved with the kernel `{match.kernel[:60]}`, and run with the course's."
    if any(cell.grade_id and cell.schema != SCHEMA_VERSION for cell in match.written):
        yield "Its nbgrader metadata is of another version, and was replaced."


class _Repairs(defaultdict[str, list[str]]):
    """From a sentence to the cells that it is true of."""

    def __init__(self) -> None:
        super().__init__(list)

    def add(self, sentence: str, cell: Cell) -> None:
        self[sentence].append(f"`{cells.label(cell)}`" if cells.label(cell) else "a given cell")

    def notes(self) -> tuple[str, ...]:
        return tuple(f"{text}: {', '.join(dict.fromkeys(who))}." for text, who in self.items())


def _added_cells(match: Match, repairs: _Repairs) -> dict[int, list[Written]]:
    """The student's own cells, by the course cell that they are to follow."""
    added = defaultdict(list)
    course_of = {j: i for i, j in match.found.items()}
    anchors = {j for _, j in match.in_order()}
    pairs = zip(match.texts, match.course, strict=True)
    locked = {t for t, cell in pairs if cells.is_locked(cell) and not _is_given(cell)}
    after, seen = -1, set()
    for j, cell in enumerate(match.written):
        if j in course_of:
            seen.add(course_of[j])
            after = max(after, course_of[j]) if j in anchors else after
            while after + 1 in seen:  # as when a test stands above its answer
                after += 1
        elif (i := match.copies.get(j)) is not None and cells.is_answer(match.course[i]):
            if not match.is_blank(i, j):  # a split cell's first half may hold its imports
                repairs.add(
                    "Answer present more than once; the last one filled in counts", match.course[i]
                )
                added[i - 1].append(cell)
            elif match.how[i] == BY_DEFINITION:
                answer = match.written[match.found[i]].source
                if given := additions.given_in(cell.source, [answer]):
                    added[i - 1].append(Written("code", given))
        elif cell.text in locked:
            repairs.add("Pasted twice, and kept once", match.course[match.texts.index(cell.text)])
        elif cell.text or cell.attachments:
            added[after].append(cell)
    for i, j in match.found.items():
        if j not in anchors and cells.grade_id(match.course[i]):
            repairs.add("Moved, and put back in order", match.course[i])
    return added


def _is_given(cell: Cell) -> bool:
    """Returns whether it is code that a student may well run a second time, as to reload data."""
    return cells.is_code(cell) and not cells.is_test(cell) and not cells.is_experiment(cell)


def _restored(match: Match, i: int, added: dict[int, list[Written]], repairs: _Repairs) -> Cell:
    """Course cell ``i`` as it is to run."""
    master = match.sheet.master["cells"][i]
    cell = {**master, "metadata": dict(master["metadata"])}
    j = match.found.get(i)
    if cells.is_answer(cell) and match.is_blank(i, j):
        functions = names(cell["source"]).defines & match.sheet.expected.get(i, frozenset())
        # The stub would replace the student's function.
        if functions - match.sheet.shared.get(i, frozenset()) and match.written_elsewhere(i):
            repairs.add("Answer found in another cell", cell)
            answers = [match.written[k].source for k in match.written_elsewhere(i)]
            given = additions.given_in(cell["source"], answers)
            return cell | {"source": f"{ELSEWHERE}\n{given}".strip()}
    if unlocked.is_missing(match, i):
        return cell | {"source": "\n".join([DROPPED, *unlocked.put_back(match, i)])}
    if j is None:
        if cells.grade_id(cell):
            repairs.add("Missing, and put back as released", cell)
        return cell

    written = match.written[j]
    if cells.grade_id(cell) and written.kind != cell["cell_type"]:
        repairs.add(f"Turned back into a {cell['cell_type']} cell", cell)
    if cells.is_answer(cell):
        if match.how[i] != "grade id" and not match.is_blank(i, j):
            evidence = "its cell id" if match.how[i] == "cell id" else match.how[i]
            repairs.add(f"Answer found by {evidence}, not by nbgrader's metadata", cell)
        return cell | _content(written, cell["cell_type"])
    if written.points not in (None, cells.points(cell)):
        repairs.add("Points were edited, and put back", cell)
    if written.text in (match.texts[i], cells.squeezed(master["source"])):
        return cell
    if not cells.is_locked(cell) and not cells.is_experiment(cell):
        cell["metadata"]["numgrade"] = {"origin": "edited"}
        if cells.is_unlocked_code(cell) and (needed := unlocked.put_back(match, i)):
            repairs.add("Lacked a line that later cells need, which was put back", cell)
            added[i].insert(0, Written("code", "\n".join(needed)))
        return cell | _content(written, cell["cell_type"])
    repairs.add("Differs from the instructor's cell, which was used", cell)
    if additions.is_as_released(written.whole):
        return cell
    unanswered = (k for k in match.sheet.expected if match.is_blank(k, match.found.get(k)))
    owed = frozenset[str]().union(*(match.sheet.expected[k] for k in unanswered))
    above, below = "", additions.of_text(written.source, cell)
    if cells.is_code(cell):
        above, below = additions.of_code(written.source, cell, owed)
    added[i - 1] += [Written(cell["cell_type"], above)] if above else []
    added[i][:0] = [Written(cell["cell_type"], below)] if below else []
    return cell


def _is_unanswered(
    match: Match, i: int, cell: Cell, added: dict[int, list[Written]], repairs: _Repairs
) -> bool:
    """Also moves a written answer that was typed beside its cell into it."""
    if not cells.is_answer(cell) or not match.is_blank(i, match.found.get(i)):
        return False
    if not cells.is_manual(cell):
        return not cell["source"].startswith(ELSEWHERE)
    near = [i] if i > 0 and cells.is_manual(match.course[i - 1]) else [i - 1, i]
    beside = [written for k in near for written in added[k]]
    j = match.found.get(i - 1)
    in_prompt = j is not None and len(match.written[j].text) > len(match.texts[i - 1])
    in_prompt = in_prompt and not cells.is_answer(match.course[i - 1])
    section = surroundings(match.course, i)
    if section.start and not cells.is_manual(match.course[section.start - 1]):
        section = range(section.start - 1, section.stop)  # what was added just below that cell
    around = (written for k in section for written in added[k])
    fits = any(written.kind != "code" or cells.is_code(cell) for written in around)
    if not beside and not in_prompt and not fits and not _has_stray_answers(match, cell):
        return not cell["source"].startswith(ELSEWHERE)
    repairs.add("Left blank, but there is writing beside it for the marker to read", cell)
    moved = [w for w in beside if w.kind != "code" and not w.attachments]
    if moved and not cells.is_code(cell):
        cell["source"] = "\n\n".join(written.source for written in moved)
        for k in near:
            added[k] = [written for written in added[k] if written not in moved]
    return False


def _has_stray_answers(match: Match, blank: Cell) -> bool:
    """Returns whether a cell that could answer ``blank`` was copied or moved, and so may do so."""
    strays = {*match.copies.items(), *((j, i) for i, j in match.found.items() - match.in_order())}
    return any(
        cells.is_answer(match.course[i])
        and not match.is_blank(i, j)
        and match.written[j].kind == blank["cell_type"]
        for j, i in strays
    )


def _content(written: Written, kind: str) -> Cell:
    images = outputs.attachments(written.attachments) if kind == "markdown" else {}
    return {"source": written.source} | ({"attachments": images} if images else {})


def _students_cell(written: Written) -> Cell:
    # A raw cell may be HTML, which formgrader would serve untouched.
    kind = "code" if written.kind == "code" else "markdown"
    return cells.new_cell(kind, "", numgrade={"origin": "added"}) | _content(written, kind)


def _keep_saved(cell: Cell, written: Written, text: str, everything: bool) -> None:
    if everything or (cells.is_experiment(cell) and written.text == text):
        saved = outputs.clean(written.outputs)
        if written.executed if everything else outputs.has_figure(saved):
            cell["outputs"] = saved
            cell["metadata"]["numgrade"] = cells.extra(cell) | {"saved": True}
