"""The end of the rank stage: from the ranker's logits for each candidate to each code's score and evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.models.evidence.arrays import best_of_each
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.encoding import EncodedPassage
from hf_icd.runtime.models.evidence.settings import MatcherSettings

_LAST_RESORT = 100  # Taken from a withheld candidate's merit, so that any other is better evidence.


class Judged(NamedTuple):
    """One row a candidate.

    Attributes:
        merits: how good its span is as evidence.
        objections: the flags for which its belief was withheld, or 0.
        withheld: the belief that it would have had without them, or 0.
    """

    labels: np.ndarray
    spans: np.ndarray
    beliefs: np.ndarray
    merits: np.ndarray
    objections: np.ndarray
    withheld: np.ndarray


def judge(
    passage: EncodedPassage, beliefs: np.ndarray, merits: np.ndarray, config: EvidenceConfig, settings: MatcherSettings
) -> Judged:
    """Hold below the threshold what the config says must not be returned."""
    objections = passage.objections * config.excludes_negated()
    is_withheld, threshold = objections > 0, config.threshold
    withheld, merits = beliefs * is_withheld, merits - _LAST_RESORT * is_withheld
    beliefs = np.where(is_withheld, beliefs * min(settings.withheld_share, threshold / 2), beliefs)
    if config.longest_match:
        beliefs = np.where(_is_inside(passage, beliefs >= threshold), beliefs * threshold, beliefs)
    return Judged(passage.labels, passage.spans, beliefs, merits, objections, withheld)


def note_scores(
    passages: Sequence[Judged], names: Sequence[str], threshold: float, settings: MatcherSettings
) -> NoteScores:
    """Give each code the belief of its best candidate in any passage."""
    labels, spans, beliefs, merits, objections, withheld = map(np.concatenate, zip(*passages, strict=True))
    best, most_withheld = best_of_each(labels, beliefs, 1), best_of_each(labels, withheld, 1)
    scores = beliefs[best]
    is_held_down = (withheld[most_withheld] > scores) & (scores < threshold)

    def locate(indices: Sequence[int]) -> list[list[Span]]:
        rows = (np.flatnonzero(labels == labels[best[index]]) for index in indices)
        return [_evidence(spans[own], beliefs[own], merits[own], settings) for own in rows]

    named = tuple(names[label] for label in labels[best].tolist())
    return NoteScores(named, scores, locate, objections=objections[most_withheld] * is_held_down)


def _is_inside(passage: EncodedPassage, is_believed: np.ndarray) -> np.ndarray:
    """Find the believed candidates that lie within a longer, literal one of another code."""
    inner, outer = np.flatnonzero(is_believed), np.flatnonzero(is_believed & passage.is_literal)
    starts, ends = passage.spans.T
    is_inside = np.zeros(len(starts), dtype=bool)
    for row in outer:
        is_within = (starts[row] <= starts[inner]) & (ends[inner] <= ends[row])
        is_shorter = ends[inner] - starts[inner] < ends[row] - starts[row]
        is_inside[inner] |= is_within & is_shorter & (passage.labels[inner] != passage.labels[row])
    return is_inside


def _evidence(spans: np.ndarray, beliefs: np.ndarray, merits: np.ndarray, settings: MatcherSettings) -> list[Span]:
    """Give a code's best span, then other places that name it nearly as surely."""
    chosen: list[Span] = []
    for row in np.argsort(-merits, kind="stable"):
        start, end = spans[row].tolist()
        is_apart = all(end <= span["start"] or span["end"] <= start for span in chosen)
        if not chosen or (is_apart and beliefs[row] >= settings.other_span_share * beliefs.max()):
            chosen.append({"start": start, "end": end})
        if len(chosen) == settings.most_spans:
            break
    return chosen
