"""Packs an assignment, its tests and numgrade as a Gradescope autograder."""

import importlib.metadata
import json
import re
from pathlib import Path

from autograder.course import software
from autograder.course.assignment import Assignment
from autograder.course.files import read_tree, zipped
from autograder.course.layout import CONFIG_FILE

SCRIPTS = Path(__file__).parent / "templates"
SETTINGS = """
c.Grader.cluster = ""
c.Grader.jobs = 1
c.Grader.sandbox_user = "nobody"
"""


def write_zip(assignment: Assignment, visibility: str, output: Path) -> None:
    course, name = assignment.course, assignment.name
    files = course.test_files(name) | course.public_files()
    source = course.path("source", name)
    files |= read_tree(source, prefix=f"{source.relative_to(course.root)}/")
    headers = (course.config.IncludeHeaderFooter.get(end) for end in ("header", "footer"))
    beside = [*course.root.glob("*.py"), *course.root.glob("autotests.yml")]
    beside += (course.root / header for header in headers if isinstance(header, str) and header)
    files |= {str(path.relative_to(course.root)): path.read_bytes() for path in beside}
    files[CONFIG_FILE] += SETTINGS.encode()

    needed = (r for r in importlib.metadata.requires("numgrade") or () if "extra ==" not in r)
    pins = {n: importlib.metadata.version(n) for n in (re.split(r"[^\w.-]", r)[0] for r in needed)}
    pins |= software.versions(assignment.modules)
    members = {f"course/{path}": data for path, data in files.items()}
    members |= software.engine_files()
    members["requirements.txt"] = "".join(f"{n}=={v}\n" for n, v in sorted(pins.items())).encode()
    members["job.json"] = json.dumps({"assignment": name, "visibility": visibility}).encode()
    scripts = {name: (SCRIPTS / name).read_bytes() for name in ("setup.sh", "run_autograder")}
    programs = (f"course/{source.relative_to(course.root)}/{n}" for n in assignment.executables)
    output.write_bytes(zipped(members | scripts, executable={*scripts, *programs}))
