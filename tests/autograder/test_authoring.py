"""``numgrade build``, ``verify`` and ``demo``, on a copy of the first assignment."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from toy import PROJECT, Course, snapshot

from autograder.authoring import variants
from autograder.authoring.demo import copy_course
from autograder.course.assignment import load
from autograder.course.layout import Course as Layout

NAME = "01-least-squares"
TEXT, REFERENCE = f"source/{NAME}.md", "lib/reference/least_squares.py"
NOTEBOOK, HIDDEN = f"{NAME}/least-squares.ipynb", f"tests/hidden/{NAME}"


@pytest.fixture
def copy(tmp_path):
    """As a fresh clone has it: no gradebook, and no copy of lib/public."""
    copy_course(Layout.load(PROJECT), NAME, tmp_path)
    shutil.copy(PROJECT / TEXT, tmp_path / TEXT)
    shutil.copytree(PROJECT / "release" / NAME, tmp_path / "release" / NAME)
    for folder in tmp_path.glob(f"*/{NAME}/lib"):
        shutil.rmtree(folder)
    return Course(tmp_path, NAME)


def test_build_is_deterministic_and_check_sees_what_is_stale(copy):
    copy.run("numgrade", "build", "--check")
    for folder in ("source", "release"):
        (copy.root / folder / NOTEBOOK).unlink()
    copy.run("numgrade", "build")
    for folder in ("source", "release", "solutions"):
        assert (copy.root / folder / NOTEBOOK).read_bytes() == (
            PROJECT / folder / NOTEBOOK
        ).read_bytes()

    for name, old, new, stale in [
        (REFERENCE, "Phi.T @ Phi, Phi.T @ y", "Phi.T @ Phi, y @ Phi", "source"),
        (f"release/{NOTEBOOK}", "how many digits", "digits", "release"),
        ("lib/public/plots.py", "0.25", "0.3", "solutions"),
    ]:
        copy.replace(name, old, new)
        before = snapshot(copy.root)
        assert f"Stale: {stale}/{NOTEBOOK}" in copy.run("numgrade", "build", "--check", ok=False)
        assert snapshot(copy.root) == before
        copy.put(name, (PROJECT / name).read_bytes())


def test_an_edited_source_notebook_is_never_overwritten(copy):
    copy.replace(f"source/{NOTEBOOK}", "how many digits", "my own title")
    assert "edited by hand" in copy.run("numgrade", "build", ok=False)
    assert "my own title" in (copy.root / "source" / NOTEBOOK).read_text()


ALONE = """
import json, sys
class Only:
    def find_spec(self, name, *_):
        if name.partition(".")[0] in ("autograder", "nbgrader", "pytest", "sklearn"):
            raise ImportError(name)
sys.meta_path.insert(0, Only())
names = {"__name__": "__main__"}
for cell in json.load(open("least-squares.ipynb"))["cells"]:
    if cell["cell_type"] == "code":
        exec("".join(cell["source"]), names)
"""


def test_generate_assignment_gives_the_built_folder_and_it_works_alone(copy, tmp_path_factory):
    release = copy.root / "release" / NAME
    copy.run("nbgrader", "generate_assignment", NAME)
    skipped = snapshot(release)
    copy.run("nbgrader", "generate_assignment", NAME, "--force")
    assert snapshot(release) == skipped
    shutil.rmtree(release)
    copy.run("numgrade", "build")
    assert snapshot(release) == skipped

    home = Course(shutil.copytree(release, tmp_path_factory.mktemp("home") / NAME))
    home.put(
        "least-squares.ipynb",
        variants.handed_in(load(Layout.load(copy.root), NAME), [])["least-squares.ipynb"],
    )
    said = home.run(Path(sys.executable).name, "-c", ALONE, env={"MPLBACKEND": "agg"})
    assert said.count("Hidden tests follow") == 11


def test_verify_fails_on_each_kind_of_flaw(copy):
    copy.replace(
        f"{HIDDEN}/test_features.py",
        "assert_close(student.affine_design(X), reference.affine_design(X))",
        "assert True",
    )
    copy.replace(f"{HIDDEN}/test_solvers.py", "SLACK = 1000", "SLACK = 0.01")
    copy.put(f"release/{NAME}/notes.py", (copy.root / REFERENCE).read_text())
    said = copy.run("numgrade", "verify", ok=False)
    for words in (
        "the solutions lose points",
        "the untouched release earns 2 on `affine_design`",
        "the mistake `ones_last` keeps every point",
        "the alternative `cholesky` loses",
        "`affine_design` returning zeros passes",
        "notes.py holds what `solve_qr-answer` hides",
    ):
        assert words in said


def test_a_weak_test_lets_a_mutant_live(course):
    course.put("tests/hidden/ps1/equivalent.toml", '[total]\n"return mean(x)" = "it is not"')
    course.replace(
        "tests/hidden/ps1/test_ps1.py", "square(np.array([1, 2, 7])), [1, 4, 49]", "square(2), 4"
    )
    course.run("numgrade", "verify")
    said = course.run("numgrade", "verify", "--mutants", ok=False)
    assert re.findall("keeps full marks: (.*)", said) == ["return x + x"]


def test_each_mistake_costs_only_its_own_exercise(copy):
    assignment = load(Layout.load(copy.root), NAME)
    mistakes = list(variants.catalogued(assignment, "mistakes.py"))
    figures = json.loads((copy.root / "solutions" / NOTEBOOK).read_text())["cells"]
    for mistake in mistakes:
        work = json.loads(variants.handed_in(assignment, [mistake])["least-squares.ipynb"])
        work["cells"] = [
            ran if "tags" in ran["metadata"] else c
            for c, ran in zip(work["cells"], figures, strict=True)
        ]
        copy.submit(mistake.name, {"least-squares.ipynb": work})
    copy.autograde()
    copy.run("nbgrader", "generate_feedback", NAME)
    assert " 0 autograded" in copy.autograde(), "no result rests on a folder that grading changes"
    assert {s: row["lost"] for s, row in copy.status().items()} == {
        m.name: [m.exercise] for m in mistakes
    }


def test_demo(tmp_path):
    said = Course(tmp_path).run("numgrade", "demo", env={"TMPDIR": str(tmp_path)})
    assert "30 autograded" in said
    assert re.search(r"sim-01-right +needs-marking +40 / 50", said)
    assert re.search(r"sim-29-hang +needs-marking +38 / 50", said)
    assert re.search(r"sim-30-blank +graded +0 / 50", said)
    page, report = (Path(path).read_text() for path in re.findall("file://(.*)", said))
    assert "The commonest mistakes" in report
    assert page.count("Figures as you submitted them") == 4
