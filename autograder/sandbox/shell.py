"""A real IPython shell that returns each cell's outputs as notebook data."""

import base64
import builtins
import codeop
import contextlib
import getpass
import re
import subprocess
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError, UsageError
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox import errors
from autograder.sandbox.loop import Loop
from autograder.sandbox.streams import Capture

MAX_DISPLAYS, MAX_SHOWN = 200, 64 * 2**20  # for one cell; the second in characters
NOT_INSTALLED = "Nothing is installed during grading."
_INSTALLER = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(install|add|update)\b")
_ESCAPE = re.compile(r"(^|=)\s*(%|![^=])|^\s*[,;/]|\?")
# A line that works on the student's machine and not here fails with one of these.
_ELSEWHERE = (ImportError, OSError, NameError, UsageError)


class Compiler(CachingCompiler):
    def __init__(self) -> None:
        super().__init__()
        # A cell is whole, so an open bracket should be named, and not called incomplete input.
        self.flags &= ~getattr(codeop, "PyCF_ALLOW_INCOMPLETE_INPUT", 0)

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        shell = Shell.instance()
        return f"<nested {hash(raw_code)}>" if shell.depth else shell.file


class Transformers(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Looking for magics can take longer than running the cell, and most cells have none."""
        return super().do_token_transforms(lines) if any(map(_ESCAPE.search, lines)) else lines


class ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        Shell.instance().show("execute_result", format_dict)


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        Shell.instance().show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        Shell.instance().outputs.clear()


class Shell(InteractiveShell):
    """Runs a cell statement by statement, so that one bad line need not cost the others."""

    def __init__(self, **kwargs: Any) -> None:
        self.depth = 0
        self.authors: dict[str, bool] = {}  # for each cell's file, whether it is the student's
        self.work, self.own_files = "\0", frozenset[str]()
        self.capture = Capture(self.print, self._is_students)
        self.loop: Loop | None = None
        self.on_statement: Callable[[], object] = lambda: None
        self._begin(0)
        super().__init__(
            config=Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {"quiet": True}}),
            compiler_class=Compiler,
            displayhook_class=ResultHook,
            display_pub_class=Publisher,
            input_transformer_manager=Transformers(),
            **kwargs,
        )
        self.display_formatter.active_types = self.display_formatter.format_types  # type: ignore[union-attr]
        self.extension_manager.load_extension("storemagic")  # type: ignore[union-attr]
        self.register_magic_function(lambda line: None, "line", "autosave")
        self._store = self.db  # of `%store` and `%cd`, which may be made only when first used
        for name in ("pip", "conda", "mamba", "micromamba", "uv"):
            self.register_magic_function(lambda line: self._refuse_install(), "line", name)

    def take_over(self, on_statement: Callable[[], object], work: str, own: list[str]) -> None:
        """Become this process's terminal. ``own`` are the student's files in ``work``."""
        self.on_statement, self.work, self.own_files = on_statement, work + "/", frozenset(own)
        self.capture.take_over()
        builtins.input = getpass.getpass = _no_input
        self.starting_dir, self.home_dir = work, str(Path.home())
        self.user_ns["_dh"][:] = [Path(work)]
        self._store.root = Path.home() / ".ipython"
        self.loop = Loop()
        self.loop_runner = self.loop.finish

    @property
    def kernel(self) -> NoReturn:
        raise errors.NoKernel("the notebook runs in IPython, without a kernel's connections")

    def forget(self) -> None:
        """Becomes a shell in which nothing has run."""
        self.reset()
        for name in ("__spec__", "__package__", "__loader__", "__doc__"):  # `reset` drops them
            self.user_ns.setdefault(name, None)

    def as_in_a_cell(self, work: Callable[[], Any]) -> Any:
        return self.loop.call(work) if self.loop else work()

    def _is_students(self, file: str) -> bool | None:
        if file.startswith(self.work) or not file.startswith(("/", "<")):
            return file.removeprefix(self.work).removeprefix("./") in self.own_files
        return self.authors.get(file)

    def _begin(self, index: int) -> None:
        self.file = errors.cell_file(index)
        self.outputs: list[dict[str, Any]] = []
        self.errors: list[errors.Error] = []
        self.shown = self.statement = 0
        self.refused_install = False
        self.capture.reset()

    def execute(
        self,
        index: int,
        source: str,
        stop: int | None = None,
        by_student: bool = False,
        protected: Collection[str] = (),
        traced: bool = False,
    ) -> dict[str, Any]:
        """Run the statements before number ``stop``, then put the ``protected`` names back."""
        self.capture.drain()
        self._begin(index)
        self.stop, self.by_student = stop, by_student
        self.authors[self.file] = by_student
        names, before = self.user_ns, dict(self.user_ns)
        with self.capture.tracing() if traced else contextlib.nullcontext():
            if self._awaits(source):  # IPython starts the loop for it
                self.run_cell(source, store_history=True)
            else:
                self.as_in_a_cell(lambda: self.run_cell(source, store_history=True))
        self.capture.unattributed |= self.capture.drain()
        if stop is not None and not by_student:  # a test may have taken a name away for a while
            names.update(before)
        for name in protected:
            names.update({name: before[name]}) if name in before else names.pop(name, None)
        for output in self.outputs:
            if output["output_type"] == "stream":
                output["text"] = "".join(output["text"])
        report = {
            "outputs": self.outputs,
            "errors": [error.plain() for error in self.errors[:20]],
            "bound": [k for k, v in list(names.items()) if before.get(k, before) is not v],
            "complained": self.capture.complained,
            "warnings": sorted(self.capture.warnings),
            "unattributed": self.capture.unattributed,
            "refused_install": self.refused_install,
        }
        self._begin(index)  # what hidden tests make it print goes nowhere
        return report

    def should_run_async(self, raw_cell: str, **kwargs: Any) -> bool:
        return _may_await(raw_cell) and super().should_run_async(raw_cell, **kwargs)

    def _awaits(self, source: str) -> bool:
        with contextlib.suppress(Exception):
            return _may_await(source) and self.should_run_async(
                source, transformed_cell=self.transform_cell(source)
            )
        return False

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        if self.depth:  # inside a magic
            return await super().run_code(code_obj, result, async_=async_)
        if self.statement == self.stop:
            return True
        self.statement += 1
        self.on_statement()
        self.depth += 1
        try:
            failed = await super().run_code(code_obj, result, async_=async_)
        finally:
            self.depth -= 1
        self.capture.unattributed |= self.capture.drain()
        return failed and not (self.by_student and isinstance(result.error_in_exec, _ELSEWHERE))

    def take_printed(self) -> str:
        """Returns what went to stdout since the last cell, or since this was last asked."""
        streams = (output for output in self.outputs if output.get("name") == "stdout")
        text = "".join(piece for stream in streams for piece in stream["text"])
        self.outputs, self.capture.printed = [], 0
        return text

    def print(self, name: str, text: str) -> None:
        if not self.outputs or self.outputs[-1].get("name") != name:
            self.outputs.append({"output_type": "stream", "name": name, "text": []})
        self.outputs[-1]["text"].append(text)

    def show(self, kind: str, bundle: dict[str, Any]) -> None:
        if kind == "execute_result" or len(self.outputs) < MAX_DISPLAYS:
            data = {
                mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
                for mime, value in bundle.items()
                if isinstance(value, str | bytes)
            }
            size = sum(map(len, data.values()))
            if self.shown + size > MAX_SHOWN:
                data, size = {"text/plain": f"[left out at the limit of {MAX_SHOWN >> 20} MB]"}, 0
            self.shown += size
            self.outputs.append({"output_type": kind, "data": data})

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        if exception := (exc_tuple or sys.exc_info())[1]:
            self.errors.append(errors.describe(exception))

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def _tee(self, channel: str) -> Any:
        return contextlib.nullcontext()  # IPython would keep all that is printed, without limit

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}  # IPython would render a traceback that nobody reads, slowly

    def system(self, cmd: str) -> None:
        if _INSTALLER.search(cmd):
            return self._refuse_install()
        done = subprocess.run(
            self.var_expand(cmd, depth=1),
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self.user_ns["_exit_code"] = done.returncode
        print(done.stdout, end="")

    def _refuse_install(self) -> None:
        self.refused_install = True
        print(NOT_INSTALLED)

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        raise SystemExit


Shell.__name__ = "ZMQInteractiveShell"  # the name by which code tells that it is in a notebook


def _may_await(source: str) -> bool:
    """IPython would compile each cell once more to find out."""
    return "await" in source or "async" in source


def _no_input(prompt: object = "", stream: object = None) -> str:
    raise StdinNotImplementedError("input() has nobody to ask during grading")
