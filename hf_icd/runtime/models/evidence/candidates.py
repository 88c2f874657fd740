"""What the match stage gives: a passage's candidates, with the words behind each."""

from dataclasses import dataclass, fields

import numpy as np

from hf_icd.runtime.models.evidence.advice_features import Backing
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.word_matches import MISSING, WordMatches
from hf_icd.runtime.text.passage import Passage

# Coverages. Features are defined by them, so they never change.
_STRONG = 0.85
_EXACT = 0.999


@dataclass
class Candidates:
    """One row a candidate.

    Attributes:
        labels: the term's own code, or one of its kin that borrows the match.
        anchors: the position of the word that does most for the match.
        matches: [candidates, TERM_WORDS] a row of `WordMatches` for each word of the term, or `MISSING`.
        positions: the same shape; the anchor's position stands in for a missing word's.
        quality: a rule-of-thumb score, by which the best candidates at each anchor are kept.
    """

    terms: np.ndarray
    labels: np.ndarray
    anchors: np.ndarray
    matches: np.ndarray
    positions: np.ndarray
    quality: np.ndarray

    def __len__(self) -> int:
        return len(self.terms)

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(getattr(self, column.name)[rows] for column in fields(self)))

    def joined(self, other: "Candidates") -> "Candidates":
        return Candidates(*(np.concatenate([getattr(own, c.name) for own in (self, other)]) for c in fields(self)))


class MatchedPassage:
    """A passage's candidates, what they were found with, and the measures of each that the next stage shares."""

    def __init__(
        self,
        passage: Passage,
        words: WordMatches,
        candidates: Candidates,
        lexicon: Lexicon,
        memory: Memory,
        settings: MatcherSettings,
        backing: Backing | None = None,
    ) -> None:
        self.passage, self.words, self.candidates = passage, words, candidates
        self.lexicon, self.memory, self.settings = lexicon, memory, settings
        self.backing = backing  # From the adviser, if the model has one.

        # [candidates, TERM_WORDS], by the words of the term.
        self.term_words = lexicon.term_words[candidates.terms]
        self.weights = lexicon.weights[self.term_words]
        self.likeness = words.likeness[candidates.matches]
        self.is_found = candidates.matches != MISSING
        self.missing_weights = self.weights * ~self.is_found

        # [candidates, TERM_WORDS], by the words of the note. One of them can stand for several of the term's.
        self.ordered = np.sort(candidates.positions, axis=1)
        self.is_distinct = np.diff(self.ordered, axis=1, prepend=-1) > 0

        # [candidates]
        self.first, self.last = self.ordered[:, 0], self.ordered[:, -1]
        self.size = self.is_distinct.sum(axis=1)
        self.gaps = self.last - self.first + 1 - self.size  # Other words between the first and the last.
        self.coverage = (self.weights * self.likeness).sum(axis=1) / self.weights.sum(axis=1)
        self.is_strong, self.is_exact = self.coverage > _STRONG, self.coverage > _EXACT
        self.is_borrowed = candidates.labels != lexicon.term_labels[candidates.terms]
        self.is_procedure = lexicon.is_procedure[candidates.labels]
        self.lineage = lexicon.lineage(candidates.labels)

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def is_literal(self) -> np.ndarray:
        """Whether the note has the term's very words, with no other between them."""
        return self.is_exact & (self.gaps == 0) & ~self.is_borrowed

    def lanes(self, places: np.ndarray) -> np.ndarray:
        """Number each candidate's words or sentences apart from those of other code systems' candidates."""
        return self.lexicon.lanes(places, self.candidates.labels)
