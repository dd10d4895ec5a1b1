"""Opens the gradebook. Every write is one transaction."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from nbgrader import api, dbutil

from autograder.course import CourseError, log
from autograder.course.layout import Course
from autograder.records.tables import OURS

WAIT_SECONDS = 60  # for another program to let go of an SQLite gradebook
LOCK_FILE = ".numgrade.lock"


@contextlib.contextmanager
def connect(course: Course, write: bool) -> Iterator[sa.Engine]:
    """Opening to write creates what is missing. Opening to read changes nothing."""
    url = sa.make_url(course.folders.db_url)
    sqlite = url.get_backend_name() == "sqlite"
    if sqlite and url.database:
        path = course.root / url.database
        url = url.set(database=str(path) if write or path.exists() else ":memory:")
    engine = sa.create_engine(url, connect_args={"timeout": WAIT_SECONDS} if sqlite else {})
    if sqlite:
        # Python's driver would begin late, and not at all for CREATE TABLE.
        @sa.event.listens_for(engine, "connect")
        def manual_transactions(connection: Any, _: object) -> None:
            connection.isolation_level = None

        @sa.event.listens_for(engine, "begin")
        def begin(connection: sa.Connection) -> None:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    try:
        if write:
            with engine.begin() as connection:
                _create(connection)
        yield engine
    except sa.exc.DatabaseError as error:
        raise CourseError(
            f"The gradebook could not be {'written' if write else 'read'}: {error.orig}. "
            "What was recorded is kept; run the command again to finish."
        ) from None
    finally:
        engine.dispose()


def _create(connection: sa.Connection) -> None:
    """nbgrader would look for ``alembic`` on the PATH, and stamp the version in a second step."""
    tables = sa.inspect(connection).get_table_names()
    if not tables:
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")
    OURS.create_all(connection)


@contextlib.contextmanager
def one_run_at_a_time(root: Path) -> Iterator[None]:
    """The kernel frees the lock however the run ends."""
    with (root / LOCK_FILE).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.warning("Another run is grading this course. Waiting for it to end.")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
