"""Links between words that mean the same, as [words, words] likenesses."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from hf_icd.runtime.models.evidence.arrays import best_of_each
from hf_icd.runtime.models.evidence.lexicon import Lexicon, Origin
from hf_icd.runtime.text.tokens import Tokeniser

_LISTED_LIKENESS = 0.95
_LEAST_LIKENESS = 0.5  # Of a learned link. It rises to 1 with the link's strength.
_SMOOTHING = 2  # Terms. One coincidence makes no link.


def listed_links(lexicon: Lexicon, synonyms: Mapping[str, str], tokeniser: Tokeniser) -> sparse.csr_matrix:
    """Link each word of a list to the words of its meaning: "copd" to four of them."""
    pairs = {
        (lexicon.word_ids[stem], lexicon.word_ids[meant])
        for word, meaning in synonyms.items()
        for stem in tokeniser.stems(word)
        for meant in tokeniser.stems(meaning)
        if meant in lexicon.word_ids and meant != stem
    }
    rows, columns = np.array(sorted(pairs), dtype=np.int32).reshape(-1, 2).T
    shape = (len(lexicon.words),) * 2
    return sparse.csr_matrix((np.full(len(pairs), _LISTED_LIKENESS, dtype=np.float32), (rows, columns)), shape=shape)


def catalog_links(lexicon: Lexicon) -> sparse.csr_matrix:
    """Link words that replace each other between a code's description and its other names, in any language."""
    terms = np.flatnonzero(lexicon.term_origins & Origin.SYNONYM.value)
    names, descriptions = _differences(lexicon, terms, lexicon.descriptions[lexicon.term_labels[terms]])
    pairs = (names.T @ descriptions).tocoo()
    in_names, in_descriptions = _totals(names)[pairs.row], _totals(descriptions)[pairs.col]
    strength = pairs.data / np.sqrt((in_names + _SMOOTHING) * (in_descriptions + _SMOOTHING))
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
    likeness = (_LEAST_LIKENESS + (1 - _LEAST_LIKENESS) * strength[kept]).astype(np.float32)
    return sparse.csr_matrix((likeness, (pairs.row[kept], pairs.col[kept])), shape=pairs.shape)
