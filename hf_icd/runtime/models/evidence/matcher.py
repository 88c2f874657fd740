"""Find candidates: places where most of a term's words, or words that may stand for them, occur close together."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.spelling import EXACT, LINK, Speller, best_of_each
from hf_icd.runtime.models.evidence.terms import Source
from hf_icd.runtime.text.passage import Passage

_WINDOW = 24  # Content words. Windows overlap by half, and stay inside a sentence.
_TERMS_PER_WINDOW = 200
_LEAST_COVERAGE = 0.42
_LEAST_QUALITY = 0.6
_PER_ANCHOR = 8
_LENDERS_QUALITY = 0.95  # A match this good is lent to
_BORROWERS = 3  # this many of its code's kin.
_FAR = 1 << 20


@dataclass
class Memory:
    """What a set of training notes taught.

    Attributes:
        support: [terms] the notes in which each term was evidence.
        frequency: [labels] the notes that had each code.
        links: [words, words] how well one word stands for another.
    """

    support: np.ndarray
    frequency: np.ndarray
    links: sparse.csr_matrix
    counts: Counts


@dataclass
class Matches:
    """The lexicon's words in a passage, sorted by `keys` (word × `_FAR` + position), with a sentinel at each end."""

    keys: np.ndarray
    likeness: np.ndarray
    kinds: np.ndarray
    best: np.ndarray  # [words] the best likeness anywhere in the passage.

    def nearest(self, words: np.ndarray, anchors: np.ndarray, passage: Passage) -> np.ndarray:
        """For [n, k] words and [n] positions, give each word's best match nearby in the sentence, or the sentinel 0."""
        rows, columns = np.nonzero(self.best[words])
        word, anchor = words[rows, columns].astype(np.int64), anchors[rows]
        after = np.searchsorted(self.keys, word * _FAR + anchor)
        choices = np.stack([after - 1, after])
        found, position = np.divmod(self.keys[choices], _FAR)
        is_near = (found == word) & (passage.sentence[position] == passage.sentence[anchor])
        merit = is_near * self.likeness[choices] * closeness(position - anchor)
        result = np.zeros(words.shape, dtype=np.int64)
        result[rows, columns] = np.where(merit[0] > merit[1], choices[0], choices[1] * is_near[1])
        return result

    def positions(self, matches: np.ndarray) -> np.ndarray:
        return self.keys[matches] % _FAR


def closeness(distance: np.ndarray) -> np.ndarray:
    """How much a word counts at some distance from the anchor: fully when near, and never less than half."""
    return 1 - 0.04 * (np.abs(distance) - 2).clip(0, 12).astype(np.float32)


@dataclass
class Candidates:
    """One row a candidate.

    Attributes:
        labels: the term's own code, or one of its kin that borrows the match.
        anchors: the position of the word that does most for the match.
        found: [candidates, TERM_WORDS] an index into `Matches` for each word of the term, 0 where it is missing.
        positions: the same shape; the anchor's position stands in for a missing word's.
        quality: a rule-of-thumb score, by which the best candidates at each anchor are kept.
    """

    terms: np.ndarray
    labels: np.ndarray
    anchors: np.ndarray
    found: np.ndarray
    positions: np.ndarray
    quality: np.ndarray

    def __len__(self) -> int:
        return len(self.terms)

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(getattr(self, column.name)[rows] for column in fields(self)))

    @cached_property
    def first(self) -> np.ndarray:
        return self.positions.min(axis=1)

    @cached_property
    def last(self) -> np.ndarray:
        return self.positions.max(axis=1)


