"""The catalogue and the checks that go with a note's setting and date."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from hf_icd.app.book_search import BookSearch
from hf_icd.app.codebook import Codebook
from hf_icd.auditing.checks import CodeChecks
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.stages import describe
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.editions import EditionLike
from hf_icd.runtime.terminology.systems import ICD10CM

_OPEN_NOTES = 64


@dataclass
class Editions:
    """A model with the server's defaults.

    Attributes:
        book: what search knows, where the model carries no guidelines of its own.
        catalog: one to search in place of the edition's.
    """

    model: Any
    setting: str | None = None
    edition: EditionLike | None = None
    book: Book | None = None
    catalog: Catalog | None = None

    def __post_init__(self) -> None:
        self._codebook = cache(self._new_codebook)
        self.case_of = lru_cache(_OPEN_NOTES)(self._case_of)

    def checks(self, setting: str | None = None, day: str | None = None) -> CodeChecks:
        return CodeChecks(self.model, setting or self.setting, day or self.edition)

    def codebook(self, setting: str | None = None, day: str | None = None) -> Codebook:
        approach = self.checks(setting, day).approach
        return self._codebook(approach.book, approach.year)

    def _case_of(self, text: str, setting: str | None, day: str | None) -> Case | None:
        return self.checks(setting, day).case_of(text)

    def _new_codebook(self, own: Book | None, year: int | None) -> Codebook:
        model, systems, catalog = self.model, self.model.config.code_systems, self.catalog
        if catalog is None and own and year in own.years and ICD10CM in systems:
            edition = own.tabular(year).catalog
            diagnoses = {label: describe(model, edition, label, ICD10CM) for label in edition.descriptions[ICD10CM]}
            catalog = replace(edition, descriptions=model.catalog.descriptions | {ICD10CM: diagnoses})
        book, terms = own or self.book, getattr(model, "own_terms", None)
        if book and book.terms and terms and year is None:  # An edition's book has them already.
            book = terms.book_with(book)
        return Codebook.of(model, catalog, BookSearch(book, systems, year) if book else None)
