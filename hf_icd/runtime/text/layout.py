"""What the clinical reader adds to a passage: each word's status and section."""

from typing import NamedTuple

import numpy as np

from hf_icd.runtime.text.clinical.reader import ReadNote
from hf_icd.runtime.text.clinical.sections import SECTIONS
from hf_icd.runtime.text.clinical.statuses import STATUSES


class Layout(NamedTuple):
    """One entry a word.

    Attributes:
        status: an index into `STATUSES`.
        section: 1 + an index into `SECTIONS`, or 0 outside them all.
        is_listed: whether its sentence has a number or a bullet, or is a line of its own.
        in_heading: whether it is a heading's own word.
    """

    status: np.ndarray
    section: np.ndarray
    is_listed: np.ndarray
    in_heading: np.ndarray

    @classmethod
    def blank(cls, words: int) -> "Layout":
        return cls(*np.zeros((2, words), dtype=np.int64), *np.zeros((2, words), dtype=bool))


class NoteLayout:
    """A whole note's reading as arrays, since a section may run across passages."""

    def __init__(self, reading: ReadNote) -> None:
        rows = [(0, 0, 0, 0)]
        for statement in reading.statements:
            place = statement.place
            section = SECTIONS.index(place.section) + 1 if place.section else 0
            is_listed = bool(place.marker) or (place.opens_line and place.ends_line)
            own = zip(statement.pieces.starts, statement.statuses, strict=True)
            rows += [(start, STATUSES.index(status), section, is_listed) for start, status in own]
        self._starts, self._status, self._section, self._is_listed = np.array(rows).T
        self._edges = np.array([edge for heading in reading.headings for edge in heading], dtype=np.int64)

    def at(self, starts: np.ndarray) -> Layout:
        """Give the layout of the words that start at these offsets."""
        rows = np.searchsorted(self._starts, starts, "right") - 1
        in_heading = np.searchsorted(self._edges, starts, "right") % 2 == 1
        return Layout(self._status[rows], self._section[rows], self._is_listed[rows] > 0, in_heading)
