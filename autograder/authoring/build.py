"""Keeps an assignment's three notebooks in step with its text and ``lib``."""

from pathlib import Path

import nbformat

from autograder.authoring.expand import notebook_name, source_notebook
from autograder.authoring.handout import handout
from autograder.course import CourseError, cells, log
from autograder.course.assignment import Assignment, load, read_notebook
from autograder.course.cells import Notebook
from autograder.course.files import Files, digest, read_tree, write_tree
from autograder.course.layout import Course, is_public_copy
from autograder.course.names import imports
from autograder.grading import assemble, control
from autograder.grading.plan import as_submission
from autograder.grading.pool import Pool


def names(course: Course) -> list[str]:
    texts = course.text("*").parent.glob("*.md")
    return sorted({*course.assignments(), *(p.stem for p in texts if p.stem.lower() != "readme")})


def build(course: Course, name: str, write: bool) -> list[Path]:
    """The paths that were stale."""
    stale = _source(course, name, write)
    if stale and not write:
        return stale
    assignment = load(course, name)
    stale += _release(assignment, write)
    stale += _solutions(assignment, write)
    folders = course.path("source", name), course.path("release", name), course.solutions(name)
    for folder in folders:
        # The copies are not committed, so in a fresh clone they are absent and not stale.
        if not course.has_public(folder) and (write or (folder / "lib" / "public").exists()):
            stale.append(folder / "lib")
            if write:
                course.copy_public(folder)
    return stale


def warn_if_unbuilt(course: Course, name: str) -> None:
    """Grading uses the notebook as it was last built, which is what students were given."""
    try:
        if _source(course, name, write=False):
            text = course.text(name)
            log.warning("%s, or lib, is newer than its build. Run `numgrade build`.", text)
    except CourseError as error:
        log.warning("%s", error)


def _bytes(notebook: Notebook) -> bytes:
    return (str(nbformat.writes(nbformat.from_dict(notebook))) + "\n").encode()


def _content(notebook: Notebook) -> str:
    """A digest of what an author would edit. Running the notebook does not change it."""
    return digest(
        [
            (
                cell["cell_type"],
                cell["source"],
                cells.grade_id(cell),
                cells.points(cell),
                cells.is_experiment(cell),
            )
            for cell in notebook["cells"]
        ]
    )


def _stamp(notebook: Notebook, key: str) -> str:
    return str(notebook["metadata"].get("numgrade", {}).get(key, ""))


def _source(course: Course, name: str, write: bool) -> list[Path]:
    text = course.text(name)
    if not text.exists():
        return []
    notebook = source_notebook(course, name)
    everything = digest(_bytes(notebook))
    notebook["metadata"]["numgrade"] = {"content": _content(notebook), "text": everything}
    path = course.path("source", name) / notebook_name(name)
    if path.exists():
        present = read_notebook(path)
        if _content(present) not in (_stamp(present, "content"), _content(notebook)):
            raise CourseError(
                f"{path} was edited by hand, and is left as it is. Carry the edit over to "
                f"{text.name} and delete the notebook, or delete the text to keep the notebook."
            )
        if (_stamp(present, "text"), _content(present)) == (everything, _content(notebook)):
            return []
    if write:
        write_tree(path.parent, {path.name: _bytes(notebook)})
    return [path]


def _update(folder: Path, files: Files, write: bool) -> list[Path]:
    """Bring these files up to date. Nothing else in the folder is touched."""
    present = read_tree(folder)
    changed = {name: data for name, data in files.items() if present.get(name) != data}
    if write:
        for name in changed:
            (folder / name).unlink(missing_ok=True)  # it may be read-only
        write_tree(folder, changed)
    return [folder / name for name in sorted(changed)]


def _release(assignment: Assignment, write: bool) -> list[Path]:
    course = assignment.course
    folder = course.path("release", assignment.name)
    files = assignment.files | {s.file: _bytes(s.release) for s in assignment.sheets}
    for name in read_tree(folder, course.folders.ignore).keys() - files.keys():
        if not is_public_copy(name):
            raise CourseError(
                f"{folder / name} is not from the source. Delete it, or move it there."
            )
    stale, archive = _update(folder, files, write), folder.with_name(f"{assignment.name}.zip")
    if write or archive.exists():  # like the copies of lib, it is not committed
        data = handout(assignment, files)
        if not archive.exists() or archive.read_bytes() != data:
            stale.append(archive)
            if write:
                archive.write_bytes(data)
    return stale


def _solutions(assignment: Assignment, write: bool) -> list[Path]:
    """Running them takes time and gives other last digits, so it waits for a change of input."""
    folder = assignment.course.solutions(assignment.name)
    paths = {sheet.name: folder / sheet.file for sheet in assignment.sheets}
    contents = {sheet.name: _content(sheet.solution) for sheet in assignment.sheets}
    inputs = digest(contents, assignment.files, _public_in_use(assignment))

    def is_current(name: str) -> bool:
        present = read_notebook(paths[name]) if paths[name].exists() else None
        if present and not _stamp(present, "inputs"):
            raise CourseError(f"{paths[name]} was not made by the build. Move it out of the way.")
        return bool(
            present and (_stamp(present, "inputs"), _content(present)) == (inputs, contents[name])
        )

    if all(map(is_current, paths)):
        notebooks = {path.name: path.read_bytes() for path in paths.values()}
    elif not write:
        return list(paths.values())
    else:
        notebooks = {}
        for name, notebook in _execute(assignment).items():
            metadata = notebook["metadata"] | {"numgrade": {"inputs": inputs}}
            notebooks[paths[name].name] = _bytes(notebook | {"metadata": metadata})
    return _update(folder, assignment.files | notebooks, write)


def _execute(assignment: Assignment) -> dict[str, Notebook]:
    solutions = as_submission(assignment)
    with Pool(assignment, tests=False) as pool:
        outcome = pool.submit(solutions).result()
    if outcome.problem:
        raise CourseError(
            f"The solutions of {assignment.name} could not be run. {outcome.problem.reason}"
        )
    for place, error in control.errors_in_cells(assignment, outcome):
        raise CourseError(
            f"{place}: the solutions fail here. {error}\n"
            "If the cell is meant to fail, give it the tag `raises-exception`."
        )
    return {n: assemble.executed(solutions.notebooks[n], run) for n, run in outcome.runs.items()}


def _public_in_use(assignment: Assignment) -> Files:
    """The modules of ``lib/public`` that the notebooks import, and the data files those name."""
    used: Files = {}
    waiting = list(assignment.modules)
    while waiting:
        parts = waiting.pop().split(".")
        for stem in ("/".join(parts[:n]) for n in range(2, len(parts) + 1)):
            files = {f"{stem}.py", f"{stem}/__init__.py"} - used.keys()
            for name in files & assignment.public.keys():
                used[name] = assignment.public[name]
                waiting += imports(used[name].decode())
    text = b"".join(used.values())
    data = (name for name in assignment.public if not name.endswith((".py", ".md")))
    return used | {n: assignment.public[n] for n in data if Path(n).stem.encode() in text}
