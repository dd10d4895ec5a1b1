"""A nbgrader_config.py that fails to load stops every command that would do harm without it."""

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from toy import BIN, CONFIG

COMMANDS = [
    ("autograde", "ps1"),
    ("generate_feedback", "ps1"),
    ("generate_assignment", "ps1"),
    ("export",),
]


@pytest.mark.parametrize("slip", ["c.Execute.timeout = = 3", "autograder.configur(c)"])
def test_a_course_that_added_only_the_two_lines_is_stopped(course, slip):
    course.submit("kim", course.work())
    course.autograde()
    course.configure(slip)
    for command in COMMANDS:
        assert "nbgrader_config.py:5:" in course.run("nbgrader", *command, ok=False)
    assert not any((course.root / name).exists() for name in ("feedback", "release", "grades.csv"))


def test_so_is_one_whose_settings_never_loaded(course):
    course.put("nbgrader_config.py", CONFIG.replace("import autograder", "import autogradr"))
    course.submit("kim", course.work())
    assert "autogradr" in course.autograde(ok=False) and not (course.root / "autograded").exists()


def test_a_server_that_started_without_the_settings_grades_nobody(course, monkeypatch):
    monkeypatch.chdir(course.root.parent)
    course.submit("kim", course.work())
    app = NbGrader()
    app.load_config_file()
    app.config.CourseDirectory.root = str(course.root)
    api = NbGraderAPI(CourseDirectory(config=app.config), config=app.config)
    result = api.autograde("ps1", "kim")
    assert not result["success"] and "restart" in result["error"]


def test_a_course_without_numgrade_is_left_as_it_is(course):
    course.put("nbgrader_config.py", "c = get_config()\n")
    course.submit("kim", course.work())
    for command in (COMMANDS[2], *COMMANDS[:2], COMMANDS[3]):
        course.run("nbgrader", *command, env={"PATH": f"{BIN}:/usr/bin:/bin"})
    assert "Test cell" in course.feedback("kim").read_text()
    assert "kim" in (course.root / "grades.csv").read_text()
