"""A CSV file as people save it, which can be written back with only some cells changed."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.course import CourseError

MAX_MB = 50
HEADER_WITHIN = 20  # rows
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")


def folded(text: str) -> str:
    """Words without case, accents or punctuation, for comparing names and headings."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def number(text: str) -> float | None:
    """No grade has a thousands separator, so a comma is a decimal mark."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True)
class Row:
    """``spans`` are its cells' places in the text. A short row has empty cells to the right."""

    line: int
    cells: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """``rows`` are those below the header that are not blank."""

    path: Path
    text: str
    separator: str
    header: Row
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """The first of these headings that is there."""
        headings = [folded(cell).replace(" ", "") for cell in self.header.cells]
        wanted = (folded(name).replace(" ", "") for name in names)
        return next((headings.index(name) for name in wanted if name in headings), None)

    def place(self, row: Row) -> str:
        return f"{self.path}:{row.line}"

    def speller(self) -> Callable[[float], str]:
        """Writes a number with the file's own decimal mark."""
        decimals = (c for row in self.rows for c in row.cells if re.fullmatch(r"\d+[.,]\d+", c))
        mark = "," if "," in next(decimals, "," if self.separator == ";" else ".") else "."
        return lambda value: f"{value:.2f}".replace(".", mark)

    def with_column(self, column: int, values: Mapping[Row, str]) -> bytes:
        parts, done = [], 0
        for row in sorted(values, key=lambda row: row.line):
            value = f'"{values[row]}"' if self.separator in values[row] else values[row]
            start, end = row.spans[column] if column < len(row.spans) else (row.spans[-1][1],) * 2
            parts += [self.text[done:start], self.separator * (column + 1 - len(row.spans)), value]
            done = end
        return "".join([*parts, self.text[done:]]).encode()


def _rows(text: str, separator: str) -> list[Row]:
    """Python's csv module does not say where a cell lies, and would requote the rest."""
    cell = re.compile(rf' *(?:"((?:[^"]|"")*+)" *|([^{separator}\r\n]*))({separator}|\r\n?|\n|\Z)')
    rows: list[Row] = []
    cells, spans, line = [], [], 1
    for match in cell.finditer(text, text.startswith("\ufeff")):
        cells.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip())
        spans.append((match.start(), match.start(3)))
        if match[3] != separator:
            if any(cells):
                rows.append(Row(line, tuple(cells), tuple(spans)))
            cells, spans, line = [], [], line + 1 + sum(c.count("\n") for c in cells)
    return rows


def find_header(path: Path, is_header: Callable[[Table], bool]) -> Table | None:
    """The table under the first row that passes, with whichever separator makes one."""
    try:
        if path.stat().st_size > MAX_MB * 2**20:
            raise CourseError(f"{path} is over the limit of {MAX_MB} MB for a CSV file.")
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise CourseError(
            f"{path} is not UTF-8 text. If it is the table, save it as “CSV UTF-8”."
        ) from None
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from None
    for separator in ",;\t|":
        start = _rows(text[:200_000], separator)
        for i, row in enumerate(start[:HEADER_WITHIN]):
            if len(row.cells) > 1 and is_header(
                Table(path, text, separator, row, start[i + 1 : i + 9])
            ):
                table = Table(path, text, separator, row, _rows(text, separator)[i + 1 :])
                return _without_spills(table)
    return None


def _without_spills(table: Table) -> Table:
    for row in table.rows:
        if any(row.cells[len(table.header.cells) :]):
            raise CourseError(
                f"{table.place(row)} has more cells than the header. Is a `{table.separator}` in a "
                "name or number not quoted?"
            )
    return table
