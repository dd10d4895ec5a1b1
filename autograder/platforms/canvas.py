"""Canvas: ``lastfirst_[LATE_]USER_ATTACHMENT_name``, with a late flag and no time."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from autograder.platforms.roster import Column, Person, Roster, Upload, as_id
from autograder.platforms.table import Table, folded, number

_FILE = re.compile(r"(?P<sender>(?:\D[^/]*?_|_)??(?P<user>\d+)_)(?:(?P<file>\d+)_)?(?P<name>[^/]+)")
_TITLE = re.compile(r"(.*) \(\d+\)")
_DECIMALS = re.compile(r"[.,]0{1,2}$")  # that a spreadsheet gave an id
_AGAIN = re.compile(r"-\d+(?=\.[^.]+$|$)")


class Canvas(Roster):
    @staticmethod
    def is_header(table: Table) -> bool:
        return table.column("ID") is not None and table.column("Student", "LastName") is not None

    def read_people(self) -> Iterator[Person]:
        table = self.table
        key, login, whole = map(table.column, ("ID", "SIS Login ID", "Student"))
        first, last = table.column("FirstName"), table.column("LastName")
        for row in table.rows:
            if user := _DECIMALS.sub("", row[key]):  # the rows of settings and maxima have none
                family, _, given = row[whole].partition(", ")
                names = row[first] or given, row[last] or family
                email = row[login] if "@" in row[login] else ""
                yield Person(as_id(row[login], user), user, row, *names, email)

    def columns(self) -> list[Column]:
        rows = (row for row in self.table.rows[:5] if "points possible" in map(folded, row.cells))
        maxima = next(rows, None)
        return [
            Column(i, title[1], number(maxima[i]) if maxima else None)
            for i, heading in enumerate(self.table.header.cells)
            if (title := _TITLE.fullmatch(heading)) and not (maxima and maxima[i].startswith("("))
        ]

    def upload(self, path: str) -> Upload | None:
        if not (match := _FILE.fullmatch(path.rpartition("/")[2])):
            return None
        sender, order = match["sender"], int(match["file"] or 0)
        reply = f"{sender}{order}_" if order else ""
        people, late = self.with_key(match["user"]), "_LATE_" in f"_{sender}"
        return Upload(people, match["user"], match["name"], reply, order, late=late)

    def attempts(
        self, uploads: dict[str, Upload], known: Collection[str]
    ) -> list[dict[str, Upload]]:
        """A name sent again gains ``-1``. That is undone only where the bare name is in use, since
        ``part-1`` may be the real name."""
        names = {*known, *(upload.name for upload in uploads.values())}
        latest: dict[str, tuple[str, Upload]] = {}
        earlier = []
        for path, upload in sorted(uploads.items(), key=lambda pair: pair[1].order):
            bare = _AGAIN.sub("", upload.name)
            name = bare if bare in names and upload.name not in known else upload.name
            if name in latest:
                earlier.append(dict([latest[name]]))
            latest[name] = path, replace(upload, name=name)
        return [*earlier, dict(latest.values())]
