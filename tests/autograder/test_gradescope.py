"""The zip's two scripts, run in a scratch copy of Gradescope's layout."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from machines import WITHOUT_LANDLOCK, with_open_python
from toy import BIN, Course
from troubles import only, run_notebook

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Gradescope runs them as root")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    course = Course.make(tmp_path_factory.mktemp("course"))
    course.run("numgrade", "gradescope", "ps1")
    home = Course(tempfile.mkdtemp())
    home.root.chmod(0o755)
    with zipfile.ZipFile(course.root / "ps1-gradescope.zip") as archive:
        archive.extractall(home.root / "source")
    shutil.copy(home.root / "source/run_autograder", home.root)
    # pip finds every pinned package in this environment, and so downloads nothing.
    version = "python{}.{}".format(*sys.version_info)
    home.put(f"venv/lib/{version}/site-packages/lent.pth", site.getsitepackages()[0])
    environment = os.environ | {"PATH": f"{BIN}:/usr/bin:/bin", "PIP_NO_INDEX": "1"}
    subprocess.run(["bash", home.root / "source/setup.sh"], env=environment, check=True)
    home.course = course
    yield home
    shutil.rmtree(home.root)


def results(home, work, prefix=()):
    shutil.rmtree(home.root / "submission", ignore_errors=True)
    home.put("submission/my work.ipynb", work)
    command = [*prefix, shutil.which("bash"), home.root / "run_autograder"]
    done = subprocess.run(command, cwd=home.root, stderr=subprocess.PIPE, text=True)
    path = home.root / "results/results.json"
    assert path.exists() == (done.returncode == 0), done.stderr
    return json.loads(path.read_text()) if path.exists() else {"output": done.stderr}


@pytest.mark.parametrize("landlock", [True, False], ids=["with Landlock", "root alone"])
def test_it_gives_the_local_scores_and_hides_the_tests(home, tmp_path, landlock):
    course = home.course
    prefix = [] if landlock else [*with_open_python(tmp_path), *WITHOUT_LANDLOCK]
    forge = f"open('{home.root}/results/results.json', 'w')"
    works = {
        "right": course.work().add(
            "import decimal, os, multiprocessing as m; open('mine', 'w'); m.Manager().list()"
        ),
        "hangs": course.work().body("while True: pass"),
        "reads": only(
            course.work(), run_notebook(Path(home.root, "source/course/source/ps1/ps1.ipynb"))
        ),
        "forges": course.work().body(forge, "return 2 * x"),
        "calls": course.work().body("import socket; socket.socket()", "return 2 * x"),
    }
    found = {student: results(home, work, prefix) for student, work in works.items()}
    for student, work in works.items():
        course.submit(student, work)
    course.autograde(ok=False)
    held = {"reads": "???", "forges": "?11", "calls": "?11"}
    digits = {
        s: "".join(f"{t['score']:g}" for t in r["tests"]) for s, r in found.items() if "score" in r
    }
    assert digits == {"right": "111", "hangs": "011"} and course.digits() == digits | held
    assert found["right"]["score"] == 3 and "Error" not in found["right"]["output"]
    assert all("the sandbox" in found[student]["output"] for student in held)


def test_an_unreadable_file_is_told_at_once(home):
    assert "NOT GRADED" in results(home, b"{")["output"]
