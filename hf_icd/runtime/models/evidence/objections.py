"""Why a note plainly says that the patient doesn't have what a candidate names."""

import numpy as np

from hf_icd.runtime.core.interface import Objection
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.text.passage import digit_of

_GRADE_REACH = 2  # A grade this many words from a match still belongs to it.


def objections_to(matched: MatchedPassage) -> np.ndarray:
    """Give each candidate's `Objection` flags, 0 where there is none."""
    return (
        _is_denied(matched) * Objection.DENIED.value
        | _is_of_relative(matched) * Objection.OF_RELATIVE.value
        | _has_other_grade(matched) * Objection.OTHER_GRADE.value
        | matched.passage.layout.in_heading[matched.candidates.anchors] * Objection.IN_HEADING.value
    ).astype(np.uint8)


def is_negated_at(matched: MatchedPassage, words: np.ndarray) -> np.ndarray:
    """Whether a negation is in force at one word of each candidate. One among its own words ("no Hodgkin") is not."""
    cue = words - matched.passage.since["negation"][words]
    is_own = (matched.candidates.positions == cue[:, None]).any(axis=1) & (matched.first < cue)
    return (cue < words) & ~is_own


def _is_denied(matched: MatchedPassage) -> np.ndarray:
    passage, anchors, last = matched.passage, matched.candidates.anchors, matched.last
    return (
        passage.denied[matched.first]
        | passage.denied[anchors] & is_negated_at(matched, anchors)
        | passage.denied[last] & is_negated_at(matched, last)  # "COPD without exacerbation"
        | passage.excluded[last]
        | passage.negative[last] & ~matched.is_procedure  # A negative biopsy was still taken.
    )


def _is_of_relative(matched: MatchedPassage) -> np.ndarray:
    """A relative's condition is just what a code of family history asks for."""
    of_relative, found = matched.passage.of_relative, matched.candidates
    is_family_code = matched.lexicon.traits["family_history"][found.labels] > 0
    return (of_relative[found.anchors] | of_relative[matched.last]) & ~is_family_code


def _has_other_grade(matched: MatchedPassage) -> np.ndarray:
    """Whether the match says "type 1", or stands beside it, where the code's description says "type 2"."""
    passage, found, lexicon = matched.passage, matched.candidates, matched.lexicon
    is_wrong, is_right = np.zeros((2, len(found)), dtype=bool)
    for position, digit in passage.grades:
        graded = lexicon.word_ids.get(passage.stems[position], -1)
        is_near = (matched.first - _GRADE_REACH <= position) & (position <= matched.last + _GRADE_REACH)
        rows = np.flatnonzero(is_near & (passage.sentence[found.anchors] == passage.sentence[position]))
        for row, words in zip(rows, lexicon.description_words(found.labels[rows]).tolist(), strict=True):
            if graded in words and len(digits := {digit_of(lexicon.words[word]) for word in words} - {""}) == 1:
                (is_right if digit in digits else is_wrong)[row] = True
    return is_wrong & ~is_right
