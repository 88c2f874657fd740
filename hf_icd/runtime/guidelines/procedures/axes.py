"""The last three characters: the approach, the device and the qualifier, which must share a row with the body part."""

from collections.abc import Set
from typing import NamedTuple

from hf_icd.runtime.guidelines.procedures.manual import value_of
from hf_icd.runtime.guidelines.procedures.naming import Named, Naming
from hf_icd.runtime.guidelines.procedures.patterns import Pattern
from hf_icd.runtime.guidelines.procedures.sites import Site, apart
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.pcs_tables import APPROACH, DEVICE, PART, QUALIFIER, Row, Table, is_blank

OPEN, PERCUTANEOUS, KEYHOLE = "0", "3", "4"  # Approaches.
NEAR, ELSEWHERE = "near", "elsewhere"
# A value's worth: for being the usual one, for being named in the note, or in the operation's own sentence.
_USUAL, _ELSEWHERE, _NEAR, _BLANK, _SIDE = 0.7, 0.8, 1.5, 0.1, 0.3
_FARTHEST, _CROSSING_COST = 1.0, 0.09
_BY_NEEDLE = "9H"  # Drainage and Insertion.
_OWN_NAMES = (TermSource.CLINICAL, TermSource.SHORTENED)  # Their patterns allow for all that their words say.
_BIOPSY = "diagnostic"  # A biopsy elsewhere in the note is another procedure.


class AxisValue(NamedTuple):
    """One axis's value. `how` is `NEAR`, `ELSEWHERE` or "", and `is_open` tells if the note should have chosen."""

    worth: float
    character: str
    how: str
    words: tuple[int, ...]
    is_open: bool


class Axes:
    """What a note says of the axes of one operation, at one site."""

    def __init__(self, naming: Naming, pattern: Pattern, name: Named, site: Site, rivals: Set[int]) -> None:
        self._naming, self._pattern, self._name, self._table = naming, pattern, name, site.part.table
        self._near: dict[str, tuple[float, Named]] = {}
        taken = rivals | (set(site.near) - set(name.used))
        for named in naming.values(name.statement):
            cost = apart(named.used, name, rivals, _CROSSING_COST)
            worth = _NEAR + named.strength / 2 - cost
            if cost <= _FARTHEST and not set(named.used) <= taken and worth > self._near.get(named.key, (0,))[0]:
                self._near[named.key] = worth, named

    def best(self, table: Table, part: str) -> list[AxisValue]:
        """Give the best three values of one row, or none if the pattern allows no row."""
        rows = [row for row in table["rows"] if part in row[PART]]
        axes = [self._choices(axis, table["axes"][axis] == "Approach", rows) for axis in (APPROACH, DEVICE, QUALIFIER)]
        fitting = (
            [
                [choices[value] for value in values.items() if value in choices]
                for values, choices in zip(row[1:], axes, strict=True)
            ]
            for row in rows
        )
        by_row = ([max(own, key=_worth) for own in row] for row in fitting if all(row))
        return max(by_row, key=lambda row: sum(map(_worth, row)), default=[])

    def _choices(self, axis: int, is_approach: bool, rows: list[Row]) -> dict[tuple[str, str], AxisValue]:
        """Give (character, title) → its worth, for each value that the pattern allows."""
        allowed, table = self._pattern.rest[axis - APPROACH], self._table
        usual = allowed[:1] or (PERCUTANEOUS if table[2] in _BY_NEEDLE or table[0] != "0" else OPEN) * is_approach
        is_free = len(allowed) < 2 and not (allowed and self._pattern.is_exact)
        values = {value: None for row in rows for value in row[axis].items() if is_free or value[0] in allowed}
        usual_key = next((value_of(title).key for character, title in values if character == usual), "")
        is_inherent = is_approach and allowed[:1] not in ("", OPEN, KEYHOLE)  # As that of a colonoscopy is.
        has_choice = len({character for character, _ in values}) > 1 and not is_inherent
        choices = {}
        for character, title in values:
            key, side = value_of(title)
            worth, how, words = _USUAL * (character == usual) + _BLANK * is_blank(title), "", tuple[int, ...]()
            near, named = self._near.get(key, (0.0, None))
            if character != usual and (usual_key.startswith(f"{key}_") or (allowed and self._is_in_name(named))):
                pass  # "Stent" doesn't overrule the drug-eluting one that is usual.
            elif named:
                worth, how, words = (
                    worth / 4 + near + _SIDE * (side in self._naming.sides_beside(named)),
                    NEAR,
                    named.used,
                )
            elif is_approach:
                if usual in (OPEN, KEYHOLE) and character == self._naming.access:
                    worth, how = worth + _ELSEWHERE, ELSEWHERE
            elif key != _BIOPSY and (places := self._naming.anywhere.get(key)):
                worth, how = worth + _ELSEWHERE + max(own.strength for own in places[:8]) / 20, ELSEWHERE
            choices[character, title] = AxisValue(
                worth, character, how, words, has_choice and not (how or is_blank(title))
            )
        return choices

    def _is_in_name(self, named: Named | None) -> bool:
        return named is not None and self._name.term.source in _OWN_NAMES and set(named.used) <= set(self._name.used)


def _worth(choice: AxisValue) -> float:
    return choice.worth
