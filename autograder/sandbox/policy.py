"""Decides, on the trusted side, what student code may read."""

import dataclasses
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.bundle import PACKAGE
from autograder.sandbox.kernel import Python
from autograder.sandbox.limits import Limits

_SYSTEM = """
    bin sbin lib lib64 dev/zero dev/full dev/random dev/urandom
    etc/alternatives etc/fonts etc/group etc/hosts etc/host.conf etc/hostname etc/ld.so.*
    etc/*release etc/locale.alias etc/localtime etc/timezone etc/magic* etc/mime.types etc/passwd
    etc/nsswitch.conf etc/python3* etc/matplotlibrc etc/ssl/certs etc/ssl/openssl.cnf etc/terminfo
    etc/pki/ca-trust etc/crypto-policies etc/debian_version etc/gitconfig etc/java* etc/R etc/texmf
    etc/inputrc var/cache/fontconfig var/lib/texmf
    proc/cpuinfo proc/meminfo proc/stat proc/loadavg proc/uptime proc/version proc/vmstat
    proc/filesystems proc/sys/vm proc/sys/crypto sys/devices/system sys/fs/cgroup sys/kernel/mm
"""
# A prefix such as /usr/local may hold courses too, so only the places for software are opened.
_SOFTWARE = "bin sbin lib lib32 lib64 libexec include share ssl compiler_compat *-linux-gnu *.cfg"


@dataclass(frozen=True)
class Policy:
    """``hidden`` is cut out of ``readable``. If ``optional``, a machine may go unsandboxed."""

    limits: Limits
    kernel: str = ""
    hidden: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)
    user: str = ""  # to confine by ownership, where there is no Landlock
    optional: bool = False


def import_path(python: Python, hidden: Iterable[str]) -> list[str]:
    """Returns the kernel's import path, less any course and the folders around it."""
    prefixes = [Path(prefix).resolve() for prefix in python.prefixes]
    courses = [Path(folder).resolve() for folder in hidden]

    def is_software(path: Path) -> bool:
        if path.name in ("site-packages", "dist-packages"):
            return True
        if (path / "nbgrader_config.py").exists() or any(c.is_relative_to(path) for c in courses):
            return False
        return any(map(path.is_relative_to, prefixes)) or not any(map(path.is_relative_to, courses))

    paths = [Path(entry).resolve() for entry in python.path]
    return [str(path) for path in paths if path.exists() and is_software(path)]


def software(python: Python, path: Iterable[str]) -> set[Path]:
    """Returns the system's folders and the kernel's, before anything is cut out of them."""
    places = [("/", _SYSTEM), *((p, _SOFTWARE) for p in ("/usr", "/usr/local", *python.prefixes))]
    found = (p for root, names in places for name in names.split() for p in Path(root).glob(name))
    return {p.resolve() for p in (*found, *map(Path, (*path, python.scripts, fonts())))}


def fonts() -> str:
    """Matplotlib's list of fonts takes seconds to make, so the user's own is lent."""
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "matplotlib")


def closed(policy: Policy, python: Python, home: Path) -> set[Path]:
    """Returns what is never readable: also other runs' folders, and other courses' exchanges."""
    prefixes = ("/usr", "/usr/local", sys.prefix, *python.prefixes)
    exchanges = [Path(prefix, "share", "nbgrader") for prefix in prefixes]
    runs = home.parent.glob("numgrade-*")
    paths = (*map(Path, policy.hidden), PACKAGE, *runs, *(p for p in exchanges if p.exists()))
    return {path.resolve() for path in paths}


def carve(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Yields the trees that make up ``path``, less the ``hidden`` folders beneath it.

    Landlock can only allow, so a folder that holds a hidden one is opened entry by entry.
    """
    if path in hidden or not path.exists():
        return
    beneath = [folder for folder in hidden if str(folder).startswith(os.path.join(path, ""))]
    if not beneath:
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from carve(entry, beneath)


def shared_data(policy: Policy, hidden: Collection[Path]) -> dict[str, str]:
    """Returns the trees that the course has made readable, by each path that leads to one."""
    found: dict[str, str] = {}
    for path in map(Path, policy.readable):
        for tree in carve(path.resolve(), hidden):
            as_named = path.parent.resolve() / path.name / tree.relative_to(path.resolve())
            found |= dict.fromkeys((str(tree), os.path.normpath(as_named)), str(tree))
    return found
