"""Runs a notebook, and tries a failed test again with the student's own work from further down.

The notebook is then run afresh as far as the test, with only those later statements that make a
name it wants. No later cell of the course runs, and a name that the course uses again further
down, say ``answer`` for the next question, keeps the meaning that it had at the test.
"""

import ast
import builtins
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from autograder.causes import Cause, Doubt, Failure
from autograder.course.names import names, only, parts, reach, statements
from autograder.grading.job import Run, Step
from autograder.grading.notebook import Examining, NotebookRun
from autograder.grading.result import Mark
from autograder.sandbox.link import Ran
from autograder.sandbox.session import Session

Done = Sequence[tuple[Step, Ran]]


@dataclass(frozen=True)
class Chance:
    """``steps`` are all that run before the test.

    ``guessed`` are the answer's variables that they take from what may be scratch work.
    """

    steps: list[Step]
    guessed: frozenset[str]


def run_notebook(
    steps: Sequence[Step],
    exercises: frozenset[str] | None,
    open_session: Callable[[bool], AbstractContextManager[Session]],
    examining: Examining,
) -> Run:
    """``open_session`` is told whether to keep the files that the notebook writes.

    If ``exercises`` is given, the hidden tests of other exercises are left out.
    """
    skipped = set() if exercises is None else examining.suite.items.keys() - exercises
    with open_session(True) as session:
        first = NotebookRun(steps, session, examining)
        for step in steps:
            judge = step.role != "test" or step.name not in skipped
            if judge or step.needed:
                first.run(step, judge)
            if exercises and step.name in exercises and _all_passed(first.result(), exercises):
                break  # the rest could only matter to a second chance
    run = first.result()
    for position, (test, _) in enumerate(first.done):
        if test.role != "test" or test.name not in run.marks:
            continue
        before, after = first.done[:position], first.done[position + 1 :]
        for chance in _chances(test, run.marks[test.name], first.asked[test.name], before, after):
            with open_session(False) as session:
                again = NotebookRun(steps, session, examining)
                again.slow |= first.slow & {test.index}
                for step in chance.steps:
                    again.run(step, judge=False)
                again.run(replace(test, stop=None))
            run = _better(run, again.result(), test, chance.guessed)
            if not run.marks[test.name].lost:
                break
    return run


def _all_passed(run: Run, exercises: frozenset[str]) -> bool:
    return exercises <= run.marks.keys() and not any(mark.lost for mark in run.marks.values())


def _better(run: Run, again: Run, test: Step, guessed: frozenset[str]) -> Run:
    """Returns ``run`` with the second verdict on the test if it is higher, and with its doubts."""
    name, old, new = test.name, run.marks[test.name], again.marks[test.name]
    run = replace(run, doubts=run.doubts | {name: run.doubts[name] + again.doubts[name]})
    if _rank(new) <= _rank(old) and name not in again.warned:
        return run
    if guessed:
        reason = f"it passes with the value that `{min(guessed)}` is given in a cell further down."
        return replace(run, doubts=run.doubts | {name: (Doubt(Cause.INTAKE, reason),)})
    shown = {} if new.hidden else {test.index: again.outputs[test.index]}
    marks, warned = run.marks | {name: replace(new, at_end=True)}, run.warned | again.warned
    return replace(run, outputs=run.outputs | shown, marks=marks, warned=warned)


def _rank(mark: Mark) -> tuple[float, int]:
    return mark.score or 0.0, -len(mark.lost)


def _chances(
    test: Step, mark: Mark, asked: frozenset[str], before: Done, after: Done
) -> Iterator[Chance]:
    """Yields one with the helpers that were lacking, then one with answers written again too."""
    later = [(step, ran) for step, ran in after if step.by_student]
    added = [(step, ran) for step, ran in later if step.role == "added"]
    code = [(step, ran) for step, ran in before if step.role not in ("test", "experiment")]
    lacking = [s for s, ran in code if any(e.failure is Failure.UNDEFINED for e in ran.errors)]
    lacked_a_name = lacking or any(check.failure is Failure.UNDEFINED for check in mark.lost)
    if mark.score is None or not mark.lost or not (added or (later and lacked_a_name)):
        return
    known = {name for _, ran in before for name in ran.bound} | vars(builtins).keys()
    sources = [step.source for step, _ in code]
    wanted = reach(asked.union(*(names(step.source).reads for step in lacking)), sources)
    earlier = [step for step, _ in before if step.role != "experiment"]
    cut = earlier.index(lacking[0]) if lacking else len(earlier)

    def helpers(wanted: frozenset[str]) -> list[Step]:
        needed = reach(wanted, [*sources, *(step.source for step, _ in later)])
        return list(_making(needed - known - test.expected - (test.reused & asked), later))

    if lacked_a_name and (found := helpers(wanted)):
        yield Chance([*earlier[:cut], *found, *earlier[cut:]], frozenset())
    own = test.expected.union(*(names(step.source).written for step, _ in code if step.by_student))
    afresh = {name for step, _ in added for part in parts(step.source) for name in _afresh(part)}
    if mended := wanted & afresh & own - test.reused:
        functions = (names(step.source).defines for step, _ in (*code, *added))
        steps = [*earlier[:cut], *helpers(wanted | mended), *earlier[cut:], *_making(mended, added)]
        yield Chance(steps, mended.difference(*functions))


def _afresh(part: str) -> frozenset[str]:
    """Returns the names that a statement defines or assigns, with no use of their older values."""
    own = names(part)
    is_assignment = any(isinstance(node, ast.Assign | ast.AnnAssign) for node in statements(part))
    return own.defines | (own.binds - own.reads if is_assignment else frozenset())


def _making(kept: frozenset[str], cells: Done) -> Iterator[Step]:
    """Yields the cells that bind these names, cut down to what binds them or fills them in."""
    for step, ran in cells:
        if made := kept & ran.bound:
            own = names(step.source)
            is_whole = not made <= own.binds  # as by a magic, or an import of everything
            source = step.source if is_whole else _cut_down(step.source, made)
            protected = (ran.bound | own.binds) - kept
            yield replace(
                step, source=source, protected=protected, stop=step.stop if is_whole else None
            )


def _cut_down(source: str, made: frozenset[str]) -> str:
    variables = made - names(source).defines - names(source).imported
    return only(source, lambda part: names(part).binds & made or names(part).reads & variables)