class Matcher:
    """Matches passages against the catalogue's terms and those that `memory` supports."""

    def __init__(self, lexicon: Lexicon, memory: Memory, speller: Speller) -> None:
        self.lexicon, self.memory, self.speller = lexicon, memory, speller
        weights = lexicon.weights[lexicon.term_words]
        mass = weights.sum(axis=1).clip(min=1e-6)
        is_learned = memory.support > 0
        self._is_known = is_known = (memory.frequency > 0) | lexicon.is_common
        sources = lexicon.term_sources
        is_listed = (sources > 0) & ((sources & Source.UNLISTED.value == 0) | is_known[lexicon.term_labels])
        scale = (is_listed | is_learned) / mass
        shares = lexicon.bags(np.arange(len(mass)))
        shares.data = (weights * scale[:, None])[lexicon.term_words > 0].astype(np.float32)
        shares.eliminate_zeros()
        self._shares = shares.T.tocsr()  # [words, terms]: each word's share of each term's weight.
        is_vague = (sources == Source.SHARED.value) & (lexicon.trait("procedure") == 0)[lexicon.term_labels]
        self._prior = 0.08 * is_learned + np.where(is_known[lexicon.term_labels], 0.08, -0.08 * is_vague)

    def match_words(self, passage: Passage) -> Matches:
        """Find every word of the lexicon that each word of the passage may stand for."""
        exact = np.array([self.lexicon.word_ids.get(stem, 0) for stem in passage.stems])
        known = np.flatnonzero(exact)
        linked = self.memory.links[exact].tocoo()
        at, spelled, alike, how = self.speller.neighbours(passage.words, passage.stems)
        words = np.concatenate([exact[known], spelled, linked.col]).astype(np.int64)
        keys = words * _FAR + np.concatenate([known, at, linked.row])
        likeness = np.concatenate([np.ones(len(known)), alike, linked.data]).astype(np.float32)
        kinds = np.concatenate([np.full(len(known), EXACT), how, np.full(linked.nnz, LINK)]).astype(np.int8)
        kept = best_of_each(keys, likeness, 1)
        best = np.zeros(len(self.lexicon.words), dtype=np.float32)
        np.maximum.at(best, words, likeness)
        keys = np.concatenate([[0], keys[kept], [len(best) * _FAR]])
        return Matches(keys, np.pad(likeness[kept], 1), np.pad(kinds[kept], 1, constant_values=-1), best)

    def find(self, passage: Passage, matches: Matches) -> Candidates:
        """Give the best few candidates at each word of the passage."""
        terms, anchors = self._anchored_terms(passage, matches)
        words = self.lexicon.term_words[terms]
        found = matches.nearest(words, anchors, passage)
        positions = np.where(found > 0, matches.positions(found), anchors[:, None])
        weights = self.lexicon.weights[words]
        gained = (weights * matches.likeness[found] * closeness(positions - anchors[:, None])).sum(axis=1)
        distinct = (np.diff(np.sort(positions, axis=1), axis=1) > 0).sum(axis=1)
        quality = gained / weights.sum(axis=1) + 0.06 * distinct.clip(max=4) + self._prior[terms]
        labels = self.lexicon.term_labels[terms]
        candidates = Candidates(terms, labels, anchors, found, positions, quality.astype(np.float32))
        kept = np.flatnonzero(quality >= _LEAST_QUALITY)
        kept = kept[best_of_each(labels[kept].astype(np.int64) * _FAR + anchors[kept], quality[kept], 2)]
        places = 2 * anchors + self.lexicon.trait("procedure")[labels]
        kept = kept[best_of_each(places[kept], quality[kept], _PER_ANCHOR)]
        best = kept[np.diff(places[kept], prepend=-1) > 0]
        lenders, borrowers = self._lend(candidates, best[quality[best] >= _LENDERS_QUALITY], kept, matches)
        result = candidates.take(np.concatenate([kept, lenders]))
        result.labels[len(kept) :] = borrowers
        return result

    def _lend(
        self, candidates: Candidates, lenders: np.ndarray, kept: np.ndarray, matches: Matches
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give (lender, label) for the kin whose descriptions fit the passage best: another side, another approach."""
        lexicon = self.lexicon
        owners, labels = _expand(*lexicon.kin[candidates.labels[lenders]].T)
        taken = candidates.labels[kept].astype(np.int64) * _FAR + candidates.anchors[kept]
        is_new = ~np.isin(labels * _FAR + candidates.anchors[lenders[owners]], taken)
        rows, labels = lenders[owners[is_new]], labels[is_new]
        words = lexicon.term_words[lexicon.descriptions[labels]]
        own = lexicon.term_words[lexicon.descriptions[candidates.labels[rows]]]
        added = lexicon.weights[words] * (words[:, :, None] != own[:, None, :]).all(axis=2)
        fit = (added * (1.5 * matches.best[words] - 1)).sum(axis=1) + 4 * self._is_known[labels]
        good = np.flatnonzero(fit > -4)
        good = good[best_of_each(rows[good], fit[good], _BORROWERS)]
        return rows[good], labels[good]

    def _anchored_terms(self, passage: Passage, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
        """Give the terms that each window covers best, once for each occurrence there of their weightiest word."""
        starts, ends = _windows(passage.sentence)
        words, positions = np.divmod(matches.keys[1:-1], _FAR)
        match, window = _expand(np.searchsorted(ends, positions, "right"), np.searchsorted(starts, positions, "right"))
        kept = best_of_each(window * len(matches.best) + words[match], matches.likeness[1:-1][match], 1)
        present = sparse.csr_matrix(
            (matches.likeness[1:-1][match[kept]], (window[kept], words[match[kept]])),
            shape=(len(starts), len(matches.best)),
        )
        covered = sp_matmul_topn(present, self._shares, top_n=_TERMS_PER_WINDOW, threshold=_LEAST_COVERAGE).tocoo()
        if not covered.nnz:
            return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
        term_words = self.lexicon.term_words[covered.col]
        used, compact = np.unique(words, return_inverse=True)
        column = np.zeros(len(matches.best), dtype=np.int64)
        column[used] = np.arange(1, len(used) + 1)
        table = np.zeros((len(starts), len(used) + 1), dtype=np.float32)  # `present`, dense, of the words that occur.
        table[window[kept], compact[match[kept]] + 1] = matches.likeness[1:-1][match[kept]]
        gains = self.lexicon.weights[term_words] * table[covered.row[:, None], column[term_words]] ** 2
        base = term_words[np.arange(covered.nnz), gains.argmax(axis=1)].astype(np.int64) * _FAR
        row, occurrence = _expand(*(np.searchsorted(matches.keys, base + edge[covered.row]) for edge in (starts, ends)))
        return np.divmod(np.unique(covered.col[row].astype(np.int64) * _FAR + matches.positions(occurrence)), _FAR)


def _windows(sentence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = np.flatnonzero(np.diff(sentence, prepend=-1, append=-1)).tolist()
    windows = [
        (start, min(start + _WINDOW, end))
        for first, end in pairwise(edges)
        for start in range(first, max(end - _WINDOW // 2, first + 1), _WINDOW // 2)
    ]
    starts, ends = np.array(windows).T
    return starts, ends


def _expand(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the members of many ranges, as (index of the range, member)."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]
