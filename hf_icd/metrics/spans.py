"""CodiEsp's X metric: a code counts only with the right evidence."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from hf_icd.metrics.classification import from_counts
from hf_icd.runtime.core.interface import Mention

TOLERANCE = 10  # extra characters allowed on each side


class CodedSpan(TypedDict):
    code: str
    start: int
    end: int


Spans = Sequence[Sequence[CodedSpan]]  # one sequence a note


def outer_span(mention: Mention) -> CodedSpan:
    """A discontinuous mention runs from its first start to its last end."""
    return {"code": mention["code"], "start": mention["spans"][0]["start"], "end": mention["spans"][-1]["end"]}


def span_counts(predictions: Spans, golds: Spans) -> np.ndarray:
    """Give [notes, 3]: each note's right, predicted and gold codes."""
    counts = []
    for predicted, gold in zip(predictions, golds, strict=True):
        right = {span["code"] for span in predicted if any(_contains(span, mention) for mention in gold)}
        counts.append((len(right), len({span["code"] for span in predicted}), len({span["code"] for span in gold})))
    return np.array(counts).reshape(-1, 3)


def span_scores(predictions: Spans, golds: Spans) -> dict[str, float]:
    """Micro precision, recall and F1 over (note, code) pairs."""
    return from_counts(*span_counts(predictions, golds).sum(axis=0).tolist())


def _contains(span: CodedSpan, mention: CodedSpan) -> bool:
    before, after = mention["start"] - span["start"], span["end"] - mention["end"]
    return span["code"] == mention["code"] and 0 <= before <= TOLERANCE and 0 <= after <= TOLERANCE
