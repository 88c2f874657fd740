"""A user's own terms. Where a note has one, it means its codes, whatever the model or the code book would read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.claim import BELIEF, SCORE
from hf_icd.runtime.guidelines.procedures.coding import PROCEDURES
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, system_of
from hf_icd.runtime.text.clinical.pieces import Phrases, pieces_of

TERMS_FILE = "own_terms.json"
_STEM = "own{}term{}"  # No word of a note or of the code book is like it.
_SHORT = 3  # Letters. A term that short, if it has a capital, matches only as it is written: "AS" is not "as".
_TRUST = 2.0  # What a network adds to the logit of a code that one of these terms names.


class Occurrence(NamedTuple):
    start: int
    end: int
    labels: list[str]


class OwnTerms:
    """`labels` gives term → its codes. Case, hyphens and a plural "s" don't count."""

    def __init__(self, labels: Mapping[str, Sequence[str]]) -> None:
        self.labels = {term: list(own) for term, own in labels.items()}
        self._books: dict[Book, Book] = {}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.labels,)

    def pack(self) -> bytes:
        return f"{json.dumps(self.labels, indent=1, ensure_ascii=False)}\n".encode()

    @classmethod
    def unpack(cls, packed: bytes) -> "OwnTerms":
        try:
            return cls(json.loads(packed))
        except (ValueError, TypeError, AttributeError):
            raise IcdError(f"This model's {TERMS_FILE} is damaged: copy it again.") from None

    def find(self, text: str) -> Iterator[Occurrence]:
        """Give the longest terms, which don't overlap."""
        pieces = pieces_of(text)
        words, index = [piece.folded for piece in pieces], 0
        while index < len(words):
            for end, entries in self._phrases.at(words, index):
                written = "".join(piece.written for piece in pieces[index:end])
                if labels := next((own for capitals, own in entries if capitals in ("", written)), None):
                    yield Occurrence(pieces[index].start, pieces[end - 1].end, labels)
                    index = end - 1
                    break
            index += 1

    def book_with(self, book: Book) -> Book:
        """Give a book that reads each term as a word of its own, which names only its codes."""
        if book not in self._books:
            self._books = {book: self._taught(book)}
        return self._books[book]

    @cached_property
    def _phrases(self) -> Phrases[tuple[str, list[str]]]:
        return Phrases(
            (form, ("" if form == form.lower() else "".join(piece.written for piece in pieces_of(form)), labels))
            for term, labels in self.labels.items()
            for form in _forms(term)
        )

    def _taught(self, book: Book) -> Book:
        shorthand, cues = dict(book.usage.get("shorthand", {})), dict(book.usage.get("cues", {}))
        taken = {form.lower() for term in self.labels for form in _forms(term)}
        shorthand = {short: meanings for short, meanings in shorthand.items() if short.lower() not in taken}
        terms: dict[str, list[Term]] = {ICD10CM: [], ICD10PCS: []}
        first = sum(stem.startswith("own") for stem in (*book.terms, *book.procedures.get("names", ())))
        for number, (term, labels) in enumerate(self.labels.items(), first):
            stems = [_STEM.format(number, place) for place in range(len(labels))]
            shorthand |= {form: [[" + ".join(stems), ""]] for form in _forms(term)}
            for stem, label in zip(stems, labels, strict=True):
                terms[system_of(label, terms).name].append(Term((stem,), label, TermSource.CLINICAL, False))
        # "No" in "no reflow" denies nothing.
        cues["inert"] = " | ".join([cues.get("inert", ""), *(form for form in sorted(taken) if " " in form)])
        trust = {f"t:{term.stems[0]}": _TRUST for own in terms.values() for term in own}
        names = book.procedures.get("names", {}) | TermIndex.of(terms[ICD10PCS]).packed
        return replace(
            book,
            usage=book.usage | {"shorthand": shorthand, "cues": cues},
            terms={**book.terms, **TermIndex.of(terms[ICD10CM]).packed},
            drugs={name: own for name, own in book.drugs.items() if name.lower() not in taken},
            procedures=book.procedures and book.procedures | {"names": names},
            networks={
                name: own | {"keys": own["keys"] | trust} if name in (BELIEF, SCORE, PROCEDURES) else own
                for name, own in book.networks.items()
            },
        )


def _forms(term: str) -> list[str]:
    form = term if sum(map(str.isalpha, term)) <= _SHORT else term.lower()
    return [form, f"{form}s"] if form[-1].isalpha() and (len(form) > _SHORT or form != form.lower()) else [form]
