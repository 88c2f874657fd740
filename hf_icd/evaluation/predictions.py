"""A model's full answers for a set of notes, kept for measuring."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from hf_icd.metrics.ranking import MAP_DEPTH
from hf_icd.metrics.spans import CodedSpan
from hf_icd.runtime.core.heuristics import Heuristic
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.core.selection import rank_scores, select

_WINDOW = 256  # Notes whose hidden states are held at once.


@dataclass
class Prediction:
    """One note's labels with their scores, the values that rank them, and one span for each selected code."""

    labels: tuple[str, ...]
    scores: np.ndarray
    ranks: np.ndarray
    spans: list[CodedSpan] = field(default_factory=list)

    def ranking(self, depth: int | None = MAP_DEPTH) -> list[str]:
        return [self.labels[index] for index in select(self.scores, self.ranks, 0.0, depth)]

    def selected(self, threshold: float) -> list[str]:
        return [self.labels[index] for index in select(self.scores, self.ranks, threshold, None)]

    def hits(self, gold: Collection[str]) -> np.ndarray:
        return np.fromiter(map(set(gold).__contains__, self.labels), dtype=bool, count=len(self.labels))


def predict_notes(
    model: IcdPreTrainedModel,
    notes: Iterable[Any],
    heuristic: Heuristic | None = None,
    with_spans: bool = False,
    batch_size: int = 16,
) -> list[Prediction]:
    """Score encoded notes. Spans are those of the codes that reach the model's threshold."""
    predictions, remaining = [], iter(notes)
    while window := list(islice(remaining, _WINDOW)):
        for note in model.score_notes(window, batch_size, heuristic is not None and heuristic.include_ancestors):
            prediction = Prediction(note.labels, note.scores, rank_scores(note, model.config.code_systems, heuristic))
            if with_spans:
                indices = select(note.scores, prediction.ranks, model.config.threshold, None)
                prediction.spans = [
                    {"code": note.labels[index], "start": spans[0]["start"], "end": spans[0]["end"]}
                    for index, spans in zip(indices, note.locate(indices), strict=True)
                    if spans
                ]
            predictions.append(prediction)
    return predictions
