"""The lexicon: all terms and codes as arrays, so that a note is matched without a loop over either."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from hf_icd.runtime.models.evidence.terms import Source, Term
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, OTHER, system_of
from hf_icd.runtime.text.passage import hash_words
from hf_icd.runtime.text.status import SIDES
from hf_icd.runtime.text.tokens import fold, language_of

TERM_WORDS = 8  # A longer term keeps its rarest words.
CODE_TRAITS = ("procedure", "final", "unspecified", "other", "family_history", "padded", "length", "side")
_FAMILY_HISTORY = ("Z80", "Z81", "Z82", "Z83", "Z84")


@dataclass
class Lexicon:
    """Terms and the codes that they name. Word 0 is the padding, and weighs nothing; term 0 is empty.

    Attributes:
        weights: [words] how rare each word is among the catalogue's terms.
        term_words: [terms, TERM_WORDS] indices into `words`.
        term_labels: [terms] indices into `labels`.
        term_sources: [terms] `Source` flags, 0 for a term that only the training notes gave.
        descriptions: [labels] the term that is each code's description.
        traits: [labels, CODE_TRAITS].
    """

    words: list[str]
    labels: list[str]
    weights: np.ndarray
    term_words: np.ndarray
    term_labels: np.ndarray
    term_sources: np.ndarray
    descriptions: np.ndarray
    traits: np.ndarray

    @classmethod
    def build(
        cls,
        terms: Mapping[Term, int],
        catalog: Catalog,
        systems: Sequence[str],
        language: str | None,
        more_words: Sequence[str],
    ) -> "Lexicon":
        """Index terms in the order given, from 1. A code's first term from the catalogue is its description."""
        frequency = Counter(stem for (_, stems), source in terms.items() if _is_plain(source) for stem in stems)
        words = ["", *sorted({stem for _, stems in terms for stem in stems} | set(more_words))]
        labels = sorted({label for label, _ in terms})
        word_ids, label_ids = _positions(words), _positions(labels)
        weights = np.log(1 + 50_000 / (np.array([frequency[word] for word in words]) + 5)).astype(np.float32)
        weights[0] = 0
        rows = [[0] * TERM_WORDS]
        descriptions = np.zeros(len(labels), dtype=np.int32)
        for (label, stems), source in terms.items():
            if len(stems) > TERM_WORDS:
                rarest = sorted(stems, key=frequency.__getitem__)[:TERM_WORDS]
                stems = tuple(stem for stem in stems if stem in rarest)
            if source and not descriptions[label_ids[label]]:
                descriptions[label_ids[label]] = len(rows)
            rows.append([word_ids[stem] for stem in stems] + [0] * (TERM_WORDS - len(stems)))
        traits = [_traits(label, catalog, system_of(label, systems), language) for label in labels]
        return cls(
            words,
            labels,
            weights,
            np.array(rows, dtype=np.int32),
            np.array([0, *(label_ids[label] for label, _ in terms)], dtype=np.int32),
            np.array([0, *terms.values()], dtype=np.uint8),
            descriptions,
            np.array(traits, dtype=np.uint8).reshape(-1, len(CODE_TRAITS)),
        )

    def trait(self, name: str) -> np.ndarray:
        return self.traits[:, CODE_TRAITS.index(name)]

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return _positions(self.words)

    @cached_property
    def label_ids(self) -> dict[str, int]:
        return _positions(self.labels)

    @cached_property
    def word_hashes(self) -> np.ndarray:
        return hash_words(self.words)

    @cached_property
    def families(self) -> np.ndarray:
        """[labels, 4] hashes of each code, its first four characters, its category and its chapter."""
        is_procedure = self.trait("procedure").astype(bool)
        levels = [hash_words(self.labels)]
        for diagnosis, procedure in ((5, 4), (3, 3), (1, 2)):
            heads = [
                f"{label[:procedure]}+" if flag else label[:diagnosis]
                for label, flag in zip(self.labels, is_procedure.tolist(), strict=True)
            ]
            levels.append(hash_words(heads))
        return np.stack(levels, axis=1)

    @cached_property
    def endings(self) -> np.ndarray:
        """[labels] hashes of what follows the category or body part: ".9" and "3ZX" mean much the same everywhere."""
        flags = self.trait("procedure").tolist()
        return hash_words([f"{x[0]}{x[4:]}" if flag else x[3:] for x, flag in zip(self.labels, flags, strict=True)])

    @cached_property
    def is_common(self) -> np.ndarray:
        """[labels] whether a code is in the list of common conditions."""
        labels = self.term_labels[self.term_sources & Source.COMMON.value > 0]
        return np.bincount(labels, minlength=len(self.labels)) > 0

    @cached_property
    def kin(self) -> np.ndarray:
        """[labels, 2] the range of labels that share each one's first four characters, or its category if it is one."""
        heads = [x[: 4 if flag else 5] for x, flag in zip(self.labels, self.trait("procedure").tolist(), strict=True)]
        ranges = {head: (bisect_left(self.labels, head), bisect_left(self.labels, head + "~")) for head in set(heads)}
        return np.array([ranges[head] for head in heads], dtype=np.int64).reshape(-1, 2)

    def bags(self, terms: np.ndarray) -> sparse.csr_matrix:
        """Give some terms as rows of a [terms, words] matrix of ones."""
        words = self.term_words[terms]
        bounds = np.concatenate([[0], np.cumsum((words > 0).sum(axis=1))])
        return sparse.csr_matrix(
            (np.ones(bounds[-1], dtype=np.float32), words[words > 0], bounds), shape=(len(words), len(self.words))
        )


def _positions(items: list[str]) -> dict[str, int]:
    return {item: position for position, item in enumerate(items)}


def _is_plain(source: int) -> bool:
    return source != 0 and not source & Source.UNLISTED.value


def _traits(label: str, catalog: Catalog, system: str, language: str | None) -> tuple[int, ...]:
    lists = language_of(language)
    description = fold(catalog.describe(label, system))
    words = set(description.replace(",", " ").split())
    return (
        system == ICD10PCS,
        catalog.billable(label, system) is not False,
        bool(re.search(lists.unspecified, description)),
        bool(re.search(lists.other, description)),
        system == ICD10CM and label.startswith(_FAMILY_HISTORY),
        system == ICD10CM and len(label) == 7 and catalog.billable(label, system) is False,
        0 if system == OTHER else min(len(label.replace(".", "")), 7),
        next((number for number, side in enumerate(SIDES, 1) if words & lists.cues.get(side, set())), 0),
    )
