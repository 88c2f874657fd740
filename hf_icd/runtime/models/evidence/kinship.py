"""How a lexicon's codes are related. A checkpoint stores this, so no later change to a code system reaches it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hf_icd.runtime.text.passage import hash_words


class Lineage(NamedTuple):
    """Hashes of some codes, and of the ever wider sets that each belongs to."""

    code: np.ndarray
    subcategory: np.ndarray
    category: np.ndarray
    branch: np.ndarray


@dataclass(kw_only=True)
class Kinship:
    """One row a label.

    Attributes:
        subcategory, category, branch: hashes of its `CodeSystem.relatives`.
        ending: the hash of its `CodeSystem.ending`.
        kin: [labels, 2] the range of the labels that start with its `CodeSystem.kin_prefix`.
    """

    subcategory: np.ndarray
    category: np.ndarray
    branch: np.ndarray
    ending: np.ndarray
    kin: np.ndarray

    @classmethod
    def of(cls, labels: list[str], kin_prefixes: Sequence[str], **names: Sequence[str]) -> "Kinship":
        """`labels` is sorted, and `names` gives the other fields before they are hashed."""
        ranges = {start: (bisect_left(labels, start), bisect_left(labels, start + "~")) for start in set(kin_prefixes)}
        kin = np.array([ranges[start] for start in kin_prefixes], dtype=np.int32)
        return cls(kin=kin, **{field: _hashed(rows) for field, rows in names.items()})


def _hashed(names: Sequence[str]) -> np.ndarray:
    distinct = list(set(names))
    hashes = dict(zip(distinct, hash_words(distinct).tolist(), strict=True))
    return np.fromiter(map(hashes.__getitem__, names), dtype=np.uint32, count=len(names))
