"""From an operation's name and the words around it to a whole code, one axis after another."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hf_icd.runtime.guidelines.procedures.manual import BOTH, LEFT, RIGHT, Manual, Part, value_of
from hf_icd.runtime.guidelines.procedures.naming import Named, Naming, distance
from hf_icd.runtime.guidelines.procedures.patterns import Pattern
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.pcs_tables import APPROACH, DEVICE, PART, QUALIFIER, TABLE, Row, is_blank
from hf_icd.runtime.text.clinical.reader import CONJUNCTION

SIDE = "side"
OPEN, KEYHOLE = "0", "4"  # The approaches between which a note's description decides.
# A value's worth. One that is named in the operation's own sentence has its strength, less its distance.
_USUAL_PART, _PART_ELSEWHERE, _LEAST_NEAR, _RANK_COST = 0.3, 0.35, 0.1, 0.01
_USUAL, _ELSEWHERE, _NEAR, _BLANK = 0.7, 0.8, 1.5, 0.1
_FARTHEST_SIDE, _FARTHEST_VALUE, _CROSSING_COST = 0.62, 1.0, 0.35
_CLEAR_MAJORITY = 2
_OWN_NAMES = (TermSource.CLINICAL, TermSource.SHORTENED)  # Their patterns allow for all that their words say.
_HEART = "02"  # Its sides are no details.
_PERCUTANEOUS_OPERATIONS = "9H"  # Drainage and Insertion.


@dataclass(slots=True, eq=False)
class Composed:
    """One code at one place.

    Attributes:
        name: where the operation is named.
        used: the words of that sentence that decide the code.
        part: where the body part is named, if anywhere.
        open: the index of each character that took its usual value → what the table calls that axis.
        marks: how the others were decided, for the network.
    """

    label: str
    name: Named
    used: tuple[int, ...]
    merit: float
    part: Named | None = None
    open: dict[int, str] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)


class _Site(NamedTuple):
    worth: float
    part: Part
    named: Named | None


class Composer:
    def __init__(self, naming: Naming, manual: Manual, year: int) -> None:
        self._naming, self._manual, self._year = naming, manual, year
        self._tables, case = manual.tables(year), naming.case
        keyhole, opened = (len(case.signals(name)) for name in ("keyhole", "opened"))
        self._access = OPEN if case.signals("converted") or opened > keyhole else KEYHOLE if keyhole else ""

    def compose(self, pattern: Pattern, name: Named, rivals: Set[int]) -> list[Composed]:
        """Give the code for the best body part, then those for the parts that are listed with it.

        `rivals` are the sentence's words that name other operations.
        """
        found: list[Composed] = []
        for site in self._sites(pattern, name, rivals):
            near = site.named.used if site.named and site.named.statement is name.statement else ()
            used = tuple(sorted({*name.used, *near}))
            merit = name.strength + (len(used) - len(name.used)) + min(site.worth - len(near), 0) / 2
            base = Composed("", name, used, merit, site.named, marks={"is_listed_part"} if found else set())
            if site.named and not near:
                base.marks.add("part_elsewhere")
            elif not site.named and len(self._manual.parts(pattern, self._year)) > 1:
                base.open[TABLE] = self._tables[site.part.table]["axes"][PART].lower()
            for character, sided in self._sided(pattern, site, base):
                found += self._completed(pattern, site.part.table, character, sided, rivals)
        return found

    def _sites(self, pattern: Pattern, name: Named, rivals: Set[int]) -> list[_Site]:
        parts, statement = self._manual.parts(pattern, self._year), name.statement
        sites = [_Site(_USUAL_PART, own[0], None) for own in parts.values() if pattern.part]
        for named in self._naming.values(statement):
            if named.key in parts:
                is_own = set(named.used) <= set(name.used)
                worth = (
                    named.strength
                    - _apart(named.used, name, rivals)
                    - _CROSSING_COST * (not is_own) * _is_taken(named, rivals)
                )
                if is_own and pattern.part and len(parts) > 1:  # The "colon" of "colon polypectomy" says no more.
                    worth = min(worth, _USUAL_PART + _RANK_COST / 2)
                sites += [_Site(worth, parts[named.key][0], named)] * (worth >= _LEAST_NEAR)
        if len(parts) > 1 and all(site.worth < _PART_ELSEWHERE for site in sites):
            for key in sorted(parts.keys() & self._naming.anywhere.keys()):
                places = self._naming.anywhere[key][:8]
                weight = sum(max(own.strength, 0) for own in places)
                sites.append(_Site(_PART_ELSEWHERE + weight / 100, parts[key][0], places[0]))
        sites.sort(key=lambda site: _RANK_COST * min(site.part.rank, 3) + site.part.rank / 1e4 - site.worth)
        chosen = sites[:1]
        for site in sites[1:]:
            if _is_listed_with(site, chosen, name, rivals):
                chosen.append(site)
        return chosen

    def _sided(self, pattern: Pattern, site: _Site, base: Composed) -> Iterator[tuple[str, Composed]]:
        """Where no value says bilateral, each side has its own code (guideline B4.3)."""
        sides, name = site.part.sides, base.name
        usual = next((own for own in pattern.part if own in sides.values()), None)
        usual = usual or sides.get("") or sides.get(RIGHT) or next(iter(sides.values()))
        is_fixed = bool(pattern.part) and not self._naming.side_of.keys().isdisjoint(name.term.stems)
        if len(sides) == 1 or is_fixed:
            yield usual, base
            return
        is_optional = usual == sides.get("") or site.part.table.startswith(_HEART)
        said = (
            self._naming.sides_beside(site.named or name)
            if site.named in (None, *self._naming.values(name.statement))
            else []
        )
        if not said and not (is_optional and site.part.table.startswith(_HEART)):
            said = self._side_in_sentence(base)
        if not said and not is_optional and (side := self._side_elsewhere(site)):
            said, base = [side], replace(base, marks=base.marks | {"side_elsewhere"})
        wanted = BOTH if BOTH in said or {LEFT, RIGHT} <= set(said) else said[0] if said else ""
        if wanted and wanted in sides:
            yield sides[wanted], base
        elif wanted == BOTH and sides.keys() >= {LEFT, RIGHT}:
            yield from ((sides[side], replace(base, marks=base.marks | {"each_side"})) for side in (RIGHT, LEFT))
        else:
            yield usual, base if is_optional or wanted else replace(base, open={TABLE: SIDE} | base.open)

    def _side_in_sentence(self, base: Composed) -> list[str]:
        statement, side_of = base.name.statement, self._naming.side_of
        near = [
            (distance(statement, [at], base.used), side_of[word.stem])
            for at, word in enumerate(statement.words)
            if word.stem in side_of
        ]
        return [side for cost, side in sorted(near)[:1] if cost <= _FARTHEST_SIDE]

    def _side_elsewhere(self, site: _Site) -> str:
        """Take the side that the note gives this part, or else the one that it mostly speaks of."""
        title = next(
            row[PART][own]
            for row in self._tables[site.part.table]["rows"]
            for own in site.part.sides.values()
            if own in row[PART]
        )
        for tally in (self._naming.sides.get(value_of(title).key), self._naming.sides.get("")):
            if tally:
                (side, most), *others = tally.most_common(2)
                if (
                    not others
                    or most >= _CLEAR_MAJORITY * others[0][1]
                    or (most > others[0][1] and tally is self._naming.sides[""])
                ):
                    return side
        return ""

    def _completed(self, pattern: Pattern, table: str, part: str, base: Composed, rivals: Set[int]) -> list[Composed]:
        """Take the best three values that share a row with the body part."""
        rows = [row for row in self._tables[table]["rows"] if part in row[PART]]
        near = self._near(base, rivals)
        worths = [self._worths(pattern, base, table, axis, rows, near) for axis in (APPROACH, DEVICE, QUALIFIER)]
        best: tuple[float, tuple[tuple[str, str], ...]] | None = None
        for row in rows:
            chosen = [
                max((own for own in values.items() if own in worth), key=lambda own: worth[own][0], default=None)
                for values, worth in zip(row[APPROACH:], worths, strict=True)
            ]
            if values := tuple(filter(None, chosen)) if all(chosen) else None:
                total = sum(worth[own][0] for own, worth in zip(values, worths, strict=True))
                best = (total, values) if best is None or total > best[0] else best
        if best is None:
            return []
        done = replace(
            base, label=table + part + "".join(own for own, _ in best[1]), open={**base.open}, marks={*base.marks}
        )
        for axis, own, worth in zip((APPROACH, DEVICE, QUALIFIER), best[1], worths, strict=True):
            how, title = worth[own][1], self._tables[table]["axes"][axis].lower()
            others = {character for character, _ in worth} - {own[0]}
            is_inherent = axis == APPROACH and title == "approach" and pattern.rest[0][:1] not in ("", OPEN, KEYHOLE)
            if how:
                done.marks.add(f"{('approach', 'device', 'qualifier')[axis - 1]}_{how}")
            elif others and not is_blank(own[1]) and not is_inherent:
                done.open[TABLE + axis] = title
            if how == "near":
                done.used = tuple(sorted({*done.used, *near[value_of(own[1]).key][1].used}))
        return [done]

    def _near(self, base: Composed, rivals: Set[int]) -> dict[str, tuple[float, Named]]:
        """Give key → the worth and the place of each value that the operation's sentence names."""
        near: dict[str, tuple[float, Named]] = {}
        for named in self._naming.values(base.name.statement):
            cost = _apart(named.used, base.name, rivals, _CROSSING_COST / 4)
            is_part = (
                base.part is not None
                and base.part.statement is named.statement
                and set(named.used) <= set(base.part.used) - set(base.name.used)
            )
            if cost <= _FARTHEST_VALUE and not is_part and not _is_taken(named, rivals - set(base.name.used)):
                worth = _NEAR + named.strength / 2 - cost
                near[named.key] = max((worth, named), near.get(named.key, (0, named)), key=lambda own: own[0])
        return near

    def _worths(
        self, pattern: Pattern, base: Composed, table: str, axis: int, rows: Sequence[Row], near: dict[str, tuple[float, Named]]
    ) -> dict[tuple[str, str], tuple[float, str]]:
        """Give (character, title) → the worth of each value that an axis may take, and where the note names it."""
        allowed, naming = pattern.rest[axis - 1], self._naming
        is_approach = self._tables[table]["axes"][axis] == "Approach"
        usual = allowed[:1] or ("3" if table[2] in _PERCUTANEOUS_OPERATIONS or table[0] != "0" else OPEN) * is_approach
        usual_key = next((value_of(row[axis][usual]).key for row in rows if usual in row[axis]), "")
        named = set(base.name.used) if base.name.term.source in _OWN_NAMES else set()
        worths = {}
        for character, title in (own for row in rows for own in row[axis].items()):
            if len(allowed) > 1 and character not in allowed:
                continue
            key, side = value_of(title)
            worth, how = _USUAL * (character == usual) + _BLANK * is_blank(title), ""
            places = naming.anywhere.get(key, ())
            is_vaguer = key != usual_key and usual_key.startswith(key)  # "Stent", where drug-eluting ones are usual.
            is_in_name = key in near and bool(allowed) and character != usual and set(near[key][1].used) <= named
            if is_vaguer or is_in_name:
                pass
            elif key in near:
                worth, how = worth / 4 + near[key][0] + _BLANK * 3 * (side in naming.sides_beside(near[key][1])), "near"
            elif is_approach and usual in (OPEN, KEYHOLE) and character == self._access:
                worth, how = worth + _ELSEWHERE, "elsewhere"
            elif places and not is_approach and key != "diagnostic":
                worth, how = worth + _ELSEWHERE + max(own.strength for own in places[:8]) / 20, "elsewhere"
            worths[character, title] = worth, how
        return worths


