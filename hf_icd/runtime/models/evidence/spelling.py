"""Which of the lexicon's words a note's word may stand for, by its letters alone."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.roots import respell

CACHED_WORDS = 100_000
EXACT, SPELLING, ROOT, LINK = range(4)  # The ways in which one word stands for another.


class Speller:
    """Finds the lexicon's words from a word's letters: by the cosine of character trigrams, and by its roots."""

    def __init__(self, lexicon: Lexicon, analyser: Analyser, settings: MatcherSettings) -> None:
        self._word_ids, self._analyser, self._settings = lexicon.word_ids, analyser, settings
        self._grams: dict[str, int] = {}
        grams = [self._trigrams(word) for word in lexicon.words]
        for gram in (gram for word in grams for gram in word):
            self._grams.setdefault(gram, len(self._grams))
        self._index = self._vectors(grams).T.tocsr()
        self._cache: dict[str, np.ndarray] = {}

    def neighbours(self, words: Sequence[str], stems: Sequence[str]) -> tuple[np.ndarray, ...]:
        """Give (index into `words`, word of the lexicon, likeness, kind) for all that folded words may stand for."""
        if len(self._cache) > CACHED_WORDS:
            self._cache = {}
        cache, settings = self._cache, self._settings  # Another thread may replace the cache.
        if new := {word: stem for word, stem in zip(words, stems, strict=True) if word not in cache}:
            queries = self._vectors([self._trigrams(stem) for stem in new.values()])
            near = sp_matmul_topn(queries, self._index, top_n=settings.spellings, threshold=settings.least_spelling)
            likeness = settings.spelling_weight * near.data
            spelled = [(word, alike, SPELLING) for word, alike in zip(near.indices, likeness, strict=True)]
            for word, start, end in zip(new, near.indptr, near.indptr[1:], strict=False):
                meant = map(self._word_ids.get, self._analyser.tokeniser.stems(self._analyser.roots.plain_words(word)))
                rows = spelled[start:end] + [(index, settings.root_likeness, ROOT) for index in meant if index]
                cache[word] = np.array(rows, dtype=np.float32).reshape(-1, 3)
        found = [cache[word] for word in words]
        return np.repeat(np.arange(len(words)), [len(rows) for rows in found]), *np.concatenate(found).T

    def _vectors(self, words: list[list[str]]) -> sparse.csr_matrix:
        known = [[self._grams[gram] for gram in grams if gram in self._grams] for grams in words]
        sizes = [len(ids) for ids in known]
        values = np.repeat(np.maximum([len(grams) for grams in words], 1) ** -0.5, sizes).astype(np.float32)
        columns = np.array([index for ids in known for index in ids], dtype=np.int32)
        return sparse.csr_matrix((values, columns, np.cumsum([0, *sizes])), shape=(len(words), len(self._grams) + 1))

    def _trigrams(self, word: str) -> list[str]:
        if len(word) < self._settings.shortest_spelled or not word.isalpha():
            return []
        plain = " " + respell(word)
        return list(dict.fromkeys([plain[:2], *(plain[start : start + 3] for start in range(len(plain) - 2))]))
