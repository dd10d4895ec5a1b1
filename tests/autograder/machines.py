"""Prefixes that run a command as on another kind of machine."""

import os
import pwd
import shlex
import stat
import sys
from pathlib import Path

from toy import PROJECT

_NO_LANDLOCK = """
import errno, os, sys, pyseccomp as s
rules = s.SyscallFilter(s.ALLOW)
rules.add_rule(s.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_LANDLOCK = [sys.executable, "-c", _NO_LANDLOCK]
# A process can have one seccomp listener, and under WSL's mirrored networking it inherits it.
_LISTENER_TAKEN = """
import os, subprocess, sys, pyseccomp as s
rules = s.SyscallFilter(s.ALLOW)
rules.add_rule(s.NOTIFY, "acct")
rules.load()
sys.exit(subprocess.call(sys.argv[1:]))
"""
WITHOUT_LISTENER = [sys.executable, "-c", _LISTENER_TAKEN]
# Landlock enforces only what a ruleset names, so one made for an older ABI acts as it did there.
_OLDER_LANDLOCK = """
import runpy, sys, landlock
landlock.landlock_abi_version = landlock.plumbing.landlock_abi_version = lambda: {abi}
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def with_landlock_abi(abi):
    """It must come last among prefixes. None stands for this machine's own."""
    return [sys.executable, "-c", _OLDER_LANDLOCK.format(abi=abi)] if abi else []


def with_open_python(tmp):
    """Python may lie in root's closed home. In a mount namespace of the command's own, that folder
    holds what the command needs and nothing else."""
    steps, closed = [], set()
    needed = sorted({Path(sys.base_prefix), Path(sys.prefix), PROJECT})
    for i, path in enumerate(needed):
        if blocked := [p for p in path.parents if not p.stat().st_mode & stat.S_IXOTH]:
            (stash := tmp / f"stash{i}").mkdir()
            steps.insert(0, ["mount", "--bind", path, stash])
            steps += (
                [["mount", "-t", "tmpfs", "none", blocked[-1]]] if blocked[-1] not in closed else []
            )
            steps += [["mkdir", "-p", path], ["mount", "--bind", stash, path]]
            closed.add(blocked[-1])
    script = " && ".join([*(shlex.join(map(str, step)) for step in steps), 'exec "$@"'])
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def as_nobody(tmp):
    """It is given all of ``tmp``."""
    prefix, user = with_open_python(tmp), pwd.getpwnam("nobody")
    for path in (tmp, *tmp.rglob("*")):
        os.chown(path, user.pw_uid, user.pw_gid)
    return [
        *prefix,
        "setpriv",
        f"--reuid={user.pw_uid}",
        f"--regid={user.pw_gid}",
        "--clear-groups",
    ]
