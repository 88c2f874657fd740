"""The fourth character: which body part an operation was done on, and on which side."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from hf_icd.runtime.guidelines.procedures.manual import BOTH, LEFT, RIGHT, BodyPart
from hf_icd.runtime.guidelines.procedures.naming import Named, Naming, distance
from hf_icd.runtime.guidelines.procedures.patterns import Pattern
from hf_icd.runtime.text.clinical.reader import CONJUNCTION

# A part's worth. One that is named in the operation's own sentence has its strength, less its distance.
_USUAL, _ELSEWHERE, _LEAST_NEAR, _RANK_COST, _CROSSING_COST = 0.3, 0.35, 0.1, 0.01, 0.35
_PLACES = 8  # So many of a part's places elsewhere count.
_FARTHEST_SIDE = 0.62
_CLEAR_MAJORITY = 2
_HEART = "02"  # Its sides are no details.


class Site(NamedTuple):
    """A body part that an operation may have. `named` is where the note names it, and `near` those words if they are
    in the operation's own sentence."""

    worth: float
    key: str
    part: BodyPart
    named: Named | None = None
    near: tuple[int, ...] = ()


class Sided(NamedTuple):
    """A site's characters: two where it is on both sides and no value says bilateral (guideline B4.3)."""

    characters: list[str]
    is_elsewhere: bool = False
    is_open: bool = False


def rank_sites(
    naming: Naming, parts: dict[str, list[BodyPart]], pattern: Pattern, name: Named, rivals: Set[int]
) -> list[Site]:
    """Give the likeliest first. `rivals` are the sentence's words that name other operations."""
    sites = [Site(_USUAL, key, own[0]) for key, own in parts.items() if pattern.part]
    for named in naming.values(name.statement):
        if named.key in parts:
            worth = named.strength - apart(named.used, name, rivals) - _CROSSING_COST * (set(named.used) <= rivals)
            if pattern.part and len(parts) > 1 and set(named.used) <= set(name.used):
                worth = min(worth, _USUAL + _RANK_COST / 2)  # The "colon" of "colon polypectomy" says no more.
            if worth >= _LEAST_NEAR:
                sites.append(Site(worth, named.key, parts[named.key][0], named, named.used))
    if len(parts) > 1 and all(site.worth < _ELSEWHERE for site in sites):
        for key in sorted(parts.keys() & naming.anywhere.keys()):
            places = naming.anywhere[key][:_PLACES]
            weight = sum(max(own.strength, 0) for own in places)
            sites.append(Site(_ELSEWHERE + weight / 100, key, parts[key][0], places[0]))
    return sorted(sites, key=lambda site: _RANK_COST * (min(site.part.rank, 3) + site.part.rank / 100) - site.worth)


def is_listed_with(site: Site, chosen: Sequence[Site], name: Named, rivals: Set[int]) -> bool:
    """Tell "biopsy of the stomach and duodenum", where one name has two parts."""
    taken, words = {*name.used, *rivals}, name.statement.words
    if not all(own.near for own in (site, *chosen)) or site.part.table[:2] != chosen[0].part.table[:2]:
        return False
    if taken.intersection(site.near) or any(own.key == site.key or {*own.near} & {*site.near} for own in chosen):
        return False
    for other in chosen:
        first, last = sorted((site.near, other.near))
        between = range(first[-1] + 1, last[0] + 1)
        if len(between) <= 2 and taken.isdisjoint(between) and any(words[at].joint >= CONJUNCTION for at in between):
            return True
    return False


def side_of(naming: Naming, site: Site, pattern: Pattern, name: Named) -> Sided:
    sides, is_heart = site.part.sides, site.part.table.startswith(_HEART)
    usual = next((own for own in pattern.part if own in sides.values()), None)
    usual = usual or sides.get("") or sides.get(RIGHT) or next(iter(sides.values()))
    if len(sides) == 1 or pattern.is_exact or (pattern.part and not naming.side_of.keys().isdisjoint(name.term.stems)):
        return Sided([usual])
    is_optional = is_heart or usual == sides.get("")
    said = naming.sides_beside(site.named if site.named and site.near else name)
    said = said or ([] if is_heart else _in_sentence(naming, name, site))
    elsewhere = [] if said or is_optional else _elsewhere(naming, site)
    wanted = BOTH if BOTH in said or {LEFT, RIGHT} <= set(said) else next(iter(said + elsewhere), None)
    if wanted in sides:
        return Sided([sides[wanted]], bool(elsewhere))
    if wanted == BOTH and sides.keys() >= {LEFT, RIGHT}:
        return Sided([sides[RIGHT], sides[LEFT]], bool(elsewhere))
    return Sided([usual], is_open=not (is_optional or wanted))


def apart(words: Sequence[int], name: Named, rivals: Set[int], crossing: float = _CROSSING_COST) -> float:
    """Words are further from a name if another operation's stands between."""
    between = range(min(words[-1], name.used[-1]) + 1, max(words[0], name.used[0]))
    return distance(name.statement, words, name.used) + crossing * any(at in rivals for at in between)


def _in_sentence(naming: Naming, name: Named, site: Site) -> list[str]:
    used, words = (*name.used, *site.near), name.statement.words
    sides = ((at, naming.side_of[word.stem]) for at, word in enumerate(words) if word.stem in naming.side_of)
    nearest = sorted((distance(name.statement, [at], used), side) for at, side in sides)[:1]
    return [side for cost, side in nearest if cost <= _FARTHEST_SIDE]


def _elsewhere(naming: Naming, site: Site) -> list[str]:
    """Take the side that the note clearly gives this part, or else the one that it speaks of most."""
    for key, majority in ((site.key, _CLEAR_MAJORITY), ("", 1.01)):
        if tally := naming.sides.get(key):
            (side, most), *others = tally.most_common(2)
            if not others or most >= majority * others[0][1]:
                return [side]
    return []
