"""Count, note by note, how often each key of a candidate was seen and how often it was right."""

from collections.abc import Sequence

import numpy as np

from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.count_keys import PLACE_KEYS, Aspects
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor
from hf_icd.runtime.models.evidence.spans import neighbours_of, spans_of
from hf_icd.runtime.models.evidence.targets import targets_of

MOST_KEYS = 4_000_000
_LEAST_WAITING = 500_000  # Keys.


class RunningTotal:
    """A sum of any number of counts, in bounded memory. Past `MOST_KEYS`, the keys that tell least are forgotten."""

    def __init__(self) -> None:
        self._total, self._waiting = Counts(), list[Counts]()

    def add(self, counts: Counts) -> None:
        self._waiting.append(counts)
        if sum(len(own.keys) for own in self._waiting) >= max(len(self._total.keys) // 2, _LEAST_WAITING):
            self.total()

    def total(self) -> Counts:
        total, self._waiting = Counts.total([self._total, *self._waiting]), []
        if len(total.keys) > MOST_KEYS:
            seen, right = total.tallies.T
            kept = np.sort(np.argsort(-(seen + 4 * right), kind="stable")[:MOST_KEYS])
            total = Counts(total.keys[kept], total.tallies[kept])
        self._total = total
        return total


def censored(counts: Counts, least: int) -> Counts:
    """Keep no count that fewer than `least` notes gave."""
    if least <= 1:
        return counts
    kept = counts.tallies[:, 0] >= least
    return Counts(counts.keys[kept], counts.tallies[kept] * (counts.tallies[kept] >= least))


def count_source(records: Sequence[Record], processor: EvidenceProcessor, with_hints: bool) -> Counts:
    """Count some notes as one: a single note, or all of a patient's."""
    keys, is_right = [np.zeros(0, dtype=np.uint64)], [np.zeros(0, dtype=bool)]
    for record in records:
        for matched in processor.match(record["text"], with_hints=with_hints):
            found, aspects, objections = matched.candidates, Aspects(matched), objections_to(matched)
            is_coded, is_evidence, _ = targets_of(matched, record, spans_of(matched), objections).T
            is_any_evidence = np.isin(matched.lanes(found.anchors), matched.lanes(found.positions)[is_evidence])
            is_counted = objections == 0  # That a denied finding is not coded says nothing about its term.
            for table, outcome in ((aspects.code_keys, is_coded), (PLACE_KEYS, is_any_evidence)):
                keys += [column[is_counted] for column in aspects.keys(table).values()]
                is_right += [outcome[is_counted]] * len(table)
            neighbour_keys, is_taken = _neighbours(matched, record, is_evidence)
            keys.append(neighbour_keys)
            is_right.append(is_taken)
    return Counts.of_note(np.concatenate(keys), np.concatenate(is_right))


def _neighbours(matched: MatchedPassage, record: Record, is_evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the keys of the words beside each right match, and whether its mention takes them in."""
    edges, words, keys = neighbours_of(matched)
    starts = matched.passage.starts[words]
    is_told, is_taken = np.zeros(len(matched), dtype=bool), np.zeros(words.shape, dtype=bool)
    for mention in record["evidence"]:
        is_code = matched.candidates.labels == matched.lexicon.label_ids.get(mention["code"], -1)
        is_told |= is_code
        for span in mention["spans"]:
            is_taken |= is_code[:, None] & (span["start"] <= starts) & (starts < span["end"])
    is_kept = (is_evidence & is_told)[:, None] & (words != edges)
    return keys[is_kept], is_taken[is_kept]
