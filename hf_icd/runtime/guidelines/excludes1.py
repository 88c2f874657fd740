"""Excludes1 (section I.A.12.a): two codes that a note of the tabular list forbids together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.references import any_names, lineage


@dataclass
class Conflict:
    """The Excludes1 note at `note_at`, which is `code` or above it, names `excluded`."""

    code: str
    excluded: str
    note_at: str


def find_conflicts(diagnoses: Sequence[str], catalog: Catalog) -> list[Conflict]:
    """List the pairs that an Excludes1 note forbids. A note holds for every code below its own."""
    pairs = combinations(diagnoses, 2)
    found = (_conflict(one, other, catalog) or _conflict(other, one, catalog) for one, other in pairs)
    return [conflict for conflict in found if conflict]


def _conflict(code: str, other: str, catalog: Catalog) -> Conflict | None:
    for holder in lineage(code):
        # A range may span the code that holds the note, which doesn't exclude its own children.
        if not other.startswith(holder) and any_names(catalog.excludes.get(holder, ()), other):
            return Conflict(code, other, holder)
    return None
