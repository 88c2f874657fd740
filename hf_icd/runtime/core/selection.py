"""The select stage: from a note's scores to the codes that are returned, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.heuristics import Heuristic
from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.terminology.taxonomy import cached_taxonomy


@dataclass(frozen=True)
class Selection:
    """What the caller asks for: the pipeline's arguments of these names."""

    top_k: int | None = None
    threshold: float | None = None
    heuristic: Heuristic | None = None

    def __post_init__(self) -> None:
        top_k, threshold = self.top_k, self.threshold
        if top_k is not None and (isinstance(top_k, bool) or not isinstance(top_k, Integral) or int(top_k) < 1):
            raise IcdError(f"top_k must be a whole number of 1 or more, not {top_k!r}.")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise IcdError(f"threshold must be a number from 0 to 1, not {threshold!r}.")

    @property
    def needs_ancestors(self) -> bool:
        return self.heuristic is not None and self.heuristic.include_ancestors

    def least_score(self, tuned: float) -> float:
        """The model's tuned threshold holds only when the caller sets no limit of their own."""
        if self.threshold is not None:
            return self.threshold
        return tuned if self.top_k is None else 0.0


@dataclass
class SelectedCodes:
    """All of a note's codes with the values that order them, and the indices of those that are returned."""

    note: NoteScores
    ranks: np.ndarray
    indices: list[int]

    def evidence(self) -> list[list[Span]]:
        return self.note.locate(self.indices)


def select_codes(note: NoteScores, selection: Selection, systems: Sequence[str], tuned: float) -> SelectedCodes:
    ranks = rank_scores(note, systems, selection.heuristic)
    return SelectedCodes(note, ranks, select(note.scores, ranks, selection.least_score(tuned), selection.top_k))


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
