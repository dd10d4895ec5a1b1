"""How a run of code failed, and whose failure that is. Only the student's makes a final score."""

from dataclasses import dataclass
from enum import Enum


class Cause(Enum):
    STUDENT = "student"
    TEST = "test"
    MACHINE = "machine"  # numgrade's own faults included
    SANDBOX = "sandbox"
    WIRE = "wire"
    INTAKE = "intake"


class Failure(Enum):
    RAISED = "raised"  # any exception that is not one of those below
    ASSERTION = "assertion"
    UNANSWERED = "unanswered"  # a stub ran
    UNDEFINED = "undefined"  # a name was not bound
    NO_FILE = "no file"
    FORBIDDEN = "forbidden"  # the code broke a rule that the course states
    EXITED = "exited"
    TIME_LIMIT = "time limit"
    CRASHED = "crashed"
    KILLED = "killed"
    NO_PACKAGE = "no package"
    REFUSED = "refused"  # a system call was
    MEMORY_LIMIT = "memory limit"
    SPACE_LIMIT = "space limit"  # on processes or disk
    NOT_CARRIED = "not carried"  # a value could not cross the wire

    @property
    def cause(self) -> Cause:
        return _CAUSES.get(self, Cause.STUDENT)


_CAUSES = {
    Failure.NO_PACKAGE: Cause.MACHINE,
    Failure.REFUSED: Cause.SANDBOX,
    Failure.MEMORY_LIMIT: Cause.SANDBOX,
    Failure.SPACE_LIMIT: Cause.SANDBOX,
    Failure.NOT_CARRIED: Cause.WIRE,
}


@dataclass(frozen=True)
class Doubt:
    """Something other than the student's own doing that could explain lost points."""

    cause: Cause
    reason: str
