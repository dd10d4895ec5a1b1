"""Finds which of a student's cells is which of the course's."""

import bisect
from collections import Counter, defaultdict

from rapidfuzz import fuzz

from autograder.course import cells
from autograder.course.assignment import Sheet
from autograder.course.names import names
from autograder.intake.parse import Written

BY_DEFINITION = "what it defines"
SIMILAR = 65  # percent
_COMPARED = 3000  # characters


class Match:
    """``found`` maps a course cell's position to the student's; ``how`` says by what evidence.

    ``copies`` maps the position of each further copy of a cell to the course cell's.
    """

    def __init__(self, sheet: Sheet, written: list[Written], kernel: str) -> None:
        self.sheet, self.written, self.kernel = sheet, written, kernel
        self.course = sheet.release["cells"]
        self.texts = [cells.squeezed(cell["source"]) for cell in self.course]
        self.found: dict[int, int] = {}
        self.how: dict[int, str] = {}
        self.copies: dict[int, int] = {}
        self._free = dict.fromkeys(range(len(written)))
        self._by_identity("grade id", [cells.grade_id(cell) for cell in self.course], "grade_id")
        self._by_identity("cell id", self._trusted_ids(), "id")
        self._by_text()
        self._free_stray_copies()
        self._by_definition()
        self._by_likeness()
        self._by_position()
        self._free_moved_cells()

    def is_blank(self, i: int, j: int | None) -> bool:
        """Whether student cell ``j`` adds nothing to the stub of course cell ``i``."""
        return j is None or self.written[j].text in ("", self.texts[i])

    def is_like(self, i: int, j: int) -> bool:
        ours, theirs = self.texts[i][:_COMPARED], self.written[j].text[:_COMPARED]
        return (len(ours) > 20 and ours in theirs) or fuzz.ratio(ours, theirs) >= SIMILAR

    def in_order(self) -> list[tuple[int, int]]:
        """The longest run of pairs that stand in the same order in both notebooks."""
        runs: list[list[tuple[int, int]]] = [[]]
        for pair in sorted(self.found.items()):
            length = bisect.bisect(runs, pair[1], lo=1, key=lambda run: run[-1][1])
            runs[length : length + 1] = [[*runs[length - 1], pair]]
        return runs[-1]

    def defining(self, i: int) -> list[int]:
        """The student's code cells that define what answer ``i`` should, other than stubs."""
        wanted = self.sheet.expected.get(i, frozenset())
        return [
            j
            for j, cell in enumerate(self.written)
            if cell.kind == "code"
            and any(name in cell.source for name in wanted)
            and not self.is_blank(i, j)
            and wanted & names(cell.source).written
        ]

    def written_elsewhere(self, i: int) -> list[int]:
        """Returns the student's own cells that define what answer ``i`` should.

        Where the course has two uses for the name, only a cell between the other uses counts.
        """
        if not self.defining(i):
            return []
        shared, course_of = (
            self.sheet.shared[i],
            self.copies | {j: k for k, j in self.found.items()},
        )
        binders = {
            k
            for k, cell in enumerate(self.sheet.solution["cells"])
            if k != i and cells.is_code(cell) and shared & names(cell["source"]).binds
        }
        tests = [k for k, cell in enumerate(self.course) if cells.is_test(cell)]
        start = max((k for k in binders if k < i), default=-1)
        if start >= 0 and cells.is_answer(self.course[start]):  # its own tests belong to it
            start = next((k for k in tests if start < k < i), start)
        low, high = self._between(
            start + 1, min((k for k in binders if k > i), default=len(self.course)) - 1
        )
        texts = {self.written[j].text for j, k in course_of.items() if k in binders}
        return [
            j
            for j in self.defining(i)
            if low < j < high
            and course_of.get(j) not in binders
            and self.written[j].text not in texts
        ]

    def likeness(self) -> float:
        """From 0 to 1: how much of the notebook shows that it is this sheet and no other."""
        ours = {cells.grade_id(cell) for cell in self.course}
        theirs = {cell.grade_id for cell in self.written} - {""}
        if len(theirs - ours) > len(theirs & ours):
            return 0.0
        fixed = [i for i, cell in enumerate(self.course) if not cells.is_answer(cell)]
        kept = [i for i in fixed if i in self.found and self.is_like(i, self.found[i])]
        by_text = len(kept) / len(fixed) if fixed else float(bool(theirs & ours))
        if by_text == 1:
            return 1.0
        answers = [i for i, wanted in self.sheet.expected.items() if wanted]
        there = [i for i in answers if self.defining(i) or self.how.get(i) == "text"]
        return max(by_text, len(there) / len(answers) if answers else 0.0)

    def _take(self, i: int, j: int, how: str) -> None:
        if i in self.found:
            self.copies[self.found[i]] = i
        self.found[i], self.how[i] = j, how
        del self._free[j]

    def _missing(self, answers: bool) -> list[int]:
        pairs = enumerate(self.course)
        return [i for i, cell in pairs if i not in self.found and cells.is_answer(cell) == answers]

    def _gap(self, i: int) -> list[int]:
        """The unclaimed cells between the neighbours of course cell ``i``."""
        if not self._free:
            return []
        low, high = self._between(i, i)
        return [j for j in self._free if low < j < high]

    def _between(self, first: int, last: int) -> tuple[int, int]:
        """Returns where the student has the neighbours of that stretch of the course's cells."""
        run = self.in_order()
        low = max((j for k, j in run if k < first), default=-1)
        return low, min((j for k, j in run if k > last), default=len(self.written))

    def _free_stray_copies(self) -> None:
        """A copied answer cell that stands where another answer is lacking is no second try."""
        for i in {k for k in self.copies.values() if cells.is_answer(self.course[k])}:
            holders = sorted([self.found.pop(i), *(j for j, k in self.copies.items() if k == i)])
            answers = (k for k, cell in enumerate(self.course) if cells.is_answer(cell) and k != i)
            places = [self._between(k, k) for k in answers if self.is_blank(k, self.found.get(k))]
            own = [j for j in holders if not any(low < j < high for low, high in places)]
            first, last = self._between(i, i)
            near = [j for j in own if first < j < last]
            # Code that was copied further away is other work. A marker is shown every copy.
            if not cells.is_manual(self.course[i]) and not all(self.is_blank(i, j) for j in near):
                own = near
            own = own or holders[:1]
            self.found[i] = max(own, key=lambda j: (not self.is_blank(i, j), j))
            for j in holders:
                self.copies.pop(j, None)
                if j not in own:
                    self._free[j] = None
                elif j != self.found[i]:
                    self.copies[j] = i
        self._free = dict.fromkeys(sorted(self._free))

    def _free_moved_cells(self) -> None:
        """Code that the course left unlocked is the student's to move, unless with its question."""
        moved = self.found.items() - self.in_order()
        if not any(cells.is_answer(self.course[i]) for i, _ in moved):
            for i, j in moved:
                if cells.is_unlocked_code(self.course[i]):
                    del self.found[i]
                    self._free[j] = None

    def _trusted_ids(self) -> list[str]:
        """None if one sits on an unlike cell: tools that number cells afresh make ids lie."""
        ids = [cell.get("id", "") for cell in self.course]
        holders = {self.written[j].id: j for j in reversed(self._free)}
        given = (i for i in self._missing(answers=False) if ids[i] and ids[i] in holders)
        lying = any(map(str.isdigit, ids)) or not all(
            self.is_like(i, holders[ids[i]]) for i in given
        )
        return [] if lying else ids

    def _by_identity(self, how: str, keys: list[str], field: str) -> None:
        groups = defaultdict(list)
        for j in self._free:
            groups[getattr(self.written[j], field)].append(j)
        for i, key in enumerate(keys):
            # Since the release, the instructor may have given an answer's id to a test.
            is_answer = cells.is_answer(self.course[i])
            group = [j for j in groups.pop(key, ()) if self.written[j].is_answer != (not is_answer)]
            if key and i not in self.found and group:
                if is_answer:
                    best = max(group, key=lambda j: (not self.is_blank(i, j), j))
                else:
                    best = min(group, key=lambda j: (self.written[j].text != self.texts[i], j))
                for j in sorted(group, key=lambda j: j == best):
                    self._take(i, j, how)

    def _by_text(self) -> None:
        counts, groups = Counter(self.texts), defaultdict(list)
        for j in self._free:
            groups[self.written[j].text].append(j)
        for i, text in enumerate(self.texts):
            if i not in self.found and counts[text] == 1 and text and text in groups:
                self._take(i, groups[text][0], "text")
        for i in self._missing(answers=False):
            if same := [j for j in self._gap(i) if self.written[j].text == self.texts[i]]:
                self._take(i, same[0], "text")

    def _by_definition(self) -> None:
        for i in self.sheet.expected:
            if self._free and self.is_blank(i, self.found.get(i)):
                defining = [j for j in self.written_elsewhere(i) if j in self._free]
                near = [j for j in self._gap(i) if j in defining]
                if self.sheet.shared[i] and i in self.found:  # above the stub, it may be the other
                    near = [j for j in near if j > self.found[i]]
                # A variable's name may be used again for another question; a function's is its own.
                unique = self.sheet.expected[i] & names(self.course[i]["source"]).defines
                if choices := near[::-1] or (defining if unique - self.sheet.shared[i] else []):
                    self._take(i, choices[0], BY_DEFINITION)

    def _by_likeness(self) -> None:
        for i in self._missing(answers=False):
            if alike := [j for j in self._gap(i) if self.is_like(i, j)]:
                best = max(alike, key=lambda j: fuzz.ratio(self.texts[i], self.written[j].text))
                self._take(i, best, "text")

    def _by_position(self) -> None:
        for i in self._missing(answers=True):
            kind = self.course[i]["cell_type"]
            gap = [j for j in self._gap(i) if self.written[j].text]
            if fitting := [j for j in gap if self.written[j].kind == kind]:
                self._take(i, fitting[0], "its position")
