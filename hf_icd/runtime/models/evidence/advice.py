"""The guidelines as an adviser: the codes that they find become candidates, and features of the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.hints import Hint, hints_of
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.text.passage import Passage, hash_words

MEASURES = ("score", "is_named", "is_runner_up", "is_dropped", "guesses", "explained")  # Fields of a `Hint`.
_SHORTEST = len("E11")


class Advice(NamedTuple):
    """A passage's hints, one row each.

    Attributes:
        labels: indices into the lexicon's labels.
        first, last, anchors: the positions of its words, and of the longest of them.
        terms: a hash of `Hint.term`.
        measures: [hints, MEASURES].
    """

    labels: np.ndarray
    first: np.ndarray
    last: np.ndarray
    anchors: np.ndarray
    terms: np.ndarray
    measures: np.ndarray


class Adviser:
    """Training fills `remembered`, since it reads some notes several times."""

    def __init__(self, packed: bytes, systems: Sequence[str]) -> None:
        self.packed, self._systems = packed, systems
        self.remembered: dict[str, list[Hint]] = {}

    def hints(self, text: str) -> list[Hint]:
        if text in self.remembered:
            return self.remembered[text]
        return hints_of(unpack_book(self.packed), text, self._systems)


def advice_for(passage: Passage, hints: Sequence[Hint], lexicon: Lexicon) -> Advice:
    """Keep the hints that lie in a passage, each with the codes that the lexicon has for it."""
    rows = [
        (label, hint)
        for hint in hints
        if len(passage) and passage.starts[0] <= hint.start < passage.ends[-1]
        for label in _labels(hint.label, lexicon)
    ]
    starts, ends = np.array([(hint.start, hint.end) for _, hint in rows], dtype=np.int64).reshape(-1, 2).T
    first = np.searchsorted(passage.ends, starts, "right")
    last = np.maximum(np.searchsorted(passage.starts, ends) - 1, first)
    lengths = passage.ends - passage.starts
    anchors = [start + int(lengths[start : end + 1].argmax()) for start, end in zip(first, last, strict=True)]
    return Advice(
        labels=np.array([label for label, _ in rows], dtype=np.int64),
        first=first,
        last=last,
        anchors=np.array(anchors, dtype=np.int64),
        terms=hash_words([hint.term for _, hint in rows]),
        measures=np.array([[getattr(hint, name) for name in MEASURES] for _, hint in rows]).reshape(-1, len(MEASURES)),
    )


def _labels(label: str, lexicon: Lexicon) -> list[int]:
    """An older edition has the code above a newer one. A diagnosis is also known without its 7th character."""
    if "." not in label:
        found = [lexicon.label_ids.get(label)]
    else:
        above = (label[:length].rstrip(".") for length in range(len(label) - 1, _SHORTEST - 1, -1))
        nearest = next((lexicon.label_ids[code] for code in above if code in lexicon.label_ids), None)
        is_enough = label in lexicon.label_ids and len(label) < len("S72.001A")
        found = [lexicon.label_ids.get(label), None if is_enough else nearest]
    return [own for own in found if own is not None and lexicon.descriptions[own]]
