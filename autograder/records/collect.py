"""A platform's download, into ``submitted/``. Every file is placed, or listed with the reason."""

import unicodedata
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path, PurePosixPath

import sqlalchemy as sa

from autograder.course import CourseError, log
from autograder.course.files import Files, digest, overlay, replace_folder
from autograder.course.layout import EXCHANGE_FILES, Course
from autograder.intake import Unreadable, zips
from autograder.intake.folder import Budget, is_litter
from autograder.platforms import senders
from autograder.platforms.roster import Roster, Upload
from autograder.records import database, tables
from autograder.records.tables import STUDENT, UPLOADS

Attempt = dict[str, Upload]
_REFUSALS = (Unreadable, *zips.DAMAGE)


@dataclass
class Collection:
    """Students by what happened, and ``unplaced`` files by the reason."""

    new: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    earlier: int = 0
    ignored: list[str] = field(default_factory=list)
    unplaced: dict[str, list[str]] = field(default_factory=dict)


def _open(download: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(download, metadata_encoding="utf-8")  # Canvas does not flag it
    except UnicodeDecodeError:
        cause = "its names are not UTF-8. Use the platform's own download"
    except (OSError, zipfile.BadZipFile) as error:
        cause = str(error)
    raise CourseError(f"{download} cannot be read as a zip: {cause}.")


class Collector:
    """``matches`` maps the platform's label for a sender to a student, where it is in doubt."""

    def __init__(
        self, course: Course, assignment: str, roster: Roster, matches: Mapping[str, str]
    ) -> None:
        self.course, self.assignment = course, assignment
        self.roster, self.matches = roster, dict(matches)
        if unknown := set(matches.values()) - {person.id for person in roster.people}:
            raise CourseError(f"--match names `{min(unknown)}`, who is not in {roster.table.path}.")
        self.done = Collection()

    def collect(self, download: Path) -> Collection:
        known = {path.name for path in self.course.path("source", self.assignment).iterdir()}
        with (
            _open(download) as self.archive,
            database.one_run_at_a_time(self.course.root),
            database.connect(self.course, write=True) as engine,
        ):
            with engine.connect() as db:
                rows = tables.rows(db, UPLOADS, assignment=self.assignment)
            self.before = {row.student: row for row in rows}
            sent = self._sort()
            self._refuse_if_another_assignment(sent, known)
            self._enrol(engine)
            for student in (person.id for person in self.roster.people):
                if uploads := sent.uploads.get(student):
                    self._take(engine, student, self.roster.attempts(uploads, known))
                elif student not in sent.possible and not self._folder(student).exists():
                    self.done.absent.append(student)
        return self.done

    def _sort(self) -> senders.Sorted:
        self.members = {}
        for member in self.archive.infolist():
            path = unicodedata.normalize("NFC", member.filename.replace("\\", "/"))
            if path.endswith("/"):
                continue
            if path == "index.html" or any(map(is_litter, path.split("/"))):
                self.done.ignored.append(path)
            else:
                self.members[path] = member
        known = {row.sender: student for student, row in self.before.items()} | self.matches
        sent = senders.sort(self.roster, self.members, known)
        if sent.unplaced and not self.before and not any(sent.uploads.values()):
            (why, paths), kind = next(iter(sent.unplaced.items())), type(self.roster).__name__
            raise CourseError(
                f"No file fits a student of this {kind} gradebook. Of {paths[0]}: {why}."
            )
        self.done.unplaced = sent.unplaced
        return sent

    def _refuse_if_another_assignment(self, sent: senders.Sorted, known: set[str]) -> None:
        """It would replace everyone's work, as a later attempt."""
        handed_in = [{upload.name for upload in own.values()} for own in sent.uploads.values()]
        for other in self.course.assignments():
            theirs = {
                path.name for path in self.course.path("source", other).glob("*.ipynb")
            } - known
            if 2 * sum(bool(n & theirs and not n & known) for n in handed_in) > len(handed_in):
                raise CourseError(
                    f"Most students here sent {min(theirs)}, so this looks like the download of "
                    f"{other}, not of {self.assignment}. Nothing was collected."
                )

    def _enrol(self, engine: sa.Engine) -> None:
        fields = ("id", "first_name", "last_name", "email")
        with engine.begin() as db:
            present = {row.id for row in tables.rows(db, STUDENT)}
            if new := [person for person in self.roster.people if person.id not in present]:
                rows = [{name: getattr(person, name) or None for name in fields} for person in new]
                db.execute(STUDENT.insert(), rows)

    def _files(self, attempt: Attempt) -> Files:
        budget, files = Budget(self.course.settings.submission_mb), dict[str, bytes]()
        for path, upload in attempt.items():
            name = str(PurePosixPath(upload.name))
            data = zips.read_member(self.archive, self.members[path], name, budget)
            # These two carry nbgrader's trust, so a student's own are set aside.
            files = overlay(files, {f"uploaded-{name}" if name in EXCHANGE_FILES else name: data})
        if time := max((upload.time for upload in attempt.values() if upload.time), default=None):
            if self.course.lateness.timezone or time.tzinfo:
                time = self.course.lateness.to_utc(time)
            else:
                self._warn_of_clock()
                time = time.astimezone(UTC)
            files["timestamp.txt"] = f"{time:%Y-%m-%d %H:%M:%S} UTC".encode()
        return files

    def _warn_of_clock(self) -> None:
        if self.course.lateness.percent_per_day or self.course.lateness.due:
            raise CourseError("The platform's times have no zone. Set c.Lateness.timezone.")
        if not self.done.new + self.done.replaced + self.done.unchanged:
            log.warning(
                "c.Lateness.timezone is not set, so times were read on this machine's clock."
            )

    def _take(self, engine: sa.Engine, student: str, attempts: list[Attempt]) -> None:
        try:
            *earlier, files = (self._files(attempt) for attempt in attempts)
        except _REFUSALS as error:
            self.done.unplaced[f"it was refused. {error}"] += (p for each in attempts for p in each)
            return
        for older in earlier:
            self._keep(student, older)
        last = max(attempts[-1].values(), key=lambda upload: upload.order)
        if last.late:
            self.done.late.append(student)
        old = self.before.get(student) if self._folder(student).exists() else None
        key = digest(files)
        if not old or (old.digest != key and old.attempt <= last.order):
            self._place(student, files, old.digest[:8] if old else "before")
        else:
            self.done.unchanged.append(student)
            if old.digest != key:  # a download from before the one that was collected
                self._keep(student, files)
            if old.digest != key or (old.late, old.attempt) == (last.late, last.order):
                return
        who = {"assignment": self.assignment, "student": student}
        row = {"sender": last.sender, "reply": last.reply, "attempt": last.order, "late": last.late}
        with engine.begin() as db:
            db.execute(UPLOADS.delete().filter_by(**who))
            db.execute(UPLOADS.insert(), {**who, **row, "digest": key})

    def _place(self, student: str, files: Files, earlier: str) -> None:
        folder = self._folder(student)
        (self.done.replaced if folder.exists() else self.done.new).append(student)
        if folder.exists():  # moved whole, as the instructor may have mended it
            folder.rename(self._next_attempt(student, earlier))
        replace_folder(folder, files, 0o644, self.course.folders.groupshared)

    def _keep(self, student: str, files: Files) -> None:
        self.done.earlier += 1
        key = digest(files)[:8]
        folder = self._next_attempt(student, key)
        if not any(folder.parent.glob(f"*-{key}")):
            replace_folder(folder, files, 0o644)

    def _folder(self, student: str) -> Path:
        return self.course.path("submitted", self.assignment, student)

    def _next_attempt(self, student: str, key: str) -> Path:
        attempts = Path(self.course.folders.format_path("attempts", student, self.assignment))
        attempts.mkdir(parents=True, exist_ok=True)
        return attempts / f"{len(list(attempts.iterdir())) + 1}-{key}"
