"""The match stage: find where most of a term's words, or words that may stand for them, occur close together."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from hf_icd.runtime.guidelines.hints import Hint
from hf_icd.runtime.models.evidence.advice import Advice, advice_for
from hf_icd.runtime.models.evidence.advice_features import backing_of, overlaps
from hf_icd.runtime.models.evidence.arrays import best_of_each, expand, pair, unpair
from hf_icd.runtime.models.evidence.candidates import Candidates, MatchedPassage
from hf_icd.runtime.models.evidence.lexicon import Lexicon, Origin
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.spelling import Speller
from hf_icd.runtime.models.evidence.word_matches import MISSING, WordMatches
from hf_icd.runtime.text.passage import Passage


class Matcher:
    """Matches passages against the catalogue's terms and those that `memory` supports."""

    def __init__(self, lexicon: Lexicon, memory: Memory, speller: Speller, settings: MatcherSettings) -> None:
        self.lexicon, self.memory, self.speller, self.settings = lexicon, memory, speller, settings
        self._is_known = (memory.frequency > 0) | lexicon.is_common  # [labels]
        origins, is_learned = lexicon.term_origins, memory.support > 0  # [terms], like the next three.
        of_known_code = self._is_known[lexicon.term_labels]
        is_listed = (origins > 0) & ((origins & Origin.UNLISTED.value == 0) | of_known_code)
        is_vague = (origins == Origin.SHARED.value) & ~lexicon.is_procedure[lexicon.term_labels]
        self._shares = _word_shares(lexicon, is_listed | is_learned)
        of_code = np.where(of_known_code, settings.known_bonus, -settings.vague_penalty * is_vague)
        self._bonuses = settings.learned_bonus * is_learned + of_code

    def match(self, passage: Passage, hints: Sequence[Hint] | None = None) -> MatchedPassage:
        """Give the best few candidates at each word of the passage, and one for each hint that has none."""
        words = WordMatches(passage, self.lexicon, self.speller, self.memory.links, self.settings)
        tried = self._align(*self._anchored_terms(passage, words), words)
        kept, winners = self._best_at_each_anchor(tried)
        lenders, borrowers = self._lend(tried, winners, kept, words)
        candidates = tried.take(np.concatenate([kept, lenders]))
        candidates.labels[len(kept) :] = borrowers
        backing = None
        if hints is not None:
            advice, matched = advice_for(passage, hints, self.lexicon), len(candidates)
            candidates = candidates.joined(self._advised(advice, candidates, words))
            backing = backing_of(advice, candidates.labels, candidates.anchors, self.lexicon)
            backing.features["is_only_hinted"] = np.arange(len(candidates)) >= matched
        candidates.quality = candidates.quality.astype(np.float32)
        return MatchedPassage(passage, words, candidates, self.lexicon, self.memory, self.settings, backing)

    def _advised(self, advice: Advice, found: Candidates, words: WordMatches) -> Candidates:
        """Match the description of each hinted code that is no candidate yet, and give it the hint's words."""
        hints, rows = overlaps(advice, found.anchors)
        new = np.setdiff1d(np.arange(len(advice.labels)), hints[advice.labels[hints] == found.labels[rows]])
        new = new[np.unique(pair(advice.labels[new], advice.anchors[new]), return_index=True)[1]]
        added = self._align(self.lexicon.descriptions[advice.labels[new]], advice.anchors[new], words)
        added.positions = added.positions.clip(advice.first[new, None], advice.last[new, None])
        added.positions[:, -2], added.positions[:, -1] = advice.first[new], advice.last[new]
        return added

    def _anchored_terms(self, passage: Passage, words: WordMatches) -> tuple[np.ndarray, np.ndarray]:
        """Give (term, anchor): the terms that each window covers best, at each occurrence of their weightiest word."""
        settings = self.settings
        starts, ends = _windows(passage.sentence, settings.window_words)
        present = _likeness_by_window(words, starts, ends)
        covered = sp_matmul_topn(present, self._shares, settings.terms_per_window, settings.least_coverage).tocoo()
        windows, terms = covered.row, covered.col
        term_words = self.lexicon.term_words[terms]
        # Squared, so that a word that is really there anchors the match before a rarer one that only looks alike.
        gains = self.lexicon.weights[term_words] * _look_up(present, windows, term_words) ** 2
        weightiest = term_words[np.arange(len(terms)), gains.argmax(axis=1)]
        owners, anchors = words.occurrences(weightiest, starts[windows], ends[windows])
        return unpair(np.unique(pair(terms[owners], anchors)))  # Windows overlap, so one can come twice.

    def _align(self, terms: np.ndarray, anchors: np.ndarray, words: WordMatches) -> Candidates:
        """Find each term's words around its anchor, and judge the match by rule of thumb."""
        settings, term_words = self.settings, self.lexicon.term_words[terms]
        matches = words.nearest(term_words, anchors)
        positions = np.where(matches != MISSING, words.positions[matches], anchors[:, None])
        weights = self.lexicon.weights[term_words]
        gained = (weights * words.likeness[matches] * settings.closeness(positions - anchors[:, None])).sum(axis=1)
        further_words = (np.diff(np.sort(positions, axis=1), axis=1) > 0).sum(axis=1)
        length_bonus = settings.word_bonus * further_words.clip(max=settings.bonus_words)
        quality = gained / weights.sum(axis=1) + length_bonus + self._bonuses[terms]
        return Candidates(terms, self.lexicon.term_labels[terms], anchors, matches, positions, quality)

    def _best_at_each_anchor(self, tried: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows to keep, and among them the best of each code system at each anchor."""
        settings, quality = self.settings, tried.quality
        kept = np.flatnonzero(quality >= settings.least_quality)
        kept = kept[best_of_each(pair(tried.labels[kept], tried.anchors[kept]), quality[kept], settings.per_code)]
        lanes = self.lexicon.lanes(tried.anchors, tried.labels)
        kept = kept[best_of_each(lanes[kept], quality[kept], settings.per_anchor)]
        return kept, kept[np.diff(lanes[kept], prepend=-1) > 0]

    def _lend(
        self, tried: Candidates, winners: np.ndarray, kept: np.ndarray, words: WordMatches
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give (row, label) for the kin whose descriptions fit the passage best: another side, another approach."""
        lexicon, settings = self.lexicon, self.settings
        lenders = winners[tried.quality[winners] >= settings.lenders_quality]
        owners, kin = expand(*lexicon.kinship.kin[tried.labels[lenders]].T)
        rows = lenders[owners]
        is_new = ~np.isin(pair(kin, tried.anchors[rows]), pair(tried.labels[kept], tried.anchors[kept]))
        rows, kin = rows[is_new], kin[is_new]
        theirs, own = lexicon.description_words(kin), lexicon.description_words(tried.labels[rows])
        added = lexicon.weights[theirs] * (theirs[:, :, None] != own[:, None, :]).all(axis=2)
        fit = (added * (settings.found_word_gain * words.best[theirs] - 1)).sum(axis=1)
        fit = fit + settings.known_kin_bonus * self._is_known[kin]
        good = np.flatnonzero(fit > settings.least_kin_fit)
        good = good[best_of_each(rows[good], fit[good], settings.borrowers)]
        return rows[good], kin[good]


def _word_shares(lexicon: Lexicon, is_searched: np.ndarray) -> sparse.csr_matrix:
    """Give [words, terms]: each word's share of the weight of each term that is searched for."""
    weights = lexicon.weights[lexicon.term_words]
    scale = is_searched / weights.sum(axis=1).clip(min=1e-6)
    shares = lexicon.bags(np.arange(len(scale)))
    shares.data = (weights * scale[:, None])[lexicon.term_words > 0].astype(np.float32)
    shares.eliminate_zeros()
    return shares.T.tocsr()


def _windows(sentence: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the starts and ends of windows that overlap by half and stay inside a sentence."""
    edges, step = np.flatnonzero(np.diff(sentence, prepend=-1, append=-1)).tolist(), max(size // 2, 1)
    windows = [
        (start, min(start + size, end))
        for first, end in pairwise(edges)
        for start in range(first, max(end - step, first + 1), step)
    ]
    starts, ends = np.array(windows).T
    return starts, ends


def _likeness_by_window(words: WordMatches, starts: np.ndarray, ends: np.ndarray) -> sparse.csr_matrix:
    """Give [windows, words]: the best likeness of each word in each window."""
    word, position, likeness = words.words[1:-1], words.positions[1:-1], words.likeness[1:-1]
    rows, windows = expand(np.searchsorted(ends, position, "right"), np.searchsorted(starts, position, "right"))
    shape = len(starts), len(words.best)
    best = best_of_each(np.ravel_multi_index((windows, word[rows]), shape), likeness[rows], 1)
    return sparse.csr_matrix((likeness[rows[best]], (windows[best], word[rows[best]])), shape=shape)


def _look_up(matrix: sparse.csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give `matrix[rows[:, None], columns]`, faster, through a dense table of the columns that hold anything."""
    used, compact = np.unique(matrix.indices, return_inverse=True)
    table = np.zeros((matrix.shape[0], len(used) + 1), dtype=matrix.dtype)  # Its last column stands for the others.
    table[np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), compact] = matrix.data
    column_of = np.full(matrix.shape[1], len(used))
    column_of[used] = np.arange(len(used))
    return table[rows[:, None], column_of[columns]]
