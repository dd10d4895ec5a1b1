"""numgrade as it is installed: in a new environment, far from the clone, and not activated."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from toy import BARE_PATH, PROJECT

PRYING = """def unit(x):
    for path in {paths!r}:
        try:
            open(path).close()
            return 0
        except PermissionError:
            pass
    return x / np.linalg.norm(x)
"""


def run(folder, *command):
    environment = os.environ | {
        "PATH": f"{BARE_PATH}:{Path(shutil.which('git')).parent}",
        "TMPDIR": str(folder),
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    tmp = tmp_path_factory.mktemp("install")
    clone = shutil.copytree(
        PROJECT,
        tmp / "clone",
        ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "*.egg-info"),
    )
    who = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for arguments in (("init",), ("add", "."), (*who, "commit", "-m", "All")):
        run(clone, "git", *arguments)
    run(tmp, sys.executable, "-m", "venv", "env")
    return tmp


def install(place, what):
    pip = (place / "env/bin/pip", "-q")
    run(place, *pip, "uninstall", "-y", "numgrade")
    run(place, *pip, "install", "--no-compile", "-c", PROJECT / "constraints.txt", what)
    return place / "env/bin/numgrade"


def grade(place, course, name):
    run(course, place / "env/bin/nbgrader", "autograde", name)
    return json.loads(run(course, place / "env/bin/numgrade", "status", name, "--json"))


def test_from_a_wheel(place):
    run(place, sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone")
    (wheel,) = place.glob("*.whl")
    tops = {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert tops == {"autograder", "numgrade"}
    numgrade = install(place, wheel)
    assert "report" in run(place, numgrade, "demo")

    run(place, numgrade, "init", "whole")
    course, name = place / "whole", "01-least-squares"
    assert len(list(course.glob("release/*.zip"))) == 15
    assert "tests collected" in run(course, place / "env/bin/pytest", "tests/hidden", "--co")
    run(course, place / "env/bin/pytest", f"tests/hidden/{name}")
    for student, step in (("all", "solutions"), ("none", "release")):
        shutil.copytree(course / step / name, course / "submitted" / student / name)
    assert [row["score"] for row in grade(place, course, name)] == [40, 0]


def test_from_a_git_url_and_the_installed_course_is_unreadable(place):
    numgrade = install(place, f"git+{(place / 'clone').as_uri()}")
    run(place, numgrade, "init", "--empty", "small")
    course, name = place / "small", "01-example"
    assert "ok" in run(course, numgrade, "verify")

    secrets = [
        str(p)
        for p in place.glob("env/**/bundled/**/*")
        if p.stem in ("least_squares", "least-squares")
    ]
    assert len(secrets) >= 4
    notebook = json.loads((course / "release" / name / "example.ipynb").read_text())
    (answer,) = (cell for cell in notebook["cells"] if cell["id"] == "unit-answer")
    answer["source"] = PRYING.format(paths=secrets)
    (folder := course / "submitted/prier" / name).mkdir(parents=True)
    (folder / "example.ipynb").write_text(json.dumps(notebook))
    assert [row["score"] for row in grade(place, course, name)] == [2]
