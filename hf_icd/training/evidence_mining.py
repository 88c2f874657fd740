"""Mine terms from notes that have codes but no mentions: the phrases that predict a code."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hf_icd.builtin.terms import Term
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.arrays import best_of_each
from hf_icd.runtime.text.analyser import Analyser

_LEAST_NOTES = 2
_LEAST_DICE = 0.3
_TERMS_PER_CODE = 3
_CODES_AT_ONCE = 256


class PhraseMiner:
    """Finds runs of one or two words whose notes are much the same as a code's."""

    def __init__(self, records: Sequence[Record], analyser: Analyser) -> None:
        codes = [set(record["codes"]) - {mention["code"] for mention in record["evidence"]} for record in records]
        phrases = [
            _phrases(record["text"], analyser) if left else set() for record, left in zip(records, codes, strict=True)
        ]
        self.labels, self.has_code = _incidence(codes)
        self.phrases, self.has_phrase = _incidence(phrases)

    def mine(self, notes: np.ndarray) -> Counter[Term]:
        """Give the terms that these notes support, each with its number of notes."""
        has_code, has_phrase = self.has_code[notes].T.tocsr(), self.has_phrase[notes]
        code_notes, phrase_notes = has_code.getnnz(axis=1), has_phrase.getnnz(axis=0)
        terms: Counter[Term] = Counter()
        for start in range(0, len(self.labels), _CODES_AT_ONCE):
            both = (has_code[start : start + _CODES_AT_ONCE] @ has_phrase).tocoo()
            dice = 2 * (both.data - 0.5) / (code_notes[start + both.row] + phrase_notes[both.col] + 1)
            kept = np.flatnonzero((both.data >= _LEAST_NOTES) & (dice >= _LEAST_DICE))
            for index in kept[best_of_each(both.row[kept], dice[kept], _TERMS_PER_CODE)]:
                terms[self.labels[start + both.row[index]], self.phrases[both.col[index]]] = int(both.data[index])
        return terms


def _phrases(text: str, analyser: Analyser) -> set[tuple[str, ...]]:
    phrases: set[tuple[str, ...]] = set()
    for passage in analyser.analyse(text):
        stems, clauses = passage.stems, passage.clause.tolist()
        usable = {index for index in np.flatnonzero(~passage.denied).tolist() if stems[index][0].isalpha()}
        phrases |= {(stems[index],) for index in usable}
        pairs = (index for index in usable if index + 1 in usable and clauses[index] == clauses[index + 1])
        phrases |= {(stems[index], stems[index + 1]) for index in pairs if stems[index] != stems[index + 1]}
    return phrases


def _incidence(sets: Sequence[set]) -> tuple[list, sparse.csr_matrix]:
    """Give the items that enough notes have, and a [notes, items] matrix of ones."""
    totals = Counter(item for items in sets for item in items)
    kept = sorted(item for item, total in totals.items() if total >= _LEAST_NOTES)
    columns = {item: column for column, item in enumerate(kept)}
    rows = [sorted(columns[item] for item in items if item in columns) for items in sets]
    indices = np.array([column for row in rows for column in row], dtype=np.int32)
    bounds = np.cumsum([0, *map(len, rows)])
    return kept, sparse.csr_matrix((np.ones(len(indices), np.float32), indices, bounds), shape=(len(sets), len(kept)))
