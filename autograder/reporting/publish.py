"""Writes the ``feedback/`` folders of a class."""

import fnmatch

from autograder.course import log
from autograder.course.files import replace_folder
from autograder.course.layout import EXCHANGE_FILES, Course
from autograder.records import database, lateness
from autograder.reporting.feedback import Pages


def write_feedback(
    course: Course, assignment: str, students: str, notebooks: str, mode: int
) -> int:
    """The number of pages. All are made anew: a mark may have changed, and it takes little time.

    No other file of the student's is copied, since nbgrader would release any HTML among them.
    """
    with database.connect(course, write=False) as engine:
        entries = lateness.entries(course, engine, assignment)
    pages, count = Pages(course, assignment), 0
    for student in course.students("autograded", assignment, students):
        if student not in entries:
            log.warning("%s is not in the gradebook for %s: no feedback.", student, assignment)
            continue
        source, target = (course.path(s, assignment, student) for s in ("autograded", "feedback"))
        files = {n: (source / n).read_bytes() for n in EXCHANGE_FILES if (source / n).exists()}
        for name, entry in entries[student].items():
            notebook, page = source / f"{name}.ipynb", target / f"{name}.html"
            if notebook.exists() and fnmatch.fnmatchcase(name, notebooks):
                files[page.name] = pages.render(student, name, entry)
                count += 1
            elif page.exists():
                files[page.name] = page.read_bytes()
        replace_folder(target, files, mode, course.folders.groupshared)
    return count
