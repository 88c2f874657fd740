"""Evidence for corpora that have none: the words of a note that probably name one of its codes.

Those are the words of the code's description, and the words that keep the code's company in the training notes.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex
from scipy import sparse

from hf_icd.runtime.core.interface import Mention, Record, Span

_WORD = regex.compile(r"\p{Han}|\p{L}\w*")
_ACCENT = regex.compile("[\u0300-\u036f]")
_STEM_LENGTH = 6
_COMMON_SHARE = 0.5  # Words in this share of the notes or more say nothing about a code.
_LEAST_DICE = 0.35
_DICE_SMOOTHING = 2


def with_weak_evidence(records: Sequence[Record], descriptions: Mapping[str, str]) -> list[Record]:
    """Give mentions to the gold codes that have none."""
    naming = _naming_stems(records, descriptions)
    result = []
    for record in records:
        places, located = _places(record["text"]), {mention["code"] for mention in record["evidence"]}
        guessed: list[Mention] = [
            {"code": code, "spans": [span]}
            for code in record["codes"]
            if code not in located
            for stem in sorted(naming[code] & places.keys())
            for span in places[stem]
        ]
        result.append(record.copy())
        result[-1]["evidence"] = record["evidence"] + guessed
    return result


def _naming_stems(records: Sequence[Record], descriptions: Mapping[str, str]) -> dict[str, set[str]]:
    stems, has_stem = _occurrences(_places(record["text"]) for record in records)  # [notes, stems]
    codes, has_code = _occurrences(record["codes"] for record in records)  # [notes, codes]
    frequencies = np.asarray(has_stem.sum(axis=0)).ravel()
    common = set(stems[frequencies >= max(_COMMON_SHARE * len(records), 2)])
    naming = {}
    for code, notes in zip(codes, has_code.T.tocsr(), strict=True):
        together = notes @ has_stem
        dice = 2 * together.data / (notes.nnz + frequencies[together.indices] + _DICE_SMOOTHING)
        companions = stems[together.indices[(together.data >= 2) & (dice >= _LEAST_DICE)]]
        naming[code] = {*_places(descriptions[code]), *companions} - common
    return naming


def _occurrences(notes: Iterable[Iterable[str]]) -> tuple[np.ndarray, sparse.csr_matrix]:
    """Give the distinct names, and a matrix [notes, names] with a 1 where a note has a name."""
    numbers: dict[str, int] = {}
    columns: list[int] = []
    bounds = [0]
    for names in notes:
        columns += {numbers.setdefault(name, len(numbers)) for name in names}
        bounds.append(len(columns))
    has_name = sparse.csr_matrix((np.ones(len(columns), int), columns, bounds), shape=(len(bounds) - 1, len(numbers)))
    return np.array(list(numbers), dtype=object), has_name


def _places(text: str) -> dict[str, list[Span]]:
    places: dict[str, list[Span]] = defaultdict(list)
    for match in _WORD.finditer(text):
        word = _ACCENT.sub("", unicodedata.normalize("NFD", match[0].lower()))
        places[word.removesuffix("s")[:_STEM_LENGTH]].append({"start": match.start(), "end": match.end()})
    return places
