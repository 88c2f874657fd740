"""Mine terms from notes that have codes but no mentions: the phrases that predict a code which nothing explains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from hf_icd.builtin.terms import Term
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.arrays import best_of_each
from hf_icd.runtime.models.evidence.counts import mix
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.training.identifiers import may_identify, named_words

_LEAST_NOTES = 2
_LEAST_DICE, _TERMS_PER_CODE = 0.3, 3
SURE_PRECISION, SURE_NOTES = 0.8, 3
_CHANCE = 0.01  # At most, that a phrase meets its code so often by luck. A sure one has this shared among all phrases.
_CODES_AT_ONCE = 256


class NotePhrases(NamedTuple):
    """The hashes of a note's runs of one or two words, and those of its codes for which it has no known term."""

    hashes: np.ndarray
    unexplained: list[str]


class Mined(NamedTuple):
    """A phrase of a code: its hash, its notes with that code, and whether it all but proves the code."""

    label: str
    phrase: int
    notes: np.ndarray
    is_sure: bool


class PhraseReader:
    """`terms` are those that are known already. A code is explained if the note has all the words of one."""

    def __init__(self, analyser: Analyser, terms: Iterable[Term]) -> None:
        self._analyser = analyser
        self._terms: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for label, stems in terms:
            self._terms[label].append(stems)
        self._known = {stem for own in self._terms.values() for stems in own for stem in stems}

    def read(self, record: Record) -> NotePhrases:
        codes = sorted(set(record["codes"]) - {mention["code"] for mention in record["evidence"]})
        runs = list(self._runs(record["text"]))
        said = {stem for passage, *_ in runs for stem in passage.stems}
        hashes = np.concatenate([np.zeros(0, dtype=np.uint64), *(hashes for *_, hashes in runs)])
        return NotePhrases(np.unique(hashes), [code for code in codes if not self._is_explained(code, said)])

    def wording(self, text: str, phrase: int) -> tuple[tuple[str, ...], str]:
        """Give the stems of a phrase that a note has, and how it writes it."""
        passage, first, last, hashes = next(run for run in self._runs(text) if phrase in run[-1])
        start, end = (int(edge[hashes == np.uint64(phrase)][0]) for edge in (first, last))
        return tuple(passage.stems[start : end + 1]), text[passage.starts[start] : passage.ends[end]]

    def _is_explained(self, code: str, said: set[str]) -> bool:
        above = (code[:length] for length in range(3, len(code) + 1)) if "." in code else (code,)
        return any(said.issuperset(stems) for label in above for stems in self._terms.get(label, ()))

    def _runs(self, text: str) -> Iterator[tuple]:
        """Give each passage with the first words, the last words and the hashes of its phrases."""
        named, language = named_words(text), self._analyser.language.code
        for passage in self._analyser.analyse(text):
            usable = np.array([stem[0].isalpha() for stem in passage.stems]) & ~passage.denied
            usable &= ~passage.layout.in_heading & ~may_identify(text, passage, named, self._known, language)
            is_pair = (np.diff(passage.clause) == 0) & (passage.hashes[:-1] != passage.hashes[1:])
            single, pair = np.flatnonzero(usable), np.flatnonzero(usable[:-1] & usable[1:] & is_pair)
            hashes = [mix(passage.hashes[single]), mix(passage.hashes[pair], passage.hashes[pair + 1])]
            yield passage, np.concatenate([single, pair]), np.concatenate([single, pair + 1]), np.concatenate(hashes)


class PhraseMiner:
    """Finds the phrases whose notes are much the same as those in which a code is unexplained."""

    def __init__(self, records: Sequence[Record], phrases: Sequence[NotePhrases]) -> None:
        totals = Counter(code for own in phrases for code in own.unexplained)
        self._labels = sorted(code for code, total in totals.items() if total >= _LEAST_NOTES)
        self._has_code = self._by_label([record["codes"] for record in records])
        self._is_unexplained = self._by_label([own.unexplained for own in phrases])
        wanted = [own.hashes for own, row in zip(phrases, self._is_unexplained.getnnz(axis=1), strict=True) if row]
        hashes, notes = np.unique(np.concatenate([np.zeros(0, dtype=np.uint64), *wanted]), return_counts=True)
        self._hashes = hashes[notes >= _LEAST_NOTES]
        self._has_phrase = _incidence([_places(self._hashes, own.hashes) for own in phrases], len(self._hashes))

    def mine(self, notes: np.ndarray) -> Iterator[Mined]:
        """Give the terms that these notes support."""
        unexplained, has_code = (own[notes].T.tocsr() for own in (self._is_unexplained, self._has_code))
        has_phrase = self._has_phrase[notes]
        by_phrase = has_phrase.T.tocsr()
        code_notes, phrase_notes = unexplained.getnnz(axis=1), by_phrase.getnnz(axis=1)
        for start in range(0, len(self._labels), _CODES_AT_ONCE):
            both = (unexplained[start : start + _CODES_AT_ONCE] @ has_phrase).tocoo()
            codes, phrases, shared = start + both.row, both.col, both.data
            dice = 2 * (shared - 0.5) / (code_notes[codes] + phrase_notes[phrases] + 1)
            is_near = (shared >= _LEAST_NOTES) & (dice >= _LEAST_DICE)
            rows = np.flatnonzero(is_near | ((shared >= SURE_NOTES) & (2 * shared >= phrase_notes[phrases])))
            codes, phrases, shared, dice, is_near = (own[rows] for own in (codes, phrases, shared, dice, is_near))
            chance = hypergeom.sf(shared - 1, len(notes), code_notes[codes], phrase_notes[phrases])
            is_rare = (shared >= SURE_NOTES) & (chance < _CHANCE / max(len(self._hashes), 1))
            near = np.flatnonzero(is_near & (chance < _CHANCE))
            near = near[best_of_each(codes[near], dice[near], _TERMS_PER_CODE)]
            covered: dict[int, set[int]] = defaultdict(set)
            for row in sorted({*near.tolist(), *np.flatnonzero(is_rare).tolist()}, key=lambda row: (-shared[row], row)):
                coded = np.intersect1d(_row(by_phrase, phrases[row]), _row(has_code, codes[row]))
                is_sure = is_rare[row] and len(coded) >= SURE_PRECISION * phrase_notes[phrases[row]]
                is_new = len(set(coded.tolist()) - covered[codes[row]]) >= SURE_NOTES
                if row in near or (is_sure and is_new):
                    covered[codes[row]].update(coded.tolist() if is_sure else ())
                    yield Mined(self._labels[codes[row]], int(self._hashes[phrases[row]]), notes[coded], bool(is_sure))

    def _by_label(self, codes: Sequence[Sequence[str]]) -> sparse.csr_matrix:
        columns = {label: column for column, label in enumerate(self._labels)}
        rows = [np.array(sorted({columns[code] for code in own if code in columns}), dtype=np.int32) for own in codes]
        return _incidence(rows, len(columns))


def _row(matrix: sparse.csr_matrix, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _places(known: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    places = np.searchsorted(known, hashes)
    is_inside = places < len(known)
    return places[is_inside][known[places[is_inside]] == hashes[is_inside]].astype(np.int32)


def _incidence(rows: Sequence[np.ndarray], width: int) -> sparse.csr_matrix:
    """Give a [rows, width] matrix with ones at each row's columns."""
    indices, bounds = np.concatenate([np.zeros(0, dtype=np.int32), *rows]), np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(indices), np.float32), indices, bounds), shape=(len(rows), width))
