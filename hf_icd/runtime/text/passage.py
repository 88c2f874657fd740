"""What the analyse stage gives: a passage's content words with their context.

Most of the context only informs the ranker. The four plain cases, from `status`, keep a finding from being coded.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from hf_icd.runtime.text.layout import Layout

_ROMAN = {"i": "1", "iv": "4", "v": "5"}  # A language's `numerals` have turned the others into digits.


@dataclass
class Passage:
    """The content words of a passage. Every array has one entry a word.

    Attributes:
        starts, ends: character offsets in the note.
        hashes, before, after: hashes of the stem, and of the tokens beside the word, marks and stop words included.
        clause: rises at every mark and conjunction.
        since: cue kind → how many words back its last cue stands, or 0 if none is in force.
        until_absence: how many words ahead a cue such as "negative" stands, or 0.
        denied, excluded, negative: "no fever", "fever was ruled out", "HIV negative".
        side: 1 + the index in `SIDES` for a word that names a side, else 0.
        grades: (position, digit) for each word that a number follows, as in "type 1".
        layout: blank, unless the analyser knows how the language's clinical notes are written.
    """

    words: list[str]
    stems: list[str]
    starts: np.ndarray
    ends: np.ndarray
    sentence: np.ndarray
    clause: np.ndarray
    hashes: np.ndarray
    before: np.ndarray
    after: np.ndarray
    is_upper: np.ndarray
    since: dict[str, np.ndarray]
    until_absence: np.ndarray
    denied: np.ndarray
    excluded: np.ndarray
    negative: np.ndarray
    of_relative: np.ndarray
    side: np.ndarray
    grades: list[tuple[int, str]]
    layout: Layout

    def __len__(self) -> int:
        return len(self.stems)


def hash_words(words: list[str]) -> np.ndarray:
    """Hash strings in a way that is the same in every process."""
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], dtype=np.uint64)


def digit_of(stem: str) -> str:
    """Give the digit of a grade such as "3", "3a" or "iv", or ""."""
    return _ROMAN.get(stem) or (stem[0] if stem[:1].isdigit() and len(stem) < 3 and not stem[1:].isdigit() else "")
