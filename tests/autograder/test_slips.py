"""An author's slip gets a message with file and line, and never becomes a grade."""

import json
import os
import re
import shutil

import pytest
from toy import BIN, Course, answer, cell, check, notebook

NAME = "01-example"
TEXT, REFERENCE, CONFIG = f"source/{NAME}.md", "lib/reference/vectors.py", "nbgrader_config.py"
TESTS, MISTAKES, ALTERNATIVES = (
    f"tests/hidden/{NAME}/{name}.py" for name in ("test_vectors", "mistakes", "alternatives")
)
SETUP = "ipython3\nimport"
# The file, the right text and the slip; then the line and the words of the message.
IN_THE_SOURCE = [
    (TEXT, "vectors.unit", "vectors.unti", 12, "has no function `unti`"),
    (TEXT, "vectors.unit", "vector.unit", 12, "vector.py cannot be read"),
    (TEXT, "vectors.unit", "3", 12, "must be MODULE.FUNCTION"),
    (TEXT, ":points: 2", ":points: two", 12, "points must be a number"),
    (TEXT, ":points: 2\n", "", 12, "and is missing"),
    (TEXT, ":points: 2", ":pionts: 2", 12, "unknown option `pionts`"),
    (TEXT, ":points: 2", ":points: [2", 12, "Invalid YAML"),
    (TEXT, ":points: 2", ":points: 2\n:forbid: 3", 12, "forbid must be a list"),
    (TEXT, ":points: 2", ":points: 2\n:forbid: [norm]", 12, "`norm` is forbidden"),
    (TEXT, ":points: 2", ":points: 2\n:given: vectors.unit", 12, "cannot have both"),
    (TEXT, SETUP, "ipython3\n:tags: experiment\nimport", 4, "array"),
    (TEXT, SETUP, "ipython3\n:tags: [experiment]\nimport", 3, "this experiment binds"),
    (TEXT, SETUP, "ipython3\n:given: vectors.unit\nimport", 3, "cannot be given"),
    (TEXT, '"zero"', '"my proof"', 22, "answer must be letters"),
    (TEXT, '"zero"', '"unit"', 22, "used twice"),
    (TEXT, "(1) Takes", "(2) Takes", 22, "add up to 3 points"),
    (TEXT, "+++ {", "++ {", 22, "students would see"),
    (TEXT, "{code-cell} ipython3\n:ex", "python\n:ex", 13, "students would see"),
    (TEXT, "0.6, 0.8", "0.6, 0.9", 17, "should be 0.9"),
    (TEXT, "checking(unit)", "checking(unti)", 16, "NameError"),
    (REFERENCE, "-> Array:", "-> Array", 8, "expected ':'"),
    (REFERENCE, "linalg.norm", "linalg.nrom", 10, "no attribute 'nrom'"),
    (CONFIG, '"course"', '"course', 7, "SyntaxError"),
]
IN_WHAT_GRADES = [
    (TESTS, '("unit")', '("unti")', 8, "no test cell `unti`"),
    (TESTS, '("unit")', '("unit", weight=0)', 8, "weight must be"),
    (TESTS, '("unit")', '("unit", wieght=2)', 8, "wieght"),
    (TESTS, "mark.exercise", "mark.excercise", 8, "gives no points"),
    (TESTS, "size):", "size)", 10, "SyntaxError"),
    (TESTS, "import pytest", "import pytest, no_such_package", 2, "no_such_package"),
    (TESTS, "import pytest", "import pytest\npytest.importorskip('no_such')", 3, "is skipped"),
    (MISTAKES, "reference.unit", "reference.unti", 7, "no attribute 'unti'"),
    (CONFIG, '"course"', "course", 7, "NameError"),
    (CONFIG, '"course"', '"course', 7, "SyntaxError"),
]
IN_THE_PROOF = [
    (TESTS, "student.unit", "student.unti", 13, "does not define `unti`"),
    (TESTS, "(student,", "(studnet,", 8, "no fixture `studnet`"),
    (MISTAKES, "reference.unit", '"unti"', 8, "no answer cell `unti-answer`"),
    (ALTERNATIVES, "(reference.unit)", "", 8, "first argument must be the exercise"),
    (ALTERNATIVES, "math.hypot", "math.fsum", 8, "the alternative `by_entry` loses"),
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    Course(root).run("numgrade", "init", "--empty", ".")
    shutil.copytree(root / "solutions" / NAME, root / "submitted" / "kim" / NAME)
    return root


@pytest.fixture
def course(original, tmp_path):
    return Course(shutil.copytree(original, tmp_path / "course"), NAME)


def refusal(course, slip, *command):
    file, right, wrong, line, words = slip
    course.replace(file, right, wrong)
    said = course.run(*command, ok=False)
    assert words in said and re.search(rf"{file}:{line}\b", said), said
    return said


@pytest.mark.parametrize("slip", IN_THE_SOURCE, ids=lambda slip: slip[-1])
def test_build(course, slip):
    assert "Traceback" not in refusal(course, slip, "numgrade", "build")


@pytest.mark.parametrize("slip", IN_WHAT_GRADES, ids=lambda slip: slip[-1])
def test_autograde_grades_nobody(course, slip):
    refusal(course, slip, "nbgrader", "autograde", NAME)
    assert not (course.root / "autograded").exists()


@pytest.mark.parametrize("slip", IN_THE_PROOF, ids=lambda slip: slip[-1])
def test_verify(course, slip):
    assert "Traceback" not in refusal(course, slip, "numgrade", "verify")


def test_a_package_that_a_test_misses_holds_those_who_meet_it(course):
    slip = TESTS, "    x = ", "    import no_such_package\n    x = ", 12, "no_such_package"
    refusal(course, slip, "nbgrader", "autograde", NAME)
    assert course.scores()["kim"]["unit"] is None


@pytest.mark.parametrize("command", [("nbgrader", "autograde"), ("numgrade", "regrade")])
def test_grading_says_when_the_text_is_newer_than_its_build(course, command):
    assert "numgrade build" not in course.run(*command, NAME)
    course.replace(TEXT, ":points: 2", ":points: 3")
    assert f"{TEXT}, or lib, is newer than its build" in course.run(*command, NAME)


def test_a_check_binds_no_name_in_the_students_kernel_but_those_the_lesson_needs(course):
    check = 'text = """a\nb"""\nlength, kept = 5, text\nwith checking'
    course.replace(TEXT, "with checking", check)
    course.replace(TEXT, "Why can no", "```{code-cell} ipython3\nshown = kept\n```\n\nWhy can no")
    course.run("numgrade", "build")
    cells = json.loads((course.root / "release" / NAME / "example.ipynb").read_text())["cells"]
    names = {"length": len, "unit": lambda x: x / 5}
    for each in cells[:-1]:
        if each["cell_type"] == "code" and each["id"] != "unit-answer":
            exec("".join(each["source"]), names)
    assert (names["length"], names["shown"]) == (len, "a\nb") and "check" not in names


def test_an_exercise_without_tests_is_pointed_to(course):
    course.replace(TESTS, "def test_unit", "def check_unit")
    assert f"{TEXT}:16: tests/hidden/{NAME} has no test of `unit`" in course.autograde(ok=False)


@pytest.mark.parametrize("line", ["c.Grader.jobs = 'two'", "c.Lateness.slipdays = 2"])
def test_a_bad_setting_is_named(course, line):
    course.configure(line)
    for said in (course.autograde(ok=False), course.run("numgrade", "regrade", NAME, ok=False)):
        assert line.split()[0].split(".")[-1] in said and "Traceback" not in said


def test_verify_says_when_the_build_was_forgotten(course):
    course.replace(TEXT, ":points: 2", ":points: 3")
    course.replace(TESTS, '("unit")', '("newer")')
    assert "run `numgrade build`" in course.run("numgrade", "verify", ok=False)


def test_a_name_may_end_with_a_slash(course):
    for command in ("build", "status"):
        course.run("numgrade", command, f"{NAME}/")


def test_without_configure_nbgrader_grades_as_ever(course):
    course.put(CONFIG, "c = get_config()\n")
    env = {"PATH": os.environ["PATH"] + os.pathsep + str(BIN)}
    course.run("nbgrader", "generate_assignment", NAME, "--force", env=env)
    assert "Sanitizing" in course.autograde(env=env)


@pytest.mark.parametrize(
    ("slip", "words", "needle"),
    [
        (check("g", "f()", "two"), "'two' is not of type 'number'", '"g"'),
        (answer("g", "### BEGIN SOLUTION\ng = 1"), "no end solution", '"g-answer"'),
        (cell("### BEGIN SOLUTION\n### END SOLUTION"), "non-solution cell", "id2"),
    ],
)
def test_a_slip_in_a_notebook_made_with_the_toolbar(tmp_path, slip, words, needle):
    source = notebook(answer("f", "def f(): return 1"), check("f", "f()"), slip)
    course = Course.make(tmp_path, classic=True, source=source)
    lines = course.put("source/ps1/ps1.ipynb", json.dumps(source, indent=1)).read_text().split("\n")
    course.submit("kim", source)
    said = course.autograde(ok=False)
    assert words in said and needle in lines[int(re.search(r"ps1.ipynb:(\d+)", said)[1]) - 1]
    assert not (tmp_path / "autograded").exists()
