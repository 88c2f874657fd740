"""From a note's scores to the codes that are returned, in order."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.heuristics import Heuristic
from hf_icd.runtime.core.interface import NoteScores
from hf_icd.runtime.terminology.taxonomy import cached_taxonomy


def check_selection(top_k: object, threshold: object) -> None:
    if top_k is not None and (isinstance(top_k, bool) or not isinstance(top_k, Integral) or int(top_k) < 1):
        raise IcdError(f"top_k must be a whole number of 1 or more, not {top_k!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise IcdError(f"threshold must be a number from 0 to 1, not {threshold!r}.")


def rank_scores(note: NoteScores, systems: Sequence[str], heuristic: Heuristic | None) -> np.ndarray:
    """Give the value that orders each label: its score, or the heuristic's."""
    if heuristic is None or not note.labels:
        return note.scores
    scores = note.scores
    if heuristic.include_ancestors:
        if note.ancestor_scores is None:
            raise IcdError("include_ancestors needs a model with ancestor outputs: train one with --hierarchical.")
        scores = np.concatenate([scores, note.ancestor_scores])
    return heuristic.apply(scores, cached_taxonomy(tuple(note.labels), tuple(systems)))[: len(note.labels)]


def select(scores: np.ndarray, ranks: np.ndarray, threshold: float, top_k: int | None) -> list[int]:
    """Give the indices of the labels that reach the threshold, by rank, and at most `top_k` of them."""
    kept = np.flatnonzero(scores.astype(np.float64) >= threshold)
    return kept[np.argsort(-ranks[kept], kind="stable")][:top_k].tolist()
