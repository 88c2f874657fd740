"""What a reviewer asks of the catalogue: search, and a code's place in the tree."""

import heapq
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from hf_icd.builtin.word_lists import abbreviations, listed_names
from hf_icd.runtime.guidelines.excludes1 import Conflict, find_conflicts
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import SYSTEMS, has_free_labels, system_of

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
_ASIDES = re.compile(r"\(.*?\)|unspecified(?: organism)?|without complications?|no especificad[oa]s?", re.IGNORECASE)
_MAX_RANKED = 3000  # A first letter matches most of the catalogue.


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


class _Row(NamedTuple):
    label: str
    system: str
    key: str
    description: str
    words: str  # With a space before and after each, so that `in` finds whole words and their starts.


class Codebook:
    """A model's catalogue, with any `labels` that the model knows beyond it."""

    def __init__(
        self, catalog: Catalog, systems: Sequence[str], labels: Iterable[str] = (), language: str | None = None
    ) -> None:
        self.catalog, self.systems, self.language = catalog, systems, language
        self._abbreviations = {short.lower(): _words(phrase) for short, phrase in abbreviations(language).items()}
        self._descriptions = {system: dict(catalog.descriptions.get(system, {})) for system in systems}
        for label in labels:
            self._descriptions[system_of(label, systems).name].setdefault(label, "")

    @classmethod
    def of(cls, model: Any, catalog: Catalog | None = None) -> "Codebook":
        config = model.config
        return cls(catalog or model.catalog, config.code_systems, getattr(config, "labels", ()), config.language)

    def __contains__(self, label: str) -> bool:
        return label in self._descriptions[system_of(label, self.systems).name]

    def entry(self, label: str, system: str) -> CodeEntry:
        chapter = SYSTEMS[system].chapter(label)
        ancestors = [Ancestor(code, self.catalog.describe(code, system)) for code in SYSTEMS[system].ancestors(label)]
        description, billable = self.catalog.describe(label, system), self.catalog.billable(label, system)
        return CodeEntry(label, system, description, billable, chapter.title if chapter else None, ancestors)

    def search(self, query: str, limit: int, only_billable: bool = False) -> list[CodeEntry]:
        """Find codes by their start, then by a usual name ("UTI"), then by the starts of their descriptions' words."""
        found: dict[_Row, None] = {}
        for row in self._matches(query):
            if len(found) == limit:
                break
            if not only_billable or self.catalog.billable(row.label, row.system):
                found[row] = None
        return [self.entry(row.label, row.system) for row in found]

    def _matches(self, query: str) -> Iterator[_Row]:
        first, _, rest = query.strip().partition(" ")
        if (key := _key(first)) and (has_free_labels(self.systems) or any(map(str.isdigit, key))):
            rows = [row for row in self._rows if row.key.startswith(key)]
            rows = [row for row in rows if "." not in first or SYSTEMS[row.system].has_dots]
            yield from _with_words(rows, _words(rest))
        typed = _words(query)
        spelled_out = [part for word in typed for part in self._abbreviations.get(word, [word])]
        for words in filter(None, [typed] if typed == spelled_out else [spelled_out, typed]):
            yield from self._named.get(frozenset(words), ())
            shortest = heapq.nsmallest(_MAX_RANKED, _with_words(self._rows, words), key=lambda row: len(row.words))
            yield from sorted(shortest, key=lambda row: _distance(row, words))

    @cached_property
    def _named(self) -> dict[frozenset[str], list[_Row]]:
        names = {system: listed_names(self.catalog, system, self.language) for system in self.systems}
        named: dict[frozenset[str], list[_Row]] = {}
        for row in self._rows:
            for name in names[row.system].get(row.label, ()):
                named.setdefault(frozenset(_words(name)), []).append(row)
        return named

    @cached_property
    def _rows(self) -> list[_Row]:
        return [
            _Row(label, system, _key(label), text, f" {' '.join(_words(text or label))} ")
            for system, descriptions in self._descriptions.items()
            for label, text in sorted(descriptions.items())
        ]

    def conflicts(self, diagnoses: Sequence[str]) -> list[Conflict]:
        return find_conflicts(diagnoses, self.catalog)


def _key(code: str) -> str:
    return code.upper().replace(".", "").rstrip("-")


def _words(text: str) -> list[str]:
    folded = text.casefold()
    return _WORD.findall(folded if folded.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", folded)))


def _with_words(rows: list[_Row], words: list[str]) -> list[_Row]:
    for start in {f" {word}" for word in words}:
        rows = [row for row in rows if start in row.words]
    return rows


def _distance(row: _Row, words: list[str]) -> tuple[int, int, str]:
    """Whole words come first, and then general codes whose descriptions say little besides."""
    detail = len(row.key) + len(_WORD.findall(_ASIDES.sub("", row.description)))
    return sum(f" {word} " not in row.words for word in words), detail, row.label
