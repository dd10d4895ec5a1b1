"""Puts the course inside the wheel's one package. Everything else is in pyproject.toml."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class WithCourse(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            bundle = runpy.run_path("autograder/bundle.py")
            target = Path(self.build_lib, "autograder", bundle["FOLDER"])
            shutil.rmtree(target, ignore_errors=True)
            bundle["copy"]((*bundle["EVERY_COURSE"], *bundle["COURSE"], bundle["EXAMPLE"]), target)


setup(cmdclass={"build_py": WithCourse})
