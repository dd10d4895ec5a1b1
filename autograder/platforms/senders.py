"""Says whose each file of a platform's download is, or why that cannot be said."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from autograder.platforms.roster import Roster, Upload


@dataclass
class Sorted:
    """``uploads`` go by student and then by path, and ``unplaced`` paths by the reason."""

    uploads: dict[str, dict[str, Upload]] = field(default_factory=lambda: defaultdict(dict))
    unplaced: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    possible: set[str] = field(default_factory=set)  # who may have sent a file, placed or not


def sort(roster: Roster, paths: Iterable[str], known: Mapping[str, str]) -> Sorted:
    """``known`` maps the platform's label for a sender to a student, where that is settled."""
    found, students = Sorted(), {person.id for person in roster.people}
    for path in paths:
        if (upload := roster.upload(path)) is None:
            found.unplaced["its name is not of this platform's form"].append(path)
            continue
        told = known.get(upload.sender, "")
        fitting = [told] if told in students else [person.id for person in upload.people]
        found.possible.update(fitting)
        if len(fitting) == 1:
            found.uploads[fitting[0]][path] = upload
        else:
            fit = " and ".join(fitting) or "nobody in the gradebook"
            found.unplaced[f"it fits {fit} (use --match {upload.sender}=STUDENT)"].append(path)
    for student, own in found.uploads.items():
        if len({upload.sender for upload in own.values()}) > 1:  # a namesake who left
            for path in [p for p, upload in own.items() if known.get(upload.sender) != student]:
                remedy = f"use --match {own.pop(path).sender}=STUDENT"
                found.unplaced[f"another sender fits {student} too ({remedy})"].append(path)
    return found
