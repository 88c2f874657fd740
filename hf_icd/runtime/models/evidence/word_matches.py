"""Where in a passage each of the lexicon's words stands, itself or through a word that may stand for it."""

import numpy as np
from scipy import sparse

from hf_icd.runtime.models.evidence.arrays import best_of_each, expand, pair
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.spelling import EXACT, LINK, Speller
from hf_icd.runtime.text.passage import Passage

MISSING = 0  # The index of no match.


class WordMatches:
    """One row for each (word, position), sorted so. The first and last rows are sentinels that match nothing.

    Attributes:
        words, positions, likeness: [rows]
        kinds: [rows] `EXACT`, `SPELLING`, `ROOT` or `LINK`.
        best: [words] the best likeness anywhere in the passage.
    """

    def __init__(
        self, passage: Passage, lexicon: Lexicon, speller: Speller, links: sparse.csr_matrix, settings: MatcherSettings
    ) -> None:
        self._sentence, self._settings = passage.sentence, settings
        own = np.array([lexicon.word_ids.get(stem, 0) for stem in passage.stems])
        exact, linked = np.flatnonzero(own), links[own].tocoo()
        spelled_at, spelled, spelled_likeness, spelled_kinds = speller.neighbours(passage.words, passage.stems)
        words = np.concatenate([own[exact], spelled, linked.col]).astype(np.int64)
        positions = np.concatenate([exact, spelled_at, linked.row])
        likeness = np.concatenate([np.ones(len(exact)), spelled_likeness, linked.data]).astype(np.float32)
        kinds = np.concatenate([np.full(len(exact), EXACT), spelled_kinds, np.full(linked.nnz, LINK)]).astype(np.int8)

        self.best = np.zeros(len(lexicon.words), dtype=np.float32)
        np.maximum.at(self.best, words, likeness)
        kept = best_of_each(pair(words, positions), likeness, 1)
        self.words = _between(0, words[kept], len(self.best))
        self.positions = _between(0, positions[kept], 0)
        self.likeness = _between(0, likeness[kept], 0)
        self.kinds = _between(-1, kinds[kept], -1)
        self._pairs = pair(self.words, self.positions)

    def nearest(self, words: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """For [n, k] words and [n] positions, give the row of each word's match in that sentence, or `MISSING`.

        It is the better of the last match before the anchor and the first from there on.
        """
        rows, columns = np.nonzero(self.best[words])
        word, anchor = words[rows, columns], anchors[rows]
        after = np.searchsorted(self._pairs, pair(word, anchor))
        before, _ = choices = np.stack([after - 1, after])
        position = self.positions[choices]
        is_valid = (self.words[choices] == word) & (self._sentence[position] == self._sentence[anchor])
        merit_before, merit_after = is_valid * self.likeness[choices] * self._settings.closeness(position - anchor)
        result = np.full(words.shape, MISSING)
        result[rows, columns] = np.where(merit_before > merit_after, before, np.where(is_valid[1], after, MISSING))
        return result

    def occurrences(self, words: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """List where each of [n] words is matched in its range of positions, as (index into `words`, position)."""
        owners, rows = expand(*(np.searchsorted(self._pairs, pair(words, edge)) for edge in (starts, ends)))
        return owners, self.positions[rows]


def _between(first: int, values: np.ndarray, last: int) -> np.ndarray:
    return np.concatenate([[first], values, [last]], dtype=values.dtype, casting="unsafe")
