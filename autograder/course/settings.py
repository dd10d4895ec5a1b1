"""The settings that numgrade adds to ``nbgrader_config.py``."""

import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from traitlets import Bool, Callable, Dict, Float, Integer, List, Unicode, Union, default
from traitlets.config import Config, Configurable

from autograder.course import CourseError


class _Strict(Configurable):
    """traitlets only warns of a misspelt setting, and a lost `slip_days` would change grades."""

    def __init__(self, config: Config) -> None:
        section, known = type(self).__name__, sorted(self.class_trait_names(config=True))
        if unknown := config.get(section, {}).keys() - known:
            raise CourseError(
                f"c.{section}.{min(unknown)} is no setting. There are: {', '.join(known)}."
            )
        super().__init__(config=config)


class Grader(_Strict):
    """The time limit is nbgrader's own ``Execute.timeout``."""

    jobs = Integer(min=1, help="Submissions graded at once (default: all cores).").tag(config=True)
    memory_mb = Integer(2048, min=64, help="Memory for one notebook.").tag(config=True)
    processes = Integer(32, min=2, help="Processes for one notebook.").tag(config=True)
    disk_mb = Integer(512, min=1, help="What one notebook may write.").tag(config=True)
    output_mb = Integer(32, min=1, help="Outputs kept from one notebook.").tag(config=True)
    submission_mb = Integer(200, min=1, help="Size of a submission, unpacked.").tag(config=True)
    readable = List(Unicode(), help="More paths that student code may read.").tag(config=True)
    environment = Dict(Unicode(), help="More variables for student code.").tag(config=True)
    cluster = Union(
        [Unicode(), Callable()],
        help="A Dask scheduler's address, or a function that starts a Dask cluster. Default: none.",
    ).tag(config=True)
    run_experiments = Bool(
        False, help="Run experiments even where the student saved their figures."
    ).tag(config=True)
    inputs_unchanged = Bool(
        False, help="A function that changes an argument loses one of its hidden tests."
    ).tag(config=True)
    sandbox_user = Unicode(
        help="For root with no Landlock: confine student code as this user. "
        "Only for a container that grades one submission and is thrown away."
    ).tag(config=True)
    allow_unsandboxed = Bool(
        False,
        help="Where the sandbox cannot be had, or the kernel is not Python, run student code with "
        "all of your own rights.",
    ).tag(config=True)

    @default("jobs")
    def _all_cores(self) -> int:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


class Lateness(_Strict):
    """With a ``percent_per_day``, this takes the place of nbgrader's late-penalty plugin."""

    timezone = Unicode(help="The course's time zone, such as America/Toronto.").tag(config=True)
    due = Dict(Unicode(), help="By assignment, as 2027-01-15 23:59 on that clock.").tag(config=True)
    grace_minutes = Float(0, min=0, help="Forgiven after each deadline.").tag(config=True)
    percent_per_day = Float(0, min=0, help="Of the maximum, for each day begun.").tag(config=True)
    max_percent = Float(100, min=0, max=100, help="The cap on that.").tag(config=True)
    slip_days = Integer(0, min=0, help="Free days for each student, in all.").tag(config=True)

    @property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise CourseError(
                f"c.Lateness.timezone is {self.timezone!r}. Give a name such as Europe/Paris."
            ) from None

    def to_utc(self, time: datetime | str) -> datetime:
        """From the course's clock to the gradebook's. A bare date means the end of that day."""
        if isinstance(time, str):
            try:
                time = datetime.fromisoformat(f"{time} 23:59:59" if len(time) == 10 else time)
            except ValueError:
                raise CourseError(
                    f"`{time}` is not a time. Write it as 2027-01-15 23:59."
                ) from None
        aware = time if time.tzinfo else time.replace(tzinfo=self.zone)
        return aware.astimezone(UTC).replace(tzinfo=None)

    def to_local(self, time: datetime) -> datetime:
        return time.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)


class Totals(_Strict):
    weights = Dict(
        Float(min=0),
        default_value={"*": 100.0},
        help="From patterns of assignments' names, set apart by spaces, to the group's weight.",
    ).tag(config=True)
