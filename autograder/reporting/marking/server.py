"""Serves the marking page from a Jupyter Server that has no kernels, terminals or files."""

import logging
from typing import Any

from jupyter_server.serverapp import ServerApp

from autograder.course import CourseError
from autograder.course.assignment import Assignment
from autograder.course.questions import questions
from autograder.records import database, ledger
from autograder.records.marking import Marking
from autograder.reporting.marking.handlers import ROUTES, Desk


class Server(ServerApp):
    default_services = ("auth",)  # type: ignore[assignment]

    def load_config_file(self, *args: Any, **kwargs: Any) -> None:
        """The user's settings for Jupyter might open it to the network, or drop the token."""


def serve(assignment: Assignment, ip: str, port: int, browser: bool) -> None:
    course, name = assignment.course, assignment.name
    asked = [q for s in assignment.sheets for q in questions(s.name, s.solution["cells"])]
    if not asked:
        raise CourseError(f"{name} has nothing to mark by hand.")
    with database.connect(course, write=False) as reader:
        entries = [entry for own in ledger.entries(reader, name).values() for entry in own.values()]
        if not entries or not all(entry.record for entry in entries):
            raise CourseError(f"Run `nbgrader autograde {name}` first.")
    del entries
    with (
        database.connect(course, write=True) as engine,
        database.connect(course, write=False) as reader,
    ):
        desk = Desk(assignment, [Marking(engine, name, question) for question in asked], reader)
        options = {"ip": ip, "port": port, "open_browser": browser, "default_url": "/mark"}
        server = Server(allow_root=True, answer_yes=True, log_level=logging.ERROR, **options)
        server.initialize(argv=[], find_extensions=False)
        server.log.addFilter(lambda record: "token=" not in record.getMessage())  # its own banner
        routes = [(pattern, handler, {"desk": desk}) for pattern, handler in ROUTES]
        server.web_app.add_handlers(".*", routes)
        address = f"{server.connection_url}mark?token={server.identity_provider.token}"
        print(
            f"Marking {name} at {address}\nCtrl-C stops it. Every mark is already saved.",
            flush=True,
        )
        server.start()
