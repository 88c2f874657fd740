"""Which of the lexicon's words a note's word may stand for: those spelled alike, and those linked by meaning."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.terms import Source
from hf_icd.runtime.text.roots import plain_words, respell
from hf_icd.runtime.text.tokens import stems_of

CACHED_WORDS = 100_000
_NEIGHBOURS = 10
_LEAST_LIKENESS = 0.55
_SHORTEST_FUZZY = 4
_ROOT_LIKENESS = 0.8
EXACT, SPELLING, ROOT, LINK = range(4)


class Speller:
    """Finds the lexicon's words from a word's letters: by the cosine of character trigrams, and by its roots."""

    def __init__(self, lexicon: Lexicon, language: str | None) -> None:
        self._word_ids, self._language = lexicon.word_ids, language
        self._grams: dict[str, int] = {}
        grams = [_trigrams(word) for word in lexicon.words]
        for gram in (gram for word in grams for gram in word):
            self._grams.setdefault(gram, len(self._grams))
        self._index = self._vectors(grams).T.tocsr()
        self._cache: dict[str, np.ndarray] = {}

    def neighbours(self, words: Sequence[str], stems: Sequence[str]) -> tuple[np.ndarray, ...]:
        """Give (index into `words`, word of the lexicon, likeness, kind) for all that folded words may stand for."""
        if len(self._cache) > CACHED_WORDS:
            self._cache = {}
        cache = self._cache  # Another thread may replace it.
        if new := {word: stem for word, stem in zip(words, stems, strict=True) if word not in cache}:
            queries = self._vectors([_trigrams(stem) for stem in new.values()])
            near = sp_matmul_topn(queries, self._index, top_n=_NEIGHBOURS, threshold=_LEAST_LIKENESS)
            spelled = [(word, 0.95 * alike, SPELLING) for word, alike in zip(near.indices, near.data, strict=True)]
            for word, start, end in zip(new, near.indptr, near.indptr[1:], strict=False):
                meant = [
                    self._word_ids.get(stem) for stem in stems_of(plain_words(word, self._language), self._language)
                ]
                rows = spelled[start:end] + [(index, _ROOT_LIKENESS, ROOT) for index in meant if index]
                cache[word] = np.array(rows, dtype=np.float32).reshape(-1, 3)
        found = [cache[word] for word in words]
        return np.repeat(np.arange(len(words)), [len(rows) for rows in found]), *np.concatenate(found).T

    def _vectors(self, words: list[list[str]]) -> sparse.csr_matrix:
        known = [[self._grams[gram] for gram in grams if gram in self._grams] for grams in words]
        sizes = [len(ids) for ids in known]
        values = np.repeat(np.maximum([len(grams) for grams in words], 1) ** -0.5, sizes).astype(np.float32)
        columns = np.array([index for ids in known for index in ids], dtype=np.int32)
        return sparse.csr_matrix((values, columns, np.cumsum([0, *sizes])), shape=(len(words), len(self._grams) + 1))


def _trigrams(word: str) -> list[str]:
    if len(word) < _SHORTEST_FUZZY or not word.isalpha():
        return []
    plain = " " + respell(word)
    return list(dict.fromkeys([plain[:2], *(plain[start : start + 3] for start in range(len(plain) - 2))]))


def listed_links(lexicon: Lexicon, synonyms: Mapping[str, str], language: str | None) -> sparse.csr_matrix:
    """Link each word of a list to the words of its meaning: "copd" to four of them."""
    pairs = {
        (lexicon.word_ids[stem], lexicon.word_ids[meant])
        for word, meaning in synonyms.items()
        for stem in stems_of(word, language)
        for meant in stems_of(meaning, language)
        if meant in lexicon.word_ids and meant != stem
    }
    rows, columns = np.array(sorted(pairs), dtype=np.int32).reshape(-1, 2).T
    shape = (len(lexicon.words),) * 2
    return sparse.csr_matrix((np.full(len(pairs), 0.95, dtype=np.float32), (rows, columns)), shape=shape)


def catalog_links(lexicon: Lexicon) -> sparse.csr_matrix:
    """Link words that replace each other between a code's description and its other names, in any language."""
    terms = np.flatnonzero(lexicon.term_sources & Source.SYNONYM.value)
    names, descriptions = _differences(lexicon, terms, lexicon.descriptions[lexicon.term_labels[terms]])
    pairs = (names.T @ descriptions).tocoo()
    strength = pairs.data / np.sqrt((_totals(names)[pairs.row] + 2) * (_totals(descriptions)[pairs.col] + 2))
    links = _strongest(pairs, strength, least=0.3, most=3)
    return links.maximum(links.T).tocsr()


def mention_links(lexicon: Lexicon, terms: np.ndarray) -> sparse.csr_matrix:
    """Link the words of training mentions to what their codes' descriptions say instead: "renal" to "kidney"."""
    mentions, descriptions = _differences(lexicon, terms, lexicon.descriptions[lexicon.term_labels[terms]])
    pairs = (mentions.T @ descriptions).tocoo()
    return _strongest(pairs, pairs.data / (_totals(lexicon.bags(terms))[pairs.row] + 1), least=0.2, most=5)


def _differences(lexicon: Lexicon, left: np.ndarray, right: np.ndarray) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    first, second = lexicon.bags(left), lexicon.bags(right)
    shared = first.multiply(second)
    return first - shared, second - shared


def _totals(bags: sparse.csr_matrix) -> np.ndarray:
    return np.asarray(bags.sum(axis=0)).ravel()


def _strongest(pairs: sparse.coo_matrix, strength: np.ndarray, least: float, most: int) -> sparse.csr_matrix:
    kept = np.flatnonzero(strength >= least)
    kept = kept[best_of_each(pairs.row[kept], strength[kept], most)]
    likeness = (0.5 + 0.5 * strength[kept]).astype(np.float32)
    return sparse.csr_matrix((likeness, (pairs.row[kept], pairs.col[kept])), shape=pairs.shape)


def best_of_each(groups: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """Give the indices of each group's `most` highest values, by group and then best first."""
    order = np.lexsort((-values, groups))
    ordered = groups[order]
    is_kept = np.ones(len(order), dtype=bool)
    is_kept[most:] = ordered[most:] != ordered[:-most]
    return order[is_kept]
