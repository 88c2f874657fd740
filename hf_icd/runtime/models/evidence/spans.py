"""A candidate's span: its words, and a neighbour that the training mentions often took in ("chronic", "left")."""

from typing import NamedTuple

import numpy as np

from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.counts import mix

_STEPS = np.array([-1, 1])  # To the word before, and the word after.
_SALTS = np.array([1, 2])  # They keep the counts of the two sides apart.
_WIDEST_GAP = len(" of ")


class Neighbours(NamedTuple):
    """Each is [candidates, 2], for the start and the end of the match.

    Attributes:
        edges: the positions of its own first and last words.
        words: those of the words beside it, or its own at the edge of a clause.
        keys: under which training counts how often a mention took in such a word.
    """

    edges: np.ndarray
    words: np.ndarray
    keys: np.ndarray


def neighbours_of(matched: MatchedPassage) -> Neighbours:
    passage = matched.passage
    edges = np.stack([matched.first, matched.last], axis=1)
    beside = (edges + _STEPS).clip(0, len(passage) - 1)
    gaps = passage.starts[np.maximum(edges, beside)] - passage.ends[np.minimum(edges, beside)]
    words = np.where((passage.clause[beside] == passage.clause[edges]) & (gaps <= _WIDEST_GAP), beside, edges)
    return Neighbours(edges, words, mix(_SALTS, passage.hashes[words], matched.is_procedure[:, None]))


def spans_of(matched: MatchedPassage) -> np.ndarray:
    """Give [candidates, 2] character offsets in the note."""
    edges, words, keys = neighbours_of(matched)
    seen, taken = np.moveaxis(matched.memory.counts.look_up(keys), -1, 0)
    first, last = np.where(taken >= matched.settings.neighbour_share * (seen + 1), words, edges).T
    return np.stack([matched.passage.starts[first], matched.passage.ends[last]], axis=1)
