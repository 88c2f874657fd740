"""A model's full answers for a set of notes, kept for measuring."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, repeat

import numpy as np

from hf_icd.metrics.ranking import MAP_DEPTH
from hf_icd.metrics.spans import CodedSpan
from hf_icd.runtime.core.heuristics import Heuristic
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.core.selection import SelectedCodes, Selection, select
from hf_icd.runtime.guidelines.stage import Approach
from hf_icd.runtime.stages import PreparedNote, approach_of, decide, prepare, rank

_WINDOW = 256  # Notes whose hidden states are held at once.


@dataclass
class Prediction:
    """One note's labels with their scores, the values that rank them, and one span for each selected code."""

    labels: tuple[str, ...]
    scores: np.ndarray
    ranks: np.ndarray
    spans: list[CodedSpan] = field(default_factory=list)

    @classmethod
    def of(cls, selected: SelectedCodes, with_spans: bool = False) -> "Prediction":
        note = selected.note
        return cls(note.labels, note.scores, selected.ranks, _best_spans(selected) if with_spans else [])

    def ranking(self, depth: int | None = MAP_DEPTH) -> list[str]:
        return [self.labels[index] for index in select(self.scores, self.ranks, 0.0, depth)]

    def selected(self, threshold: float) -> list[str]:
        return [self.labels[index] for index in select(self.scores, self.ranks, threshold, None)]

    def hits(self, gold: Collection[str]) -> np.ndarray:
        return np.fromiter(map(set(gold).__contains__, self.labels), dtype=bool, count=len(self.labels))


def predict_notes(
    model: IcdPreTrainedModel,
    notes: Iterable[PreparedNote],
    heuristic: Heuristic | None = None,
    with_spans: bool = False,
    batch_size: int = 16,
) -> list[Prediction]:
    """Code notes as the pipeline does by default, and keep every score. Spans are those of the codes it returns."""
    predictions, remaining, selection = [], iter(notes), Selection(heuristic=heuristic)
    while window := list(islice(remaining, _WINDOW)):
        for ranked in rank(model, window, batch_size, selection.needs_ancestors):
            predictions.append(Prediction.of(decide(model, ranked, selection), with_spans))
    return predictions


def prepare_records(
    model: IcdPreTrainedModel, records: Iterable[Record], approaches: Iterable[Approach] | None = None
) -> Iterator[PreparedNote]:
    """Without `approaches`, one for each record, all are coded as the model does by default."""
    paired = zip(records, approaches or repeat(approach_of(model)), strict=False)
    return (prepare(model, record["text"], f"Note {record['id']}", approach) for record, approach in paired)


def _best_spans(selected: SelectedCodes) -> list[CodedSpan]:
    return [
        {"code": selected.note.labels[index], "start": spans[0]["start"], "end": spans[0]["end"]}
        for index, spans in zip(selected.indices, selected.evidence(), strict=True)
        if spans
    ]
