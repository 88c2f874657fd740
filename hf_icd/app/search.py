"""Searching a catalogue by code, by name and by words."""

import heapq
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from hf_icd.app.book_search import BookSearch
from hf_icd.builtin.word_lists import abbreviations, listed_names
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10PCS, SYSTEMS, has_free_labels

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
_ASIDES = re.compile(r"\(.*?\)|unspecified(?: organism)?|without complications?|no especificad[oa]s?", re.IGNORECASE)
_TELLING = ("with", "without", "con", "sin")  # Stop words that tell codes apart.
_MAX_RANKED = 3000  # A first letter matches most of the catalogue.


class SearchRow(NamedTuple):
    label: str
    system: str
    key: str
    description: str
    words: str  # With a space before and after each, so that `in` finds whole words and their starts.


class Search:
    """`descriptions` is system → label → description, for all that can be found."""

    def __init__(
        self,
        catalog: Catalog,
        descriptions: Mapping[str, Mapping[str, str]],
        language: str | None,
        knowledge: BookSearch | None,
    ) -> None:
        self.catalog, self.descriptions, self.language, self.knowledge = catalog, descriptions, language, knowledge
        self._abbreviations = {short.lower(): words_of(phrase) for short, phrase in abbreviations(language).items()}

    def best(self, query: str, limit: int, only_billable: bool) -> list[SearchRow]:
        """Billable codes come first, but for a code that is typed in full."""
        first: dict[SearchRow, None] = {}
        headings: dict[SearchRow, None] = {}
        for row in self._matches(query.strip()):
            billable = self.catalog.billable(row.label, row.system)
            if billable or not only_billable:
                (headings if billable is False and row.key != _key(query.strip()) else first)[row] = None
            if len(first) == limit:
                break
        return [*first, *headings][:limit]

    def _matches(self, query: str) -> Iterator[SearchRow]:
        first, _, rest = query.partition(" ")
        if (key := _key(first)) and (has_free_labels(list(self.descriptions)) or any(map(str.isdigit, key))):
            rows = [row for row in self._rows.values() if row.key.startswith(key)]
            rows = [row for row in rows if "." not in first or SYSTEMS[row.system].has_dots]
            yield from _with_words(rows, words_of(rest))
        if words_of(query):
            yield from self._by_words(query)

    def _by_words(self, query: str) -> Iterator[SearchRow]:
        """Go from the surest to the loosest: a name, whole words, shorthand, the starts of words, some of the words."""
        knowledge, typed = self.knowledge, words_of(query)
        findings = knowledge.findings(query) if knowledge else []
        findings = [found for found in findings if found.label in self._rows]
        spelled_out = [[part for word in typed for part in self._abbreviations.get(word, [word])]]
        spelled_out += map(words_of, knowledge.spelled_out(query) if knowledge else ())
        described = self._described(typed)

        yield from (self._rows[found.label] for found in findings if found.is_whole)
        for words in (typed, *spelled_out):
            yield from self._named.get(frozenset(words), ())
        yield from (row for row in described if not _unmatched(row, self._content(typed)))
        for words in spelled_out:
            yield from self._described(words) if words != typed else ()
        if knowledge:
            yield from map(self._rows.__getitem__, knowledge.operations(query, self.descriptions.get(ICD10PCS, ())))
        yield from described
        yield from (self._rows[found.label] for found in findings)

    def _content(self, words: list[str]) -> list[str]:
        """Leave out such words as "of" and "the", but not the last, which may be half typed."""
        stop = self.knowledge.stop_words if self.knowledge else ()
        return [word for word in words[:-1] if word not in stop or word in _TELLING] + words[-1:]

    def _described(self, typed: list[str]) -> list[SearchRow]:
        words = self._content(typed)
        rows = _with_words(list(self._rows.values()), words)
        shortest = heapq.nsmallest(_MAX_RANKED, rows, key=lambda row: len(row.words))
        reports = self.knowledge.book.frequencies if self.knowledge else {}
        return sorted(shortest, key=lambda row: _distance(row, words, reports.get(row.label, 0)))

    @cached_property
    def _named(self) -> dict[frozenset[str], list[SearchRow]]:
        named: dict[frozenset[str], list[SearchRow]] = {}
        for system in self.descriptions:
            for label, names in sorted(listed_names(self.catalog, system, self.language).items()):
                for name in names if label in self._rows else ():
                    named.setdefault(frozenset(words_of(name)), []).append(self._rows[label])
        return named

    @cached_property
    def _rows(self) -> dict[str, SearchRow]:
        return {
            label: SearchRow(label, system, _key(label), text, f" {' '.join(words_of(text or label))} ")
            for system, descriptions in self.descriptions.items()
            for label, text in sorted(descriptions.items())
        }


def words_of(text: str) -> list[str]:
    folded = text.casefold()
    return _WORD.findall(folded if folded.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", folded)))


def _key(code: str) -> str:
    return code.upper().replace(".", "").rstrip("-")


def _with_words(rows: list[SearchRow], words: list[str]) -> list[SearchRow]:
    for start in {f" {word}" for word in words}:
        rows = [row for row in rows if start in row.words]
    return rows


def _unmatched(row: SearchRow, words: list[str]) -> int:
    return sum(f" {word} " not in row.words for word in words)


def _distance(row: SearchRow, words: list[str], reports: int) -> tuple[int, float, str]:
    """Whole words come first, and then common codes whose descriptions say little besides."""
    detail = len(row.key) + len(_WORD.findall(_ASIDES.sub("", row.description)))
    return _unmatched(row, words), detail - math.log10(1 + reports), row.label