def _apart(words: Sequence[int], name: Named, rivals: Set[int], crossing: float = _CROSSING_COST) -> float:
    """Words are further from a name if another operation's stands between."""
    between = range(min(words[-1], name.used[-1]) + 1, max(words[0], name.used[0]))
    return distance(name.statement, words, name.used) + crossing * any(at in rivals for at in between)


def _is_taken(named: Named, rivals: Set[int]) -> bool:
    return set(named.used) <= rivals


def _is_listed_with(site: _Site, chosen: Sequence[_Site], name: Named, rivals: Set[int]) -> bool:
    """Tell "biopsy of the stomach and duodenum", where one name has two parts."""
    places = [own.named for own in (*chosen, site) if own.named and own.named.statement is name.statement]
    if len(places) <= len(chosen) or site.part.table[:2] != chosen[0].part.table[:2]:
        return False
    *others, own = places
    if any(other.key == own.key or not set(own.used).isdisjoint(other.used) for other in others) or set(own.used) & {
        *name.used,
        *rivals,
    }:
        return False
    words = name.statement.words
    for other in others:
        first, last = sorted((own.used, other.used))
        between = range(first[-1] + 1, last[0] + 1)
        if (
            0 < len(between) <= 2
            and any(words[at].joint >= CONJUNCTION for at in between)
            and not {*name.used, *rivals} & {*between}
        ):
            return True
    return False
