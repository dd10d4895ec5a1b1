"""Picks out, from all the files in a submission, the notebook for each sheet."""

import posixpath
from dataclasses import dataclass, replace

from autograder.course import cells
from autograder.course.assignment import Assignment, Sheet
from autograder.course.files import Files, overlay
from autograder.intake import Unreadable
from autograder.intake.folder import Budget, Folder
from autograder.intake.match import Match
from autograder.intake.parse import parse
from autograder.intake.rebuild import Rebuilt, rebuild
from autograder.intake.zips import unpack

BELONGS = 0.5  # the likeness from which a notebook counts as this assignment's
MAX_CANDIDATES = 30
_EXPORTS = (".pdf", ".html", ".htm", ".py", ".docx")


@dataclass(frozen=True)
class Submission:
    """``notebooks`` lacks a sheet that was not handed in. ``files`` are the student's others."""

    notebooks: dict[str, Rebuilt]
    files: Files
    is_solutions: bool = False


def read(assignment: Assignment, folder: Folder) -> Submission:
    course = assignment.course
    own = {name: data for name, data in folder.files.items() if assignment.files.get(name) != data}
    members = unpack(own, Budget(course.settings.submission_mb))
    everything = own | members
    candidates = [name for name, data in everything.items() if _may_be_notebook(name, data)]
    if len(candidates) > MAX_CANDIDATES:
        raise Unreadable(f"The submission passes the limit of {MAX_CANDIDATES} notebooks.")

    fitting: dict[str, dict[str, Match]] = {sheet.name: {} for sheet in assignment.sheets}
    damaged, foreign = {}, {}
    for name in candidates:
        try:
            match = _best_match(name, everything[name], assignment.sheets)
        except Unreadable as cause:
            damaged[name] = str(cause)
            continue
        if match:
            fitting[match.sheet.name][name] = match
        else:
            foreign[name] = f"`{name}` does not look like a notebook of {assignment.name}."

    chosen = {sheet: _choose(matches) for sheet, matches in fitting.items() if matches}
    if doubt := _doubt(assignment, chosen, damaged, foreign, everything):
        raise Unreadable(" ".join([doubt, *folder.notes]))
    for sheet, name in chosen.items():
        if doubt := _rival(assignment, fitting[sheet][name], damaged, foreign, everything):
            raise Unreadable(f"{doubt} It may hold newer work than `{name}`.")
    left_out = [f"{cause} It was left out." for cause in (damaged | foreign).values()]
    notebooks = {}
    for sheet, name in chosen.items():
        notes = [*folder.notes, *left_out]
        if name != f"{sheet}.ipynb":
            notes.append(f"`{name}` was graded as `{sheet}.ipynb`.")
        if others := [f"`{other}`" for other in fitting[sheet] if other != name]:
            notes.append(f"Left out as the same notebook, or a blank one: {', '.join(others)}.")
        if everything[name].startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
            notes.append(f"`{name}` starts with a byte-order mark, which was dropped.")
        rebuilt = rebuild(fitting[sheet][name], keep_outputs=not course.execute.enabled)
        notebooks[sheet] = replace(rebuilt, notes=(*notes, *rebuilt.notes))

    # The notebook's own folder becomes the working folder.
    base = posixpath.dirname(next(iter(chosen.values()))) + "/"
    beside = {k.removeprefix(base): v for k, v in everything.items() if k.startswith(base)}
    rest = {k: v for k, v in own.items() if not k.startswith(base) and not base.startswith(k + "/")}
    graded = {name.removeprefix(base) for matches in fitting.values() for name in matches}
    files = {k: v for k, v in overlay(rest, beside).items() if k not in graded}
    return Submission(notebooks, files)


def _may_be_notebook(name: str, data: bytes) -> bool:
    """By its name or, as a browser may save it with any suffix, by how it starts and ends."""
    if name.lower().endswith(".ipynb"):
        return True
    return b"{" in data[:10] and b'"nbformat"' in data[:200] + data[-200:]


def _best_match(name: str, data: bytes, sheets: tuple[Sheet, ...]) -> Match | None:
    written, kernel = parse(name, data)
    matches = []
    for sheet in sorted(sheets, key=lambda sheet: name != sheet.file):
        match = Match(sheet, written, kernel)
        matches.append((match.likeness(), match))
        if matches[-1][0] == 1:
            break
    likeness, match = max(matches, key=lambda pair: pair[0])
    return match if likeness >= BELONGS else None


def _choose(matches: dict[str, Match]) -> str:
    """Of several notebooks for one sheet, the only one that differs from the release."""
    versions: dict[tuple[str, ...], str] = {}
    for name in sorted(matches, key=lambda name: (name.count("/"), len(name))):
        match = matches[name]
        if [cell.text for cell in match.written] != match.texts:
            versions.setdefault(tuple(c.source.strip() for c in match.written if c.text), name)
    if len(versions) > 1:
        listed = " and ".join(f"`{name}`" for name in versions.values())
        raise Unreadable(f"It holds different notebooks, {listed}. Keep one and grade again.")
    return next(iter(versions.values()), min(matches, key=len))


def _doubt(
    assignment: Assignment,
    chosen: dict[str, str],
    damaged: dict[str, str],
    foreign: dict[str, str],
    files: Files,
) -> str:
    """Why a file that could not be used may hold the work, if one may."""
    expected = {sheet.name: sheet.file for sheet in assignment.sheets}
    missing = [sheet for sheet in expected if sheet not in chosen]
    if damaged and chosen != expected:
        return " ".join(damaged.values())
    if missing and foreign:
        return " ".join(foreign.values())
    exports = [name.lower() for name in files if name.lower().endswith(_EXPORTS)]
    if chosen and not any(sheet.lower() in name for sheet in missing for name in exports):
        return ""
    others = [f"`{name}`" for name in files if name != "timestamp.txt"]
    held = f"holds only {', '.join(others[:8])}" if others else "holds nothing else"
    return f"There is no `{expected[missing[0]]}`, and the submission {held}."


def _rival(
    assignment: Assignment,
    match: Match,
    damaged: dict[str, str],
    foreign: dict[str, str],
    files: Files,
) -> str:
    """Returns why an unusable file may hold the work that ``match`` lacks, if one may."""
    answers = [i for i, cell in enumerate(match.course) if cells.is_answer(cell)]
    ids = [f'"{cells.grade_id(match.course[i])}"'.encode() for i in answers]
    for name, cause in damaged.items():
        if any(grade_id in files[name] for grade_id in ids):
            return cause
    blank = (
        match.is_blank(i, match.found.get(i)) and not match.written_elsewhere(i) for i in answers
    )
    if not (answers and all(blank)):
        return ""
    given = set(map(posixpath.basename, (*assignment.release_files, *assignment.editable)))
    exports = (name for name in files if name.lower().endswith(_EXPORTS))
    others = (f"`{n}` is not a notebook." for n in exports if posixpath.basename(n) not in given)
    return next(iter((*damaged.values(), *foreign.values(), *others)), "")
