"""The penguins as a population whose risks are known, and finite classes of rules to try on it."""

from itertools import combinations

import numpy as np

from lib.public import Array, penguins

EDGES = np.linspace(2.7, 6.3, 13)
KINDS = tuple(f"{species} {sex}" for species in penguins.SPECIES for sex in penguins.SEXES)


def weighed() -> tuple[Array, Array]:
    """For each of 333 birds, its cell of body mass and its sex (1 for male), as integers.

    The twelve cells are 300 g wide, and ``EDGES`` holds their ends in kilograms.
    """
    birds = penguins.load()
    grams = birds.measurements[:, 3].astype(int)
    return np.minimum((grams - 2700) // 300, 11), birds.sex


def rules(cells: int, switches: int) -> Array:
    """Every labelling of a line of cells by 0 and 1 that changes label at most ``switches`` times.

    The result has one row for each rule, those with fewer switches first, and ``cells`` columns.
    """
    cuts = [cut for k in range(switches + 1) for cut in combinations(range(1, cells), k)]
    changes = np.zeros((len(cuts), cells), dtype=int)
    for row, cut in zip(changes, cuts, strict=True):
        row[list(cut)] = 1
    passed = changes.cumsum(axis=1)
    return np.stack([passed, passed + 1], axis=1).reshape(-1, cells) % 2


def field_notes() -> tuple[Array, Array]:
    """All 344 birds as recorded, grouped by species, with NaN for whatever is missing.

    Returns the four measurements, of shape (344, 4), and an index into ``KINDS`` for each bird.
    The indices are doubles, since a bird of unknown sex has none.
    """
    rows = penguins.records()
    X = [[np.nan if entry == "NA" else float(entry) for entry in row[2:6]] for row in rows]
    y = [np.nan if row[6] == "NA" else KINDS.index(f"{row[0]} {row[6]}") for row in rows]
    return np.array(X), np.array(y)
