"""Starts the warm parent in the kernel's Python, with all that it needs to confine a sandbox."""

import ctypes
import dataclasses
import json
import os
import socket
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgpack

from autograder.bundle import PACKAGE
from autograder.sandbox import kernel, policy
from autograder.sandbox.confine import SCOPES_ABI, Confinement
from autograder.sandbox.policy import Policy

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
MAX_CORES = 4  # that student code is told of, so that `n_jobs=-1` keeps to the limits anywhere
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ")
# The kernel's environment need hold neither numgrade nor msgpack, so both are loaded by path.
_BY_PATH = [("autograder", str(PACKAGE / "__init__.py")), ("msgpack", msgpack.__file__)]
_BOOT = f"""
import importlib.util, runpy, sys
for name, file in {_BY_PATH}:
    spec = importlib.util.spec_from_file_location(name, file)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
runpy.run_module(sys.argv[1], run_name="__main__")
"""


def start_server(
    command: Sequence[str], setup: str, environment: Mapping[str, str], cwd: Path, *fds: int
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Exec a fork server, in its own session so that Ctrl-C reaches only its owner."""
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [*command, str(theirs.fileno()), setup],
            env={**environment, **ONE_THREAD, "PYTHONHASHSEED": "0"},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=(theirs.fileno(), *fds),
            start_new_session=True,
        )
    return process, control


def start_warm_parent(
    home: Path, wanted: Policy, modules: Iterable[str]
) -> tuple[subprocess.Popen[bytes], socket.socket, dict[str, str]]:
    """``home/public`` is importable and readable inside. ``home`` is deleted at the end.

    The last result has the shared data's trees, by each path that leads to one.
    """
    python = kernel.find(wanted.kernel)
    path, hidden = policy.import_path(python, wanted.hidden), policy.closed(wanted, python, home)
    data = policy.shared_data(wanted, hidden)
    trees = {str(t) for root in policy.software(python, path) for t in policy.carve(root, hidden)}
    confinement, problem = None, ""
    try:
        confinement = _confinement(wanted, home, trees, path, hidden, sorted({*data.values()}))
    except Exception as error:  # no Landlock in the kernel, or no libseccomp
        problem = str(error).splitlines()[-1]
    cores = str(min(os.cpu_count() or 1, MAX_CORES))
    setup = {
        "path": path,
        "modules": list(modules),
        "limits": dataclasses.asdict(wanted.limits),
        "confinement": confinement and vars(confinement),
        "problem": "" if wanted.optional else problem,
        "real_home": str(Path.home()),
    }
    (home / "setup.json").write_text(json.dumps(setup))
    programs = python.variables.get("PATH") or os.environ.get("PATH", "")
    environment = {
        "USER": "student",
        "LANG": "C.UTF-8",
        "NBGRADER_EXECUTION": "autograde",
        "PYTEST_ADDOPTS": "-p no:numgrade",  # its plugin is part of what cannot be read
        **dict.fromkeys(("PYTHON_CPU_COUNT", "LOKY_MAX_CPU_COUNT", "NPROC"), cores),
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **python.variables,
        "PATH": f"{python.scripts}:/usr/local/bin:/usr/bin:/bin:{programs}".rstrip(":"),
        "HOME": str(home),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": policy.fonts(),
        "PYTHONPATH": ":".join([str(home / "public"), *path]),
        **wanted.environment,
    }
    command = [python.executable, "-c", _BOOT, "autograder.sandbox.warm"]
    return *start_server(command, str(home), environment, home), data


def _confinement(
    wanted: Policy, home: Path, trees: set[str], path: list[str], hidden: set[Path], data: list[str]
) -> Confinement:
    import landlock

    from autograder.sandbox import syscalls

    try:
        ctypes.set_errno(0)  # the landlock package reads errno even after a success
        abi, rights = landlock.landlock_abi_version(), int(landlock.FSAccess.all())
    except landlock.LandlockError:
        if not wanted.user or os.geteuid() != 0:
            raise
        abi = rights = 0
        home.chmod(0o711)
    return Confinement(
        abi,
        rights,
        wanted.user,
        readable=sorted({*trees, *data, str(home / "public")}),
        listable=[folder for folder in path if os.path.isdir(folder)],  # for the import system
        hidden=list(map(str, hidden)),
        data=data,
        calls=syscalls.numbers(),
        supervised=syscalls.supervised(),
        unsupervised=syscalls.unsupervised(abi >= SCOPES_ABI or not abi, own_user=not abi),
    )
