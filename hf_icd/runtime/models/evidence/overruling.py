"""A user's own terms, laid over an evidence coder's scores."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.guidelines.own_terms import Occurrence
from hf_icd.runtime.text.analyser import Analyser

_SURE = 0.99
_MOST_SPANS = 3


def overrule(
    scores: NoteScores, text: str, found: Sequence[Occurrence], analyser: Analyser, threshold: float
) -> NoteScores:
    """Give each term's codes, unless the note denies it, and hold down the codes that were read from its words."""
    low, ends = threshold / 10, [own.end for own in found]
    spans: dict[str, list[tuple[bool, Span]]] = {}
    for own, is_denied in zip(found, _are_denied(text, found, analyser), strict=True):
        for label in own.labels:
            spans.setdefault(label, []).append((is_denied, Span(start=own.start, end=own.end)))

    def is_taken(span: Span) -> bool:
        following = bisect_right(ends, span["start"])
        return following < len(found) and found[following].start < span["end"]

    values, rivals = scores.scores.astype(np.float64), np.flatnonzero(scores.scores > low).tolist()
    for index, evidence in zip(rivals, scores.locate(rivals), strict=True):
        values[index] *= low if evidence and all(map(is_taken, evidence)) else 1
    given = dict(zip(scores.labels, values.tolist(), strict=True))
    stated = {label: max(_SURE, threshold) for label, own in spans.items() if not all(denied for denied, _ in own)}
    labels = [label for label in spans if label in stated or given.get(label, 0.0) <= low]
    others = [index for index, label in enumerate(scores.labels) if label not in labels]

    def evidence_of(label: str) -> list[Span]:
        return [span for is_denied, span in spans[label] if not (is_denied and label in stated)][:_MOST_SPANS]

    def locate(indices: Sequence[int]) -> list[list[Span]]:
        theirs = iter(scores.locate([others[index - len(labels)] for index in indices if index >= len(labels)]))
        return [evidence_of(labels[index]) if index < len(labels) else next(theirs) for index in indices]

    merged = np.concatenate([[stated.get(label, low) for label in labels], values[others]])
    return NoteScores((*labels, *(scores.labels[index] for index in others)), merged, locate)


def _are_denied(text: str, found: Sequence[Occurrence], analyser: Analyser) -> list[bool]:
    """Each term is read as one plain word, since it may be a stop word, or hold a cue."""
    parts, last = [], 0
    for own in found:
        parts += [text[last : own.start], "X" * (own.end - own.start)]
        last = own.end
    denied: set[int] = set()
    for passage in analyser.analyse("".join([*parts, text[last:]])):
        denied.update(
            passage.starts[passage.denied | passage.excluded | passage.negative | passage.of_relative].tolist()
        )
    return [own.start in denied for own in found]
