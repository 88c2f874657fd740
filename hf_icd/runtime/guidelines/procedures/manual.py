"""The part of a book that is about procedures, with the look-ups that are worked out from it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from hf_icd.runtime.guidelines.procedures.patterns import Pattern
from hf_icd.runtime.guidelines.terms import TermIndex
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.pcs_tables import PART, Table, composed_title, values_of
from hf_icd.runtime.terminology.systems import ICD10PCS

LEFT, RIGHT, BOTH = "left", "right", "bilateral"
_SIDE = re.compile(rf"\b({LEFT}|{RIGHT}|{BOTH})\b")
_SINGULARS = {"ovaries": "ovary", "testes": "testis", "arteries": "artery", "bodies": "body"}


class Value(NamedTuple):
    """A value's title, as what it is on either side, and its side or ""."""

    key: str
    side: str


class BodyPart(NamedTuple):
    """A body part in one table. `rank` is 0 for a pattern's usual one, and `sides` gives each side's character."""

    rank: int
    table: str
    sides: dict[str, str]


class Manual:
    """What is stored has `tables` by fiscal year, and these.

    Attributes:
        names: the names of operations. A target is their patterns.
        values: the names of values. A target is a value's key.
        same: stem → the stem that stands for it in both.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._editions: dict[int, dict[str, Table]] = {int(year): own for year, own in stored["tables"].items()}
        self.names, self.values = TermIndex(stored["names"]), TermIndex(stored["values"])
        self.same: dict[str, str] = stored["same"]
        self.parts = cache(self._parts)

    @property
    def years(self) -> list[int]:
        return sorted(self._editions)

    def tables(self, year: int) -> dict[str, Table]:
        """A year without tables of its own takes the last before it, or else the first."""
        return self._editions[max((own for own in self._editions if own <= year), default=min(self._editions))]

    def catalog_of(self, label: str, year: int) -> Catalog | None:
        """Give a catalogue of this one code, if it is valid."""
        tables = self.tables(year)
        values = values_of(tables, label)
        return values and Catalog({ICD10PCS: {label: composed_title(tables[label[:3]], values)}})

    def _parts(self, pattern: Pattern, year: int) -> dict[str, list[BodyPart]]:
        """Give key → the body parts that a pattern allows, the most usual first."""
        found: dict[str, list[BodyPart]] = {}
        for name, table in self.tables(year).items():
            if (rank := pattern.rank_of(name)) is None:
                continue
            families: dict[str, dict[str, str]] = {}
            for character, title in (entry for row in table["rows"] for entry in row[PART].items()):
                families.setdefault(value_of(title).key, {})[value_of(title).side] = character
            for key, sides in families.items():
                places = [pattern.part.index(own) for own in sides.values() if own in pattern.part]
                if places or not pattern.part:
                    found.setdefault(key, []).append(BodyPart(rank + min(places, default=0), name, sides))
        return {key: sorted(parts, key=lambda part: part[:2]) for key, parts in found.items()}


@cache
def value_of(title: str) -> Value:
    """The key is the same for "Ovary, Left" and "Ovaries, Bilateral"."""
    lower = title.lower()
    sides = _SIDE.findall(lower)
    words = re.findall(r"[a-z0-9]+", _SIDE.sub("", lower) if len(sides) == 1 else lower)
    singular = (_SINGULARS.get(word) or word.removesuffix("s") or word for word in words)
    return Value("_".join(singular), sides[0] if len(sides) == 1 else "")
