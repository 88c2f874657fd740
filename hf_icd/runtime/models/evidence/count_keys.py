"""What training counts about each candidate. A key is a hash of its name and of some of the candidate's `Aspects`.

Checkpoints store the hashes, so a key may be added, but none may be renamed or change its parts.
"""

from collections.abc import Mapping

import numpy as np

from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.counts import mix
from hf_icd.runtime.text.passage import hash_words

# Counted as right when the candidate's code is one of the note's.
CODE_KEYS = {
    "term": ("code", "term", "strength"),
    "code_phrase": ("code", "phrase"),
    "code_anchor": ("code", "anchor"),
    "code": ("code", "rough_strength"),
    "parent_phrase": ("subcategory", "phrase"),
    "category_anchor": ("category", "anchor"),
    "category": ("category", "rough_strength"),
    "chapter": ("branch", "strength"),  # Only its stored name: a branch is not a chapter of the code book.
    "ending": ("ending", "rough_strength"),
    "missing_word": ("missing_word", "is_procedure", "is_borrowed"),
    "stand_in": ("stand_in", "stood_for", "is_procedure", "is_borrowed"),
    "code_spelling": ("code", "spelling", "rough_strength"),
    "category_topic": ("category", "topic", "rough_strength"),
    "code_previous": ("code", "previous_word"),
    "code_next": ("code", "next_word"),
}
# The same, in a model that has an adviser.
HINT_KEYS = {
    "hint_code": ("code", "hint"),
    "hint_ending": ("ending", "hint"),
    "hint_category": ("category", "is_hinted", "ending"),
}
# Counted as right when the candidate's anchor is evidence for any code of its system.
PLACE_KEYS = {
    "phrase": ("phrase", "is_procedure"),
    "anchor": ("anchor", "is_procedure"),
    "spelling": ("spelling", "is_procedure"),
    "phrase_before": ("phrase", "token_before", "is_procedure"),
    "phrase_next": ("phrase", "next_word", "is_procedure"),
    "before": ("token_before", "rough_strength", "is_procedure"),
    "after": ("token_after", "rough_strength", "is_procedure"),
    "previous": ("previous_word", "rough_strength", "is_procedure"),
    "next": ("next_word", "rough_strength", "is_procedure"),
}
_BORROWED, _PARTIAL, _STRONG, _EXACT = -1, 0, 1, 2
_GENERAL_BRANCHES = hash_words(list("RTZ"))  # Symptoms and the like say little of what a note is about.
_SALT_RANGE = 1_000_003


class Aspects:
    """For each candidate, a hash or a small number for each thing that may tell whether it is right."""

    def __init__(self, matched: MatchedPassage) -> None:
        passage, found, lexicon = matched.passage, matched.candidates, matched.lexicon
        rows = np.arange(len(found))

        # The code.
        self.code, self.subcategory, self.category, self.branch = matched.lineage
        self.ending = lexicon.kinship.ending[found.labels]
        self.is_procedure = matched.is_procedure

        # The words. A sum of hashes names a set of words in any order.
        self.term = (mix(lexicon.word_hashes[matched.term_words]) * (matched.term_words > 0)).sum(axis=1)
        self.phrase = (mix(passage.hashes)[matched.ordered] * matched.is_distinct).sum(axis=1)
        self.anchor = passage.hashes[found.anchors]
        self.spelling = hash_words(passage.words)[found.anchors]  # "Weak" and "weakness" share only a stem.

        # How well they match.
        self.is_borrowed = matched.is_borrowed
        self.strength = np.select(
            [matched.is_borrowed, matched.is_exact, matched.is_strong], [_BORROWED, _EXACT, _STRONG], _PARTIAL
        )
        self.rough_strength = self.strength.clip(max=_STRONG)
        rarest_missing = matched.term_words[rows, matched.missing_weights.argmax(axis=1)]
        self.missing_word = lexicon.word_hashes[np.where(matched.missing_weights.any(axis=1), rarest_missing, 0)]
        least_alike = np.where(matched.is_found, matched.likeness, np.inf).argmin(axis=1)
        self.stand_in = passage.hashes[found.positions[rows, least_alike]]
        self.stood_for = lexicon.word_hashes[matched.term_words[rows, least_alike]]

        # What is around them. A token may be a mark or a stop word, and a word is a content word.
        self.token_before, self.token_after = passage.before[matched.first], passage.after[matched.last]
        padded = np.pad(passage.hashes, 1)
        self.previous_word, self.next_word = padded[:-2][matched.first], padded[2:][matched.last]
        self.topic = _topic(matched)

        # What the guidelines found there.
        self.code_keys = CODE_KEYS | HINT_KEYS if matched.backing else CODE_KEYS
        if matched.backing:
            self.hint, self.is_hinted = matched.backing.terms, matched.backing.features["is_hinted"]

    def keys(self, table: Mapping[str, tuple[str, ...]]) -> dict[str, np.ndarray]:
        """Give name → [candidates] hashes."""
        return {name: mix(_salt(name), *(getattr(self, part) for part in parts)) for name, parts in table.items()}


def _topic(matched: MatchedPassage) -> int:
    """Give the branch that the passage's exact matches of diagnoses name most often, or 0."""
    branch = matched.lineage.branch
    is_telling = matched.is_exact & ~matched.is_procedure & ~np.isin(branch, _GENERAL_BRANCHES)
    branches, mentions = np.unique(branch[is_telling], return_counts=True)
    return int(branches[mentions.argmax()]) if len(branches) else 0


def _salt(name: str) -> int:
    return int.from_bytes(name.encode(), "big") % _SALT_RANGE
