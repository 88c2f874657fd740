"""What the ranker is told of the hints that lie at each candidate's words."""

from typing import NamedTuple

import numpy as np

from hf_icd.runtime.models.evidence.advice import MEASURES, Advice
from hf_icd.runtime.models.evidence.arrays import best_of_each, expand
from hf_icd.runtime.models.evidence.lexicon import Lexicon

_SCORE, _RUNNER_UP = MEASURES.index("score"), MEASURES.index("is_runner_up")


class Backing(NamedTuple):
    """For each candidate: its features, and the hash of the term by which its code was hinted there, or 0."""

    features: dict[str, np.ndarray]
    terms: np.ndarray


def overlaps(advice: Advice, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give (hint, candidate) wherever a candidate's anchor lies among a hint's words."""
    order = np.argsort(anchors, kind="stable")
    hints, rows = expand(
        np.searchsorted(anchors[order], advice.first), np.searchsorted(anchors[order], advice.last, "right")
    )
    return hints, order[rows]


def backing_of(advice: Advice, labels: np.ndarray, anchors: np.ndarray, lexicon: Lexicon) -> Backing:
    hints, rows = overlaps(advice, anchors)
    hinted, own = lexicon.lineage(advice.labels[hints]), lexicon.lineage(labels[rows])
    is_first = advice.measures[hints, _RUNNER_UP] == 0
    is_rival = is_first & (lexicon.label_systems[advice.labels[hints]] == lexicon.label_systems[labels[rows]])

    def anywhere(is_counted: np.ndarray) -> np.ndarray:
        return np.bincount(rows[is_counted], minlength=len(labels)) > 0

    same = np.flatnonzero(hinted.code == own.code)
    same = same[best_of_each(rows[same], advice.measures[hints[same], _SCORE] + is_first[same], 1)]
    measures, terms = np.zeros((len(labels), len(MEASURES))), np.zeros(len(labels), dtype=advice.terms.dtype)
    measures[rows[same]], terms[rows[same]] = advice.measures[hints[same]], advice.terms[hints[same]]
    firsts = advice.labels[advice.measures[:, _RUNNER_UP] == 0]
    features = {f"hint_{name}": column for name, column in zip(MEASURES, measures.T, strict=True)} | {
        "is_hinted": anywhere(hinted.code == own.code),
        "is_hinted_in_passage": np.isin(labels, firsts),
        "subcategory_is_hinted": anywhere(is_first & (hinted.subcategory == own.subcategory)),
        "category_is_hinted": anywhere(is_first & (hinted.category == own.category)),
        "other_is_hinted": anywhere(is_rival & (hinted.category != own.category)),
        "nothing_is_hinted": ~anywhere(is_rival),
    }
    return Backing(features, terms)
