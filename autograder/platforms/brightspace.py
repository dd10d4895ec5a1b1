"""Brightspace: ``ID-ID - Name - Sep 24, 2024 926 PM/name``. Neither id is in its gradebook."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import dateutil.parser

from autograder.platforms.roster import Column, Person, Roster, Upload, as_id
from autograder.platforms.table import Table, folded, number

_FILE = re.compile(
    r"(?:.*?/)??(?P<folder>(?P<sender>\d+-\d+) - (?P<who>[^/]+?) ?- (?P<day>\w+\.? \d\d?, \d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d) ?(?P<half>[AP]M))(?:/| - )(?P<name>.+)"
)
_TITLE = re.compile(r"(.*?) Points Grade\b(?:.*MaxPoints:([\d.,]+))?.*", re.IGNORECASE)


def _words(name: str) -> tuple[str, ...]:
    """Sorted, since the family name may come first or last."""
    return tuple(sorted(folded(name).split()))


class Brightspace(Roster):
    @staticmethod
    def is_header(table: Table) -> bool:
        named = table.column("OrgDefinedId", "Username") is not None
        marked = table.column("End-of-Line Indicator") is not None
        return named and (marked or any(map(_TITLE.fullmatch, table.header.cells)))

    def read_people(self) -> Iterator[Person]:
        headings = ("Username", "OrgDefinedId", "First Name", "Last Name", "Email")
        login, org, *rest = map(self.table.column, headings)
        signs = [c for c in (*rest, self.table.column("End-of-Line Indicator")) if c is not None]
        for row in self.table.rows:
            if signs and not any(row[c] for c in signs) and "#" not in row[login] + row[org]:
                continue  # a row of totals
            user = row[login].removeprefix("#")
            student = as_id(user, row[org].removeprefix("#"))
            yield Person(student, user.lower(), row, *(row[column] for column in rest))

    def columns(self) -> list[Column]:
        titles = enumerate(map(_TITLE.fullmatch, self.table.header.cells))
        return [Column(i, title[1], number(title[2] or "")) for i, title in titles if title]

    @cached_property
    def _by_name(self) -> dict[tuple[str, ...], list[Person]]:
        found = defaultdict(list)
        for person in self.people:
            found[_words(f"{person.first_name} {person.last_name}")].append(person)
        return found

    def _fitting(self, who: str) -> tuple[Person, ...]:
        """A first word is a user name only before that user's name: “Ann Lee” is not `ann`."""
        first, _, rest = who.partition(" ")
        for person in self.with_key(first.lower()):
            own = _words(f"{person.first_name} {person.last_name}")
            if own == _words(rest) or (not own and first == person.key):
                return (person,)
        return tuple(self._by_name.get(_words(who), ()))

    def upload(self, path: str) -> Upload | None:
        if not (match := _FILE.fullmatch(path)):
            return None
        try:
            time = dateutil.parser.parse("{day} {hour}:{minute} {half}".format(**match.groupdict()))
        except ValueError:
            return None
        people, order = self._fitting(match["who"]), int(f"{time:%Y%m%d%H%M}")
        return Upload(people, match["sender"], match["name"], match["folder"] + "/", order, time)
