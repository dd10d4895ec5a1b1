"""Finds the Python environment in which a notebook's kernel would run."""

import functools
import json
import os
import shutil
import string
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager

OLDEST = (3, 10)
_LAUNCHERS = ("ipykernel_launcher", "ipykernel")
# Jupyter starts a kernel with one of these commands in its own Python.
_OWN = ("python", "python3", "python{}.{}".format(*sys.version_info))
_QUESTION = """
import json, os, sys, sysconfig
facts = [sys.executable, sys.version_info[:3], sys.path, [sys.prefix, sys.base_prefix]]
print("\\n" + json.dumps(facts + [sysconfig.get_path("scripts"), dict(os.environ)]))
"""


class ForeignKernel(Exception):
    """The kernel is not one that the sandbox can stand in for. The message says why."""


@dataclass(frozen=True)
class Python:
    """``variables`` are those that the kernel's spec or its launcher sets."""

    executable: str
    version: tuple[int, ...]
    path: tuple[str, ...]
    prefixes: tuple[str, ...]
    scripts: str
    variables: dict[str, str]


@functools.cache
def find(kernel: str) -> Python:
    """Asks the kernel's own interpreter. A kernel that is not installed is taken to be ours."""
    command, variables = [sys.executable], {}
    if (
        folder := KernelSpecManager(ensure_native_kernel=False)
        .find_kernel_specs()
        .get(kernel.lower())
    ):
        spec = json.loads(Path(folder, "kernel.json").read_bytes())
        command = _interpreter(kernel, [a.replace("{resource_dir}", folder) for a in spec["argv"]])
        given = spec.get("env", {}).items()
        variables = {k: string.Template(v).safe_substitute(os.environ) for k, v in given}
    try:
        answer = subprocess.run(
            [*command, "-c", _QUESTION],
            env=os.environ | variables,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        raise ForeignKernel(f"`{command[0]}`, of the kernel `{kernel}`, does not start") from None
    executable, version, path, prefixes, scripts, seen = json.loads(answer.stdout.splitlines()[-1])
    if tuple(version) < OLDEST:
        raise ForeignKernel("the kernel `{}` has a Python older than {}.{}".format(kernel, *OLDEST))
    variables |= {name: value for name, value in seen.items() if os.environ.get(name) != value}
    return Python(
        executable, tuple(version), tuple(filter(None, path)), tuple(prefixes), scripts, variables
    )


def _interpreter(kernel: str, argv: list[str]) -> list[str]:
    """Returns the part of a kernel's command that starts Python, such as ``conda run python``."""
    for i in range(1, len(argv) - 1):
        if argv[i] == "-m" and argv[i + 1] in _LAUNCHERS:
            first = sys.executable if argv[0] in _OWN else shutil.which(argv[0]) or argv[0]
            return [first, *argv[1:i]]
    raise ForeignKernel(f"the kernel `{kernel}` is not started by `python -m ipykernel_launcher`")
