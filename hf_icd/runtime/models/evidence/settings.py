"""The numbers by which candidates are found and reported. A checkpoint stores its own, so these serve new models."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from hf_icd.runtime.core.errors import IcdError


@dataclass(frozen=True)
class MatcherSettings:
    """Distances are in content words. A likeness or a coverage is from 0 to 1, and a quality is about 1."""

    # Which of the lexicon's words a note's word may stand for.
    spellings: int = 10  # The most that are taken for their spelling.
    least_spelling: float = 0.55  # The least cosine of two words' trigrams.
    shortest_spelled: int = 4  # Letters. A shorter word must match exactly.
    spelling_weight: float = 0.95  # The likeness at a cosine of 1.
    root_likeness: float = 0.8  # Of "nephr-" to "kidney".

    # Which terms are tried. Windows overlap by half, and stay inside a sentence.
    window_words: int = 24
    terms_per_window: int = 200
    least_coverage: float = 0.42  # The share of a term's weight that a window must hold.

    # A match's quality: its coverage, with far words counting less, plus these bonuses.
    free_distance: int = 2  # A word counts fully this near to the anchor,
    distance_cost: float = 0.04  # and loses this for each word beyond,
    costed_distance: int = 12  # for this many words at most.
    word_bonus: float = 0.06  # For each word of the note, past the first, that it uses,
    bonus_words: int = 4  # up to this many.
    learned_bonus: float = 0.08  # For a term that was evidence in training.
    known_bonus: float = 0.08  # For a code that is common, or was seen in training.
    vague_penalty: float = 0.08  # For another code, named only by what its children's descriptions share.

    # Which matches are kept at each anchor.
    least_quality: float = 0.6
    per_code: int = 2
    per_anchor: int = 8  # Of each code system.

    # The best match at an anchor is lent to its code's kin. One fits worse by the weight of each word that its
    # description adds, and better by `found_word_gain` times that weight if the passage has the word.
    lenders_quality: float = 0.95
    borrowers: int = 3
    found_word_gain: float = 1.5
    known_kin_bonus: float = 4.0
    least_kin_fit: float = -4.0

    # What is reported.
    neighbour_share: float = 0.25  # A span takes in a word beside it that this share of the mentions took in.
    withheld_share: float = 0.1  # Of its score, a denied finding keeps enough to be ranked, but not to be returned.
    most_spans: int = 3
    other_span_share: float = 0.6  # A further span needs this share of its code's score.

    def closeness(self, distance: np.ndarray) -> np.ndarray:
        """Give how much a word counts at some distance from its anchor."""
        costed = (np.abs(distance) - self.free_distance).clip(0, self.costed_distance)
        return 1 - self.distance_cost * costed.astype(np.float32)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "MatcherSettings":
        """Take every value from a checkpoint. A default must never stand in, since defaults change."""
        names = [column.name for column in fields(cls)]
        if unknown := sorted(stored.keys() - names):
            raise IcdError(f"This model uses the setting {unknown[0]!r}, which this hf_icd lacks: upgrade hf_icd.")
        for column in fields(cls):
            if not isinstance(stored.get(column.name), int if column.type is int else int | float):
                raise IcdError(f"This model's setting {column.name!r} is missing or wrong: copy the model again.")
        return cls(**stored)
