"""Proves an assignment by handing the real grader answers whose worth is known."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from autograder.authoring import build, leaks, variants
from autograder.authoring.mutants import mutants
from autograder.authoring.variants import Variant
from autograder.course import CourseError
from autograder.course.assignment import Assignment, load
from autograder.course.layout import Course
from autograder.grading import wording
from autograder.grading.job import Outcome
from autograder.grading.pool import Pool
from autograder.grading.result import Mark
from autograder.intake import submission
from autograder.intake.folder import Folder

MUTANT_SECONDS = 3  # some mutants never end


@dataclass
class Findings:
    facts: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def verify(course: Course, name: str, with_mutants: bool = False) -> Findings:
    findings = Findings(faults=_staleness(course, name) if course.text(name).exists() else [])
    try:
        assignment = load(course, name)
        findings.faults += leaks.find(assignment)
        with Pool(assignment) as pool:
            functions = variants.functions(assignment, pool.contents.keys)
            _prove_ends(pool, findings)
            _prove_variants(pool, functions, findings)
        if with_mutants:
            timeout, course.execute.timeout = course.execute.timeout, MUTANT_SECONDS
            with Pool(assignment) as pool:
                course.execute.timeout = timeout
                _try_mutants(pool, functions, findings)
    except CourseError as error:
        findings.faults.append(str(error))
    return findings


def _staleness(course: Course, name: str) -> list[str]:
    try:
        stale = [path for path in build.build(course, name, write=False) if path.name != "lib"]
    except CourseError as error:
        return [str(error)]
    return [f"{path} is stale: run `numgrade build`." for path in stale]


def _marks(outcome: Outcome) -> list[tuple[str, Mark]]:
    if outcome.problem:
        raise CourseError(outcome.problem.reason)
    return [pair for run in outcome.runs.values() for pair in run.marks.items()]


def _is_full(mark: Mark) -> bool:
    return not mark.lost


def _work(assignment: Assignment, changes: list[Variant] | None) -> submission.Submission:
    return submission.read(assignment, Folder(variants.handed_in(assignment, changes)))


def _prove_ends(pool: Pool, findings: Findings) -> None:
    """The solutions earn everything, and the untouched release nothing."""
    solved = pool.submit(_work(pool.assignment, []), experiments=False)
    blank = pool.submit(_work(pool.assignment, None), experiments=False)
    marks = _marks(solved.result())
    for name, mark in marks:
        if not _is_full(mark):
            first = mark.lost[0]
            said = f"{first.place}: the solutions lose points. {wording.as_text(name, mark)}"
            if first.kind != "failed":  # every other answer would meet the same
                raise CourseError(said)
            findings.faults.append(said)
    for name, mark in _marks(blank.result()):
        if mark.score:
            findings.faults.append(f"the untouched release earns {mark.score:g} on `{name}`.")
    total, count = sum(m.points for _, m in marks), sum(len(m.checks) for _, m in marks if m.hidden)
    findings.facts.append(
        f"{len(marks)} exercises, {total:g} automatic points; {count} hidden tests"
    )


def grade_variants(pool: Pool, these: Iterable[Variant]) -> Iterator[tuple[Variant, Mark]]:
    """Each among solutions to the other exercises, and judged on its own exercise."""
    running = [
        (v, pool.submit(_work(pool.assignment, [v]), False, frozenset([v.exercise]))) for v in these
    ]
    for variant, future in running:
        yield variant, dict(_marks(future.result()))[variant.exercise]


def _prove_variants(pool: Pool, functions: dict[str, str], findings: Findings) -> None:
    assignment, fault = pool.assignment, findings.faults.append
    wrong = list(variants.catalogued(assignment, "mistakes.py"))
    for variant, mark in grade_variants(pool, wrong):
        who = f"{variant.place}: the mistake `{variant.name}`"
        if _is_full(mark):
            fault(f"{who} keeps every point of `{variant.exercise}`.")
        elif mark.hidden and mark.hint != variant.hint:
            got = f"the hint “{mark.hint}”" if mark.hint else "no hint"
            fault(f"{who} gets {got}, not its own. {wording.as_text(variant.exercise, mark)}")
    right = list(variants.catalogued(assignment, "alternatives.py"))
    for variant, mark in grade_variants(pool, right):
        if not _is_full(mark):
            said = wording.as_text(variant.exercise, mark)
            fault(f"{variant.place}: the alternative `{variant.name}` loses. {said}")
    idle = [v for name, solution in functions.items() for v in variants.trivial(name, solution)]
    for variant, mark in grade_variants(pool, idle):
        if passed := [check.id for check in mark.checks if check.kind == "passed"]:
            fault(f"`{variant.exercise}` returning {variant.name} passes {', '.join(passed)}.")
    if wrong or right or idle:
        findings.facts.append(
            f"tried {len(wrong)} mistakes, {len(right)} alternatives, {len(idle)} trivial answers"
        )


def _try_mutants(pool: Pool, functions: dict[str, str], findings: Findings) -> None:
    """``equivalent.toml`` says, for each mutant that may survive, why it is no mistake."""
    assignment = pool.assignment
    path = assignment.course.hidden_tests(assignment.name) / "equivalent.toml"
    try:
        reasons = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path}: {error}") from None
    solved = pool.submit(_work(assignment, []), experiments=False).result()
    if not all(_is_full(mark) for _, mark in _marks(solved)):
        raise CourseError(f"mutants need solutions that pass each test in {MUTANT_SECONDS} s.")
    slips = [mutant for name, source in functions.items() for mutant in mutants(name, source)]
    survivors = [mutant for mutant, mark in grade_variants(pool, slips) if _is_full(mark)]
    lost = len(slips) - len(survivors)
    findings.facts.append(
        f"{lost} of {len(slips)} mutants lose points ({lost / max(len(slips), 1):.1%})"
    )
    for mutant in survivors:
        if reason := reasons.get(mutant.exercise, {}).get(mutant.name):
            findings.facts.append(f"equivalent in `{mutant.exercise}`: {mutant.name}  ({reason})")
        else:
            findings.faults.append(
                f"a mutant of `{mutant.exercise}` keeps full marks: {mutant.name}\n"
                f"Add a test or, if it is right too, a reason under [{mutant.exercise}] in {path}."
            )
