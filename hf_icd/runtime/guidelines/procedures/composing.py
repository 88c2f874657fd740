"""From an operation's name and the words around it to whole codes."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from hf_icd.runtime.guidelines.procedures.axes import Axes
from hf_icd.runtime.guidelines.procedures.naming import Named, Naming
from hf_icd.runtime.guidelines.procedures.patterns import Pattern
from hf_icd.runtime.guidelines.procedures.sites import Site, is_listed_with, rank_sites, side_of
from hf_icd.runtime.terminology.pcs_tables import PART, TABLE

_AXES = ("approach", "device", "qualifier")
_RUNNERS_UP = 3  # Body parts.


@dataclass(slots=True, eq=False)
class Composed:
    """One code at one place.

    Attributes:
        name: where the operation is named.
        used: the words of that sentence that decide the code.
        open: the index of each character that took its usual value → what the table calls that axis.
        marks: how the others were decided, for the network.
    """

    label: str
    name: Named
    site: Site
    used: tuple[int, ...]
    merit: float
    open: dict[int, str] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)


class Composer:
    """`passed_over`, if it is given, collects the readings that another one beat."""

    def __init__(self, naming: Naming, year: int, passed_over: list[Composed] | None = None) -> None:
        self.naming, self._year, self.passed_over = naming, year, passed_over
        self._tables = naming.manual.tables(year)

    def compose(self, pattern: Pattern, name: Named, rivals: Set[int]) -> list[Composed]:
        """Give the code for the best body part, then those for the parts that are listed with it.

        `rivals` are the sentence's words that name other operations.
        """
        parts = self.naming.manual.parts(pattern, self._year)
        chosen: list[Site] = []
        others: dict[str, Site] = {}
        for site in rank_sites(self.naming, parts, pattern, name, rivals):
            if not chosen or is_listed_with(site, chosen, name, rivals):
                chosen.append(site)
            elif site.named and site.key != chosen[0].key:
                others.setdefault(site.key, site)
        if self.passed_over is not None:
            for site in list(others.values())[:_RUNNERS_UP]:
                self.passed_over += self._at(site, pattern, name, rivals)
        found = [composed for site in chosen for composed in self._at(site, pattern, name, rivals)]
        for composed in found:
            if composed.site is not chosen[0]:
                composed.marks.add("is_listed_part")
            if len(parts) > 1 and not composed.site.named:
                composed.open[TABLE] = self._tables[composed.label[:TABLE]]["axes"][PART].lower()
        return found

    def _at(self, site: Site, pattern: Pattern, name: Named, rivals: Set[int]) -> Iterator[Composed]:
        table, sided = self._tables[site.part.table], side_of(self.naming, site, pattern, name)
        axes, added = Axes(self.naming, pattern, name, site, rivals), set(site.near) - set(name.used)
        merit = name.strength + len(added) + min(site.worth - len(site.near), 0) / 2
        flags = {
            "part_elsewhere": site.named and not site.near,
            "side_elsewhere": sided.is_elsewhere,
            "each_side": len(sided.characters) > 1,
        }
        for part in sided.characters:
            if choices := axes.best(table, part):
                label = site.part.table + part + "".join(choice.character for choice in choices)
                used = tuple(sorted(added.union(name.used, *(choice.words for choice in choices))))
                composed = Composed(label, name, site, used, merit, {TABLE: "side"} if sided.is_open else {})
                composed.marks = {mark for mark, holds in flags.items() if holds}
                for axis, choice in enumerate(choices, 1):
                    composed.marks |= {f"{_AXES[axis - 1]}_{choice.how}"} if choice.how else set()
                    composed.open |= {TABLE + axis: table["axes"][axis].lower()} if choice.is_open else {}
                yield composed
