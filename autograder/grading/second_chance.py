"""Runs a notebook, and tries a failed test again with the student's own work from further down.

The notebook is then run afresh as far as the test, with only those later cells that bind a name it
wants. No later cell of the course runs, and a name that the course uses again further down, say
``answer`` for the next question, keeps the meaning that it had at the test.
"""

import builtins
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from autograder.causes import Failure
from autograder.course.names import names, parts, reach
from autograder.grading.job import Run, Step
from autograder.grading.notebook import Examining, NotebookRun
from autograder.grading.result import Mark
from autograder.sandbox.link import Ran
from autograder.sandbox.session import Session

Done = Sequence[tuple[Step, Ran]]


def run_notebook(
    steps: Sequence[Step],
    only: frozenset[str] | None,
    open_session: Callable[[bool], AbstractContextManager[Session]],
    examining: Examining,
) -> Run:
    """``open_session`` is told whether to keep the files that the notebook writes.

    If ``only`` is given, the hidden tests of other exercises are left out.
    """
    skipped = set() if only is None else examining.suite.items.keys() - only
    with open_session(True) as session:
        first = NotebookRun(steps, session, examining)
        for step in steps:
            judge = step.role != "test" or step.name not in skipped
            if judge or step.needed:
                first.run(step, judge)
            if only and step.name in only and _all_passed(first.result(), only):
                break  # the rest could only matter to a second chance
    run = first.result()
    for position, (test, _) in enumerate(first.done):
        if test.role != "test" or test.name not in run.marks:
            continue
        before, after = first.done[:position], first.done[position + 1 :]
        for extra in _chances(test, run.marks[test.name], first.asked[test.name], before, after):
            with open_session(False) as session:
                again = NotebookRun(steps, session, examining)
                again.slow |= first.slow & {test.index}
                for step in (*(step for step, _ in before if step.role != "experiment"), *extra):
                    again.run(step, judge=False)
                again.run(replace(test, stop=None))
            run = _better(run, again.result(), test)
            if not run.marks[test.name].lost:
                break
    return run


def _all_passed(run: Run, exercises: frozenset[str]) -> bool:
    return exercises <= run.marks.keys() and not any(mark.lost for mark in run.marks.values())


def _better(run: Run, again: Run, test: Step) -> Run:
    """Returns ``run`` with the second verdict on the test if it is higher, and with its doubts."""
    name, old, new = test.name, run.marks[test.name], again.marks[test.name]
    run = replace(run, doubts=run.doubts | {name: run.doubts[name] + again.doubts[name]})
    if _rank(new) <= _rank(old) and name not in again.warned:
        return run
    shown = {} if new.hidden else {test.index: again.outputs[test.index]}
    marks, warned = run.marks | {name: replace(new, at_end=True)}, run.warned | again.warned
    return replace(run, outputs=run.outputs | shown, marks=marks, warned=warned)


def _rank(mark: Mark) -> tuple[float, int]:
    return mark.score or 0.0, -len(mark.lost)


def _chances(
    test: Step, mark: Mark, asked: frozenset[str], before: Done, after: Done
) -> Iterator[list[Step]]:
    """Yields the cells to run just above the test: first for helpers, then for mended answers."""
    later = [(step, ran) for step, ran in after if step.by_student]
    if mark.score is None or not mark.lost or not later:
        return
    code = [(step, ran) for step, ran in before if step.role not in ("test", "experiment")]
    known = {name for _, ran in before for name in ran.bound} | vars(builtins).keys()
    lacking = [
        step for step, ran in code if any(e.failure is Failure.UNDEFINED for e in ran.errors)
    ]
    lacked_a_name = lacking or any(check.failure is Failure.UNDEFINED for check in mark.lost)
    if not lacked_a_name and all(step.role != "added" for step, _ in later):
        return
    sources = [step.source for step, _ in code]
    wanted = reach(asked.union(*(names(step.source).reads for step in lacking)), sources)

    def with_helpers(mended: frozenset[str]) -> list[Step]:
        needed = reach(wanted | mended, [*sources, *(step.source for step, _ in later)])
        kept = (needed - known - (test.reused & asked)) | mended
        cells = [
            replace(step, protected=ran.bound - kept | names(step.source).binds - kept)
            for step, ran in later
            if ran.bound & (kept if step.role == "added" else kept - mended)
        ]
        return [*cells, *(replace(step, protected=mended) for step in lacking)] if cells else []

    if lacked_a_name and (cells := with_helpers(frozenset())):
        yield cells
    # An answer is mended by writing it again, in a cell that the student added.
    answers = (names(step.source).binds for step, _ in code if step.by_student)
    added = (
        names(part) for step, _ in later if step.role == "added" for part in parts(step.source)
    )
    afresh = {name for part in added for name in (part.binds - part.reads) | part.defines}
    mended = wanted & afresh & frozenset[str]().union(*answers) - test.reused
    if mended and (cells := with_helpers(mended)):
        yield cells
