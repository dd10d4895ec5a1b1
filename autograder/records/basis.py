"""Decides how much of an earlier result still holds."""

import contextlib
from pathlib import Path

from autograder.course import software
from autograder.course.assignment import Assignment
from autograder.course.files import digest
from autograder.grading.pool import kernel_python, make_kit
from autograder.records.inputs import Inputs
from autograder.records.ledger import Basis, Entry
from autograder.sandbox.kernel import ForeignKernel


def of_assignment(assignment: Assignment) -> Basis:
    course = assignment.course
    tests = course.test_files(assignment.name)
    shared = {
        name: data
        for name, data in tests.items()
        if name.startswith("lib/") or not _is_test_module(name, data)
    }
    policy, settings = make_kit(assignment).policy, course.settings
    kernel = None
    with contextlib.suppress(ForeignKernel):
        kernel = kernel_python(assignment)
    sources = [
        [(cell["cell_type"], cell["source"], cell["metadata"]) for cell in form["cells"]]
        for sheet in assignment.sheets
        for form in (sheet.solution, sheet.master)
    ]
    setup = digest(
        sources,
        assignment.release_files,
        shared,
        (policy.limits, settings.readable, policy.environment, policy.optional),
        (settings.run_experiments, settings.submission_mb, course.execute.enabled),
        (assignment.editable, course.folders.ignore),
        (assignment.executables, settings.inputs_unchanged),
        kernel and (kernel.version, kernel.variables),
        software.environment_digest(kernel.path if kernel else ()),
    )
    return Basis(course=course.fingerprint(assignment.name), setup=setup)


def _is_test_module(name: str, data: bytes) -> bool:
    """Those are digested exercise by exercise. One that has no test of its own is a helper."""
    return Path(name).match("test_*.py") and b"mark.exercise" in data


def is_current(entry: Entry | None, basis: Basis, inputs: Inputs, retry_time_outs: bool) -> bool:
    """Whether nothing that the result depends on has changed."""
    if not (entry and entry.record and is_reusable(entry, basis, inputs, retry_time_outs)):
        return False
    old = entry.record.basis
    return (old.course, old.deadline) == (basis.course, entry.deadline)


def is_reusable(
    entry: Entry | None, basis: Basis, inputs: Inputs, retry_time_outs: bool = True
) -> bool:
    """Whether at most the hidden tests have changed."""
    if entry is None or entry.record is None:
        return False
    old, result = entry.record.basis, entry.record.result
    doubtful = result.has_fault or (retry_time_outs and result.timed_out)
    same = (old.handed_in, old.setup) == (basis.handed_in, basis.setup)
    return same and not doubtful and inputs.are_unchanged(old)
