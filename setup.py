"""Puts the example course inside the wheel's one package. Everything else is in pyproject.toml."""

import runpy
import shutil
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py


class WithExample(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            bundle = runpy.run_path("autograder/bundle.py")
            target = Path(self.build_lib, "autograder", bundle["FOLDER"])
            shutil.rmtree(target, ignore_errors=True)
            parts = (*bundle["EVERY_COURSE"], *bundle["TOOLKIT"], bundle["EXAMPLE"])
            bundle["copy"](Path(), parts, target)


class WithSettings(Distribution):
    """An editable install asks by this name whether there are data files, and else has none."""

    has_data = Distribution.has_data_files


setup(cmdclass={"build_py": WithExample}, distclass=WithSettings)
