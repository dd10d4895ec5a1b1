"""A release as one zip for the learning platform."""

from autograder.course import software
from autograder.course.assignment import Assignment
from autograder.course.files import Files, zipped
from autograder.course.names import imports

FLOORS = {"numpy": ">=2"}
README = """{name}

Unzip the whole folder: the notebook needs the files beside it. You need Python 3.11 or later.

JupyterLab   In this folder: pip install -r requirements.txt, then jupyter lab
VS Code      Install the same requirements, open this folder, and choose that Python as the kernel.
Colab        Upload the notebook, then this zip under Files, and run: !unzip -o {name}.zip

Before you hand in {notebooks}, restart, run everything and save.
"""


def handout(assignment: Assignment, files: Files) -> bytes:
    code = (data.decode() for name, data in assignment.public.items() if name.endswith(".py"))
    modules = {*assignment.modules, *(module for text in code for module in imports(text))}
    needed = {"jupyterlab", *software.packages(modules)}
    notebooks = " and ".join(sheet.file for sheet in assignment.sheets)
    extras = {
        "README.txt": README.format(name=assignment.name, notebooks=notebooks),
        "requirements.txt": "".join(f"{n}{FLOORS.get(n, '')}\n" for n in sorted(needed)),
    }
    return zipped(
        {k: text.encode() for k, text in extras.items()} | files | assignment.public,
        assignment.executables,
    )
