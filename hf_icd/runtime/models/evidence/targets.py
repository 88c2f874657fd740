"""What a coded note says about each of its candidates."""

import numpy as np

from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.arrays import best_of_each
from hf_icd.runtime.models.evidence.candidates import MatchedPassage

_SLACK = 10  # CodiEsp's rule: a span is right if it holds a mention and at most this many characters more a side.
_BORROWING_COST = 0.3


def targets_of(matched: MatchedPassage, record: Record, spans: np.ndarray, objections: np.ndarray) -> np.ndarray:
    """Give [candidates, 3] flags: the note has the code; this is where it says so; and the span is right.

    For a code that comes without mentions, its best match by rule of thumb stands in for them.
    """
    found, label_ids = matched.candidates, matched.lexicon.label_ids
    is_coded = np.isin(found.labels, [label_ids.get(code, -1) for code in record["codes"]])
    is_evidence, is_span = np.zeros((2, len(found)), dtype=bool)
    starts, ends = spans.T
    anchors = matched.passage.starts[found.anchors]
    lacks_mention = is_coded.copy()
    for mention in record["evidence"]:
        is_code = found.labels == label_ids.get(mention["code"], -1)
        if mention["spans"] and is_code.any():
            first, last = min(s["start"] for s in mention["spans"]), max(s["end"] for s in mention["spans"])
            lacks_mention &= ~is_code
            is_evidence |= is_code & (first <= anchors) & (anchors < last)
            is_span |= (
                is_code & (first - _SLACK <= starts) & (starts <= first) & (last <= ends) & (ends <= last + _SLACK)
            )
    rows = np.flatnonzero(lacks_mention)
    merit = found.quality - (objections > 0) - _BORROWING_COST * matched.is_borrowed
    best = rows[best_of_each(found.labels[rows], merit[rows], 1)]
    is_evidence[best] = is_span[best] = True
    return np.stack([is_coded, is_evidence & is_coded, is_span & is_coded], axis=1)
