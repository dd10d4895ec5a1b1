"""The warm parent: imports what an assignment needs, then forks a sandbox for each notebook.

It is started by exec, with a clean environment, and never sees a test, an answer or a submission:
a fork copies memory.
"""

import contextlib
import gc
import importlib.util
import json
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from autograder.sandbox import forkserver, guest
from autograder.sandbox.folders import remove_tree
from autograder.sandbox.repeatable import seed_everything
from autograder.sandbox.shell import Shell

_ENVIRONMENT = dict(os.environ)
_ALLOCATIONS = 50_000  # between collections; at Python's 700, a figure sets off dozens
# Drawing once fills Matplotlib's caches of fonts, glyphs and lazily imported modules.
_REHEARSAL = """
import matplotlib.pyplot as plt
_, (a, b) = plt.subplots(1, 2)
a.plot([0, 1], "o-", label="$x$"); a.set(title="a", xlabel="x"); a.legend(); b.semilogy([1, 100])
plt.show()
"""


def warm(home: Path, setup: dict[str, Any]) -> None:
    shell = Shell.instance()
    for i, module in enumerate(setup["modules"]):
        with contextlib.suppress(Exception):  # the notebook's own import reports it
            importlib.import_module(module)
        if not forkserver.can_fork():  # it started a thread, so each notebook must import it
            (home / "setup.json").write_text(json.dumps(setup | {"modules": setup["modules"][:i]}))
            os.execve(sys.executable, sys.orig_argv, _ENVIRONMENT)
    if "matplotlib.pyplot" in sys.modules:
        from autograder.sandbox import figures

        figures.install(shell)
        shell.execute(0, _REHEARSAL)
    shell.execute(0, "1")
    shell.forget()
    seed_everything()


def announce_ipykernel() -> None:
    """Code tells that it is in a notebook by finding this module, which is loaded only if used."""
    if "ipykernel" in sys.modules or not (spec := importlib.util.find_spec("ipykernel")):
        return
    module = sys.modules["ipykernel"] = importlib.util.module_from_spec(spec)

    def load(name: str) -> Any:
        del module.__getattr__
        if spec.loader:
            spec.loader.exec_module(module)
        return getattr(module, name)

    module.__getattr__ = load  # type: ignore[method-assign]


def main(control: socket.socket, home: Path) -> None:
    setup = json.loads((home / "setup.json").read_text())
    sys.path[:] = [str(home / "public"), *setup["path"]]
    sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
    os.cpu_count = lambda: int(_ENVIRONMENT["PYTHON_CPU_COUNT"])  # 3.13 reads that by itself
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has it ignored
    gc.set_threshold(_ALLOCATIONS)
    warm(home, setup)
    announce_ipykernel()
    sys.path.insert(0, "")
    forkserver.serve(control, lambda connection: guest.host_notebook(connection, setup))
    remove_tree(home)  # the owner may have been killed
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[-2])), Path(sys.argv[-1]))
