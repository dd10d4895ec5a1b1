"""A new course, in the hands of its author and of a student."""

import re
import shutil
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient
from toy import PROJECT, Course

NAME = "01-example"


@pytest.fixture
def course(tmp_path):
    Course(tmp_path).run("numgrade", "init", "--empty", "course")
    return Course(tmp_path / "course", NAME)


def last_output(path):
    client = NotebookClient(
        nbformat.read(path, 4), allow_errors=True, resources={"metadata": {"path": path.parent}}
    )
    return client.execute().cells[-1].outputs[0].text


def test_the_zip_works_alone_and_the_last_cell_sums_up(course, tmp_path):
    desk = tmp_path / "desk"
    zipfile.ZipFile(course.root / "release" / f"{NAME}.zip").extractall(desk)
    assert {"jupyterlab", "matplotlib", "numpy>=2"} <= set(
        (desk / "requirements.txt").read_text().split()
    )
    assert "numgrade" not in (desk / "requirements.txt").read_text()
    said = last_output(desk / "example.ipynb")
    assert all(
        words in said for words in ("0 of 1", "unit: blank", "zero: blank", "hand in example.ipynb")
    )
    assert "VALIDATION FAILED" in Course(desk).run("nbgrader", "validate", "example.ipynb", env={})

    shutil.copy(course.root / "solutions" / NAME / "example.ipynb", desk)
    said = last_output(desk / "example.ipynb")
    assert said.count("1 of 1") == 2 and "✗" not in said
    assert "Success" in Course(desk).run("nbgrader", "validate", "example.ipynb", env={})


def test_init_never_writes_into_a_folder_in_use(course):
    assert "already in use" in course.run("numgrade", "init", ".", ok=False)
    assert not (course.root / "source/01-least-squares.md").exists()


def test_the_guide_to_a_new_exercise_ends_with_a_proof(course):
    guide = (PROJECT / "docs" / "start.md").read_text()
    blocks = re.findall(r"^(`{3,})(?:python|markdown)\n(.*?)^\1$", guide, re.MULTILINE | re.DOTALL)
    hidden = (
        f"tests/hidden/{NAME}/{name}.py" for name in ("test_vectors", "mistakes", "alternatives")
    )
    for name, (_, text) in zip(
        ("lib/reference/vectors.py", f"source/{NAME}.md", *hidden), blocks, strict=True
    ):
        course.put(name, f"{(course.root / name).read_text()}\n\n{text}")
    course.run("numgrade", "build")
    assert f"{NAME}: ok" in course.run("numgrade", "verify")
    assert "def project" in (course.root / "release" / NAME / "example.ipynb").read_text()
