"""What a reviewer asks of the catalogue: search, a code's place in the tree, and the codes near it."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from hf_icd.app.book_search import BookSearch
from hf_icd.app.search import Search, words_of
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.references import CATEGORY
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of

_SIDES = ("left", "right", "bilateral", "izquierd", "derech")  # The starts of words.


@dataclass
class Ancestor:
    label: str
    description: str


@dataclass
class CodeEntry:
    """A code of the catalogue. `ancestors` go from its category down to its parent."""

    label: str
    system: str
    description: str
    billable: bool | None
    chapter: str | None
    ancestors: list[Ancestor]


class Codebook:
    """A model's catalogue, with any `labels` that the model knows beyond it."""

    def __init__(
        self,
        catalog: Catalog,
        systems: Sequence[str],
        labels: Iterable[str] = (),
        language: str | None = None,
        knowledge: BookSearch | None = None,
    ) -> None:
        self.catalog, self.systems = catalog, systems
        self._descriptions = {system: dict(catalog.descriptions.get(system, {})) for system in systems}
        for label in labels:
            self._descriptions[system_of(label, systems).name].setdefault(label, "")
        self._search = Search(catalog, self._descriptions, language, knowledge)

    @classmethod
    def of(cls, model: Any, catalog: Catalog | None = None, knowledge: BookSearch | None = None) -> "Codebook":
        config = model.config
        labels = getattr(config, "labels", ())
        return cls(catalog or model.catalog, config.code_systems, labels, config.language, knowledge)

    def __contains__(self, label: str) -> bool:
        return label in self._descriptions[system_of(label, self.systems).name]

    def entry(self, label: str, system: str) -> CodeEntry:
        chapter = SYSTEMS[system].chapter(label)
        ancestors = [Ancestor(code, self.catalog.describe(code, system)) for code in SYSTEMS[system].ancestors(label)]
        description, billable = self.catalog.describe(label, system), self.catalog.billable(label, system)
        return CodeEntry(label, system, description, billable, chapter.title if chapter else None, ancestors)

    def search(self, query: str, limit: int, only_billable: bool = False) -> list[CodeEntry]:
        """Find codes by their start, then by a usual name ("UTI"), then by their descriptions' words."""
        return [self.entry(row.label, row.system) for row in self._search.best(query, limit, only_billable)]

    def relatives(self, label: str, query: str, limit: int) -> list[CodeEntry]:
        """Give the billable codes of a code's category that fit a search: those below it, the other side, the rest."""
        system = system_of(label, self.systems).name
        known, typed = self._descriptions[system], words_of(query)
        sideless = _without_side(self.catalog.describe(label, system))

        def fits(other: str) -> bool:
            words = words_of(f"{other} {other.replace('.', '')} {known[other]}")
            return all(any(word.startswith(start) for word in words) for start in typed)

        def distance(other: str) -> tuple[Any, ...]:
            is_other_side = _without_side(known[other]) == sideless
            shared = sum(other.startswith(label[:length]) for length in range(len(label)))
            return not other.startswith(label), not is_other_side, -shared, other

        near = self.catalog.descendants(label[:CATEGORY], system)
        near = [other for other in near if other != label and self.catalog.billable(other, system) and fits(other)]
        return [self.entry(other, system) for other in heapq.nsmallest(limit, near, key=distance)]


def _without_side(description: str) -> list[str]:
    return [word for word in words_of(description) if not word.startswith(_SIDES)]
