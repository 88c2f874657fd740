"""The lexicon: all terms and codes as arrays, so that a note is matched without a loop over either."""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property

import numpy as np
from scipy import sparse

from hf_icd.runtime.models.evidence.kinship import Kinship, Lineage
from hf_icd.runtime.terminology.systems import SYSTEMS
from hf_icd.runtime.text.passage import hash_words

TERM_WORDS = 8  # A longer term keeps its rarest words.
# `padded` is a code that lacks only its encounter, `length` its characters, and `side` as in `Passage`.
# `reports` is the number of binary digits in how often it is reported.
CODE_TRAITS = ("final", "unspecified", "other", "family_history", "padded", "length", "side", "reports")


class Origin(IntFlag):
    """Where a term comes from. One term can have several origins. Checkpoints store these numbers."""

    DESCRIPTION = 1
    SYNONYM = 2  # An inclusion term, an index entry or a row of a user's table.
    SHARED = 4  # What the descriptions of a code's children have in common.
    DEFAULT = 8  # A term of an ancestor, for which this code is the default.
    UNLISTED = 16  # Too vague or too detailed to search for. Its code is reached from a relative's match.
    COMMON = 32  # From the list of common conditions.


@dataclass(kw_only=True)
class Lexicon:
    """Terms and the codes that they name. Word 0 is the padding, and weighs nothing; term 0 is empty.

    Attributes:
        labels: in sorted order.
        systems: the names of the labels' code systems.
        weights: [words] how rare each word is among the catalogue's terms.
        term_words: [terms, TERM_WORDS] indices into `words`.
        term_labels: [terms] indices into `labels`.
        term_origins: [terms] `Origin` flags, 0 for a term that only the training notes gave.
        label_systems: [labels] indices into `systems`.
        descriptions: [labels] the term that is each code's description.
        traits: each of `CODE_TRAITS` → [labels].
        kinship: how the labels are related.
    """

    words: list[str]
    labels: list[str]
    systems: list[str]
    weights: np.ndarray
    term_words: np.ndarray
    term_labels: np.ndarray
    term_origins: np.ndarray
    label_systems: np.ndarray
    descriptions: np.ndarray
    traits: dict[str, np.ndarray]
    kinship: Kinship

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def label_ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @cached_property
    def word_hashes(self) -> np.ndarray:
        return hash_words(self.words)

    @cached_property
    def label_hashes(self) -> np.ndarray:
        return hash_words(self.labels)

    @cached_property
    def is_procedure(self) -> np.ndarray:
        """[labels]"""
        return np.array([SYSTEMS[name].is_procedure for name in self.systems])[self.label_systems]

    @cached_property
    def is_common(self) -> np.ndarray:
        """[labels] whether a code is in the list of common conditions."""
        labels = self.term_labels[self.term_origins & Origin.COMMON.value > 0]
        return np.bincount(labels, minlength=len(self.labels)) > 0

    def lineage(self, labels: np.ndarray) -> Lineage:
        kinship = self.kinship
        return Lineage(
            *(level[labels] for level in (self.label_hashes, kinship.subcategory, kinship.category, kinship.branch))
        )

    def description_words(self, labels: np.ndarray) -> np.ndarray:
        """Give the [labels, TERM_WORDS] words of some codes' descriptions."""
        return self.term_words[self.descriptions[labels]]

    def lanes(self, places: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Number [n] or [n, k] places apart for each system of [n] labels: a word can name one code of each."""
        return (places.T * len(self.systems) + self.label_systems[labels]).T

    def bags(self, terms: np.ndarray) -> sparse.csr_matrix:
        """Give some terms as rows of a [terms, words] matrix of ones."""
        words = self.term_words[terms]
        bounds = np.concatenate([[0], np.cumsum((words > 0).sum(axis=1))])
        return sparse.csr_matrix(
            (np.ones(bounds[-1], dtype=np.float32), words[words > 0], bounds), shape=(len(words), len(self.words))
        )
