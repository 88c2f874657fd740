"""Reading a search as the built-in coders read a note: through a book's index, shorthand, operations and glossary."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.procedures.coding import code_procedures
from hf_icd.runtime.guidelines.procedures.patterns import Pattern, alternatives, parse
from hf_icd.runtime.terminology.pcs_tables import TABLE
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS

_MOST_READINGS = 4
_WHOLE = 0.99  # The share of a search's words that a code explains.


class Hit(NamedTuple):
    """A code that a search names. `is_whole` tells that it leaves none of the words unexplained."""

    label: str
    is_whole: bool


class BookSearch:
    def __init__(self, book: Book, systems: Sequence[str], year: int | None = None) -> None:
        self.book, self.year = book, year if year in book.years else book.years[-1]
        self._has_diagnoses = ICD10CM in systems and bool(book.terms)
        self._has_procedures = ICD10PCS in systems and bool(book.procedures)
        self.stop_words = book.reader.usage.listed("stop")
        self._meanings: dict[str, list[str]] = {}
        for short, meanings in book.reader.usage.shorthand.items():
            self._meanings.setdefault(short.casefold(), []).extend(words for words, _ in meanings)

    def spelled_out(self, query: str) -> list[str]:
        """Give a search with each meaning of its shorthand. It has no note around it to choose among them."""
        choices = [self._meanings.get(word.casefold().strip(",."), [word]) for word in query.split()]
        return [reading for words in islice(product(*choices), _MOST_READINGS) if (reading := " ".join(words)) != query]

    def findings(self, query: str) -> list[Hit]:
        """Give the codes that the coder finds in these words, the best first."""
        found = []
        for text in (query, *self.spelled_out(query)):
            problems = list(self._problems(text))
            places = [place for own in problems for place in own.places]
            found += [Hit(own.label, _is_whole(own, places)) for own in problems]
        return found

    def operations(self, query: str, labels: Iterable[str]) -> list[str]:
        """Give those of some procedure codes that fit an operation named without its body part, such as "biopsy"."""
        if not self._has_procedures:
            return []
        stems = {word.stem for statement in self.book.reader.read(query).statements for word in statement.words}
        terms = [term for term in self.book.manual.names.within(stems) if stems == set(term.stems)]
        if not terms:
            return []
        pattern = parse(alternatives(min(terms, key=lambda term: term.source).target)[0][0])
        return sorted(filter(_matcher(pattern).match, labels), key=lambda label: pattern.rank_of(label[:TABLE]) or 0)

    def _problems(self, text: str) -> Iterator[Problem]:
        book = self.book
        reading = book.reader.read(text)
        if self._has_diagnoses:
            claim = close_case(open_case(book, reading, INPATIENT, self.year))
            yield from claim.codes
            others = (own for own in claim.case.problems if own not in claim.codes)
            yield from sorted(others, key=lambda own: (own.is_dropped, -own.belief))
        if self._has_procedures:
            found = code_procedures(Case(reading, book, book.tabular(self.year)), self.year)
            yield from sorted(found, key=lambda own: (own.is_dropped, -own.belief))


def _is_whole(problem: Problem, others: Sequence[Place]) -> bool:
    """In "diabetes with kidney disease", the diabetes alone explains all of its item, but not the other's words."""
    own = problem.places
    is_beside = (all(place.end <= other.start or other.end <= place.start for place in own) for other in others)
    return any(place.explained >= _WHOLE for place in own) and not any(is_beside)


def _matcher(pattern: Pattern) -> re.Pattern[str]:
    return re.compile(
        "".join(f"[{place}]" if place else "." for place in (*pattern.table, pattern.part, *pattern.rest))
    )
