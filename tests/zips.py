"""Each zip that students get, filled with the solutions, runs with only its own requirements.

It needs a package index and some minutes, so `make zips` runs it and `make test` does not.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from autograder.authoring.variants import handed_in
from autograder.course.assignment import load
from autograder.course.files import write_tree
from autograder.course.layout import Course

COURSE = Course.load(Path(__file__).parents[1])
ENVIRONMENTS = {}  # by requirements


@pytest.mark.parametrize("name", COURSE.assignments())
def test_a_zip_runs_alone(name, tmp_path, tmp_path_factory):
    def run(*command):
        bare = {"PATH": f"{Path(command[0]).parent}:/usr/bin:/bin", "HOME": str(tmp_path)}
        subprocess.run(command, cwd=tmp_path, env=bare, check=True)

    zipfile.ZipFile(COURSE.root / "release" / f"{name}.zip").extractall(tmp_path)
    write_tree(tmp_path, filled := handed_in(load(COURSE, name), []))
    if (needed := (requirements := tmp_path / "requirements.txt").read_text()) not in ENVIRONMENTS:
        folder = tmp_path_factory.mktemp("environment")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qr", requirements], check=True)
        ENVIRONMENTS[needed] = folder
    for notebook in filled:
        run(ENVIRONMENTS[needed] / "bin/jupyter", "execute", "--inplace", notebook)
        (last,) = json.loads((tmp_path / notebook).read_text())["cells"][-1]["outputs"]
        assert "✗" not in "".join(last["text"])
