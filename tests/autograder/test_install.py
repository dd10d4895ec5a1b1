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


def run(folder, *command, ok=True):
    environment = os.environ | {
        "PATH": f"{BARE_PATH}:{Path(shutil.which('git')).parent}",
        "TMPDIR": str(folder),
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done.stdout if ok else done.stderr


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
    with zipfile.ZipFile(wheel) as archive:
        inside = b"".join(map(archive.read, archive.namelist()))
    assert b"def solve_qr" not in inside and b"def test_qr" not in inside
    assert not any("least" in name for name in zipfile.ZipFile(wheel).namelist())
    numgrade = install(place, wheel)
    assert "30 autograded" in run(place, numgrade, "demo")
    run(place, numgrade, "init", "--empty", "bare")
    assert "ok" in run(place / "bare", numgrade, "verify")
    assert "--from" in run(place, numgrade, "init", "whole", ok=False)
    assert not (place / "whole").exists()

    run(place, numgrade, "init", "whole", "--from", "clone")
    course, name = place / "whole", "01-least-squares"
    assert len(list(course.glob("release/*.zip"))) == 15
    assert "tests collected" in run(course, place / "env/bin/pytest", "tests/hidden", "--co")
    run(course, place / "env/bin/pytest", f"tests/hidden/{name}")
    for student, step in (("all", "solutions"), ("none", "release")):
        shutil.copytree(course / step / name, course / "submitted" / student / name)
    assert [row["score"] for row in grade(place, course, name)] == [40, 0]

    (course / "nbgrader_config.json").unlink()
    (course / "nbgrader_config.py").write_text("c = = 1")
    assert "SyntaxError" in run(course, place / "env/bin/nbgrader", "export", ok=False)


@pytest.mark.parametrize("prefix", ["git+", ""], ids=["git URL", "path"])
def test_init_takes_the_course_from_where_it_was_installed(place, prefix):
    numgrade = install(place, f"{prefix}{(place / 'clone').as_uri()}")
    assert not list(place.glob("env/**/least*squares*.ipynb"))
    assert not list(place.glob("env/**/autograder/**/least_squares.py"))
    run(place, numgrade, "init", course := place / f"{prefix}course")
    assert len(list(course.glob("release/*.zip"))) == 15
    assert "ok" in run(course, numgrade, "verify", "15-final-project")
