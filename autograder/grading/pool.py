"""Grades an assignment's submissions on all cores, or on a cluster."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from types import TracebackType

from autograder.course import CourseError, cells
from autograder.course.assignment import Assignment
from autograder.grading import unsandboxed
from autograder.grading.cluster import Cluster
from autograder.grading.job import Contents, Outcome
from autograder.grading.plan import make_job
from autograder.grading.station import Kit, Station
from autograder.intake.submission import Submission
from autograder.sandbox.forkserver import MachineError
from autograder.sandbox.kernel import ForeignKernel, Python, find
from autograder.sandbox.limits import Limits
from autograder.sandbox.policy import Policy
from autograder.sandbox.session import NoSandbox

NO_TIME_LIMIT = 1e6  # seconds
MAX_REMOTE = 256


def make_kit(assignment: Assignment, tests: bool = True) -> Kit:
    course = assignment.course
    settings, timeout = course.settings, course.execute.timeout
    seconds = timeout if timeout and timeout > 0 else NO_TIME_LIMIT
    policy = Policy(
        Limits(
            seconds, settings.memory_mb, settings.processes, settings.disk_mb, settings.output_mb
        ),
        kernel=_kernels(assignment)[0],
        hidden=tuple(course.private_folders()),
        readable=tuple(str(course.root / path) for path in settings.readable),
        environment=dict(settings.environment),
        user=settings.sandbox_user,
        optional=settings.allow_unsandboxed,
    )
    files, public, modules = assignment.files, assignment.public, tuple(assignment.preloaded)
    folder = f"tests/hidden/{assignment.name}" if tests else ""
    executables, unchanged = tuple(assignment.executables), settings.inputs_unchanged
    return Kit(course.root, folder, files, public, modules, policy, executables, unchanged)


def _kernels(assignment: Assignment) -> list[str]:
    return [assignment.course.execute.kernel_name or sheet.kernel for sheet in assignment.sheets]


def kernel_python(assignment: Assignment) -> Python:
    """Returns the Python of its notebooks. Raises ``ForeignKernel`` if none will do."""
    if foreign := [sheet.file for sheet in assignment.sheets if not sheet.is_python]:
        raise ForeignKernel(f"{foreign[0]} is not a Python notebook")
    first, *others = map(find, _kernels(assignment))
    if any(other.path != first.path for other in others):
        raise ForeignKernel("its notebooks name kernels in different environments")
    return first


class Pool:
    """A context manager, whose processes start loading at once. Without ``tests`` it only runs."""

    def __init__(self, assignment: Assignment, tests: bool = True) -> None:
        self.assignment, course = assignment, assignment.course
        self._station: Station | Cluster | None = None
        foreign = ""
        try:
            kernel_python(assignment)
        except ForeignKernel as error:
            foreign = str(error)
        if course.execute.enabled and not foreign:
            kit = make_kit(assignment, tests)
            if tests and course.settings.cluster:
                files = course.test_files(assignment.name)
                self._station = Cluster(course.settings.cluster, kit, files)
            else:
                self._station = Station(kit)
        elif any(course.hidden_tests(assignment.name).glob("**/test_*.py")):
            reason = foreign or "it is not executed"
            raise CourseError(f"{assignment.name} cannot have hidden pytest tests: {reason}.")
        elif course.execute.enabled and not course.settings.allow_unsandboxed:
            raise CourseError(
                f"{assignment.name} cannot be sandboxed: {foreign}. To run students' code with "
                "your own rights, set c.Grader.allow_unsandboxed = True."
            )
        remote = isinstance(self._station, Cluster)
        self._threads = ThreadPoolExecutor(MAX_REMOTE if remote else course.settings.jobs)

    @property
    def size(self) -> int:
        """How many submissions can be graded at once. A cluster may grow during the run."""
        if isinstance(self._station, Cluster):
            return min(max(self._station.threads(), 1), MAX_REMOTE)
        return int(self.assignment.course.settings.jobs)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._station:
            self._station.close()
        if isinstance(error, NoSandbox):
            raise CourseError(
                f"Student code cannot be sandboxed here, so nobody was graded: {error}. It takes "
                "Linux 5.13 or later with Landlock, and libseccomp. To run students' code with "
                "your own rights, set c.Grader.allow_unsandboxed = True."
            ) from None

    @cached_property
    def contents(self) -> Contents:
        """The hidden tests. Raises if they are amiss, or do not fit the notebooks."""
        try:
            contents = self._station.contents() if self._station else Contents()
        except MachineError as error:
            raise CourseError(f"The hidden tests could not be loaded: {error}.") from None
        problems = [*contents.problems] or [*_misfits(self.assignment, contents.places)]
        if problems:
            raise CourseError(
                "\n".join(["A fault in the hidden tests; nobody was graded.", *problems])
            )
        return contents

    def submit(
        self,
        submission: Submission,
        experiments: bool = True,
        only: frozenset[str] | None = None,
        student: str = "solutions",
    ) -> Future[Outcome]:
        job = make_job(self.assignment, submission, student, experiments, only)
        if self._station:
            return self._threads.submit(self._station.grade, job)
        return self._threads.submit(unsandboxed.grade, self.assignment, submission, job)


def _misfits(assignment: Assignment, tested: dict[str, str]) -> Iterator[str]:
    """``tested`` has the place of each exercise's first hidden test."""
    known = [cells.grade_id(cell) for cell in filter(cells.is_test, assignment.all_cells("master"))]
    for name in sorted(tested.keys() - known):
        yield f"{tested[name]}: no test cell `{name}`. There are: {', '.join(known) or 'none'}."
    for sheet in assignment.sheets:
        for cell in sheet.solution["cells"]:
            if cells.extra(cell).get("hidden") and (name := cells.grade_id(cell)) not in tested:
                place = assignment.place(sheet, cell)
                yield f"{place}: tests/hidden/{assignment.name} has no test of `{name}`."
