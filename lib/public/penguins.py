"""The Palmer penguins. See ``data/README.md`` for the credit."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lib.public import Array

MEASUREMENTS = ("bill length", "bill depth", "flipper length", "body mass")
SPECIES = ("Adelie", "Chinstrap", "Gentoo")
ISLANDS = ("Biscoe", "Dream", "Torgersen")
SEXES = ("female", "male")


class Penguins(NamedTuple):
    """One row a bird.

    ``measurements`` has shape (N, 4): three lengths in millimetres and a mass in grams, in the
    order of ``MEASUREMENTS``. The others are integers of shape (N,): indices into ``SPECIES``,
    ``ISLANDS`` and ``SEXES``, and the calendar year.
    """

    measurements: Array
    species: Array
    island: Array
    sex: Array
    year: Array


def records() -> list[list[str]]:
    """The file's 344 rows as text, with NA for whatever is missing."""
    lines = (Path(__file__).parent / "data" / "penguins.csv").read_text().splitlines()
    return list(csv.reader(lines[1:]))


def load() -> Penguins:
    """The 333 of the 344 birds that have no missing value, grouped by species as in the file."""
    rows = [row for row in records() if "NA" not in row]
    species, island, *measurements, sex, year = zip(*rows, strict=True)
    return Penguins(
        np.column_stack(measurements).astype(float),
        np.array([SPECIES.index(name) for name in species]),
        np.array([ISLANDS.index(name) for name in island]),
        np.array([SEXES.index(name) for name in sex]),
        np.array(year, dtype=int),
    )
