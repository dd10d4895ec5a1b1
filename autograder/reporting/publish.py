"""Writes the ``feedback/`` folders of a class."""

import fnmatch

from autograder.course import log
from autograder.course.files import replace_folder
from autograder.course.layout import EXCHANGE_FILES, Course
from autograder.records import database, lateness
from autograder.reporting import forks
from autograder.reporting.feedback import Pages


def write_feedback(
    course: Course, assignment: str, students: str, notebooks: str, mode: int
) -> int:
    """The number of pages. All are made anew: a mark may have changed, and it takes little time.

    No other file of the student's is copied, since nbgrader would release any HTML among them.
    """
    with database.connect(course, write=False) as engine:
        entries = lateness.entries(course, engine, assignment)
    pages, graded = Pages(course, assignment), course.students("autograded", assignment, students)
    for student in (student for student in graded if student not in entries):
        log.warning("%s is not in the gradebook for %s: no feedback.", student, assignment)

    def write(student: str) -> int:
        source, target = (course.path(s, assignment, student) for s in ("autograded", "feedback"))
        files = {n: (source / n).read_bytes() for n in EXCHANGE_FILES if (source / n).exists()}
        count = 0
        for name, entry in entries[student].items():
            notebook, page = source / f"{name}.ipynb", target / f"{name}.html"
            if notebook.exists() and fnmatch.fnmatchcase(name, notebooks):
                files[page.name] = pages.render(student, name, entry)
                count += 1
            elif page.exists():
                files[page.name] = page.read_bytes()
        replace_folder(target, files, mode, course.folders.groupshared)
        return count

    return sum(forks.each(write, [s for s in graded if s in entries], course.settings.jobs))
