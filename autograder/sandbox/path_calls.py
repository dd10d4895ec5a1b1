"""The system calls that name a file, with the layout of their arguments."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PathCall:
    """``arguments`` has a letter for each.

    d: a folder's descriptor; P, p: a path whose last link is followed, or is not; i: a number;
    f: flags that may say not to follow; l: the flags of a link; s: text; t, T: times;
    S, X, V, B: room for a result.
    """

    arguments: str
    verb: str = ""  # what it is called in a refusal; none for a call that only looks
    escapes_landlock: bool = False


def _calls(verb: str, escapes_landlock: bool = False, **arguments: str) -> dict[str, PathCall]:
    return {name: PathCall(each, verb, escapes_landlock) for name, each in arguments.items()}


OPENING = _calls("opening", open="Pii", openat="dPii", creat="Pi")
RUNNING = _calls("running", execve="P", execveat="dP") | _calls("entering", chdir="P")
MOVING = _calls("moving", rename="pp", renameat="dpdp", renameat2="dpdpi")
MOVING |= _calls("linking", link="pp", linkat="dpdpl")
PATH_CALLS = {
    **OPENING,
    **RUNNING,
    **MOVING,
    **_calls("", stat="PS", lstat="pS", newfstatat="dPSf", statx="dPfiX", statfs="PV"),
    **_calls(
        "", access="Pi", faccessat="dPi", faccessat2="dPif", readlink="pBi", readlinkat="dpBi"
    ),
    **_calls("making", mkdir="pi", mkdirat="dpi", mknod="pii", mknodat="dpii"),
    **_calls("making", symlink="sp", symlinkat="sdp"),
    **_calls("deleting", unlink="p", unlinkat="dpi", rmdir="p"),
    **_calls("changing", True, chmod="Pi", fchmodat="dPi", fchmod="", truncate="Pi"),
    **_calls("changing", True, utime="Pt", utimes="PT", futimesat="dPT", utimensat="dPTf"),
}
