"""A user's own terms. Where a note has one, it means its codes, whatever the model or the code book would read."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.guidelines.book import Book, unpack_book
from hf_icd.runtime.guidelines.claim import BELIEF, SCORE
from hf_icd.runtime.guidelines.procedures.coding import PROCEDURES
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, system_of
from hf_icd.runtime.text.clinical.pieces import Phrases, Pieces, pieces_of

TERMS_FILE = "own_terms.json"
_STEM = "own{}term{}"  # No word of a note or of the code book is like it.
_SHORT = 3  # Letters. A term that short, if it has a capital, matches only as it is written: "AS" is not "as".
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Scripts that are matched by character.
_RUN = re.compile(f"{_UNSPACED.pattern}|(?:(?!{_UNSPACED.pattern}).)+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n[ \t\r]*\n|。")
_TRUST = 2.0  # What a network adds to the logit of a code that one of these terms names.


class _Entry(NamedTuple):
    capitals: str
    has_stop: bool
    labels: list[str]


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
        (starts, ends, spelling, words), index = _pieces(text), 0
        while index < len(words):
            for end, entries in self._phrases.at(words, index):
                written = "".join(spelling[index:end])
                is_parted = bool(_SENTENCE_END.search(text, starts[index], ends[end - 1]))
                fitting = (own for own in entries if own.capitals in ("", written) and (own.has_stop or not is_parted))
                if labels := next((own.labels for own in fitting), None):
                    yield Occurrence(starts[index], ends[end - 1], labels)
                    index = end - 1
                    break
            index += 1

    def book_with(self, book: Book) -> Book:
        """Give a book that reads each term as a word of its own, which names only its codes."""
        if book not in self._books:
            self._books = {book: self._taught(book)}
        return self._books[book]

    @cached_property
    def _phrases(self) -> Phrases[_Entry]:
        entries = []
        for form, labels in ((form, labels) for term, labels in self.labels.items() for form in _forms(term)):
            words = _pieces(form).written
            entries.append((" ".join(words), _Entry("".join(words) * (form != form.lower()), "." in form, labels)))
        return Phrases(entries)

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
                system = system_of(label, terms).name
                terms[system].append(Term((stem,), "=" * (system == ICD10PCS) + label, TermSource.CLINICAL, False))
        # "No" in "no reflow" denies nothing.
        cues["inert"] = " | ".join([cues.get("inert", ""), *(form for form in sorted(taken) if " " in form)])
        trust = {f"t:{term.stems[0]}": _TRUST for own in terms.values() for term in own}
        names = book.procedures.get("names", {}) | TermIndex.of(terms[ICD10PCS]).packed
        return replace(
            book,
            usage=book.usage | {"shorthand": shorthand, "cues": cues},
            terms={**book.terms, **TermIndex.of(terms[ICD10CM]).packed},
            drugs={name: own for name, own in book.drugs.items() if name.lower() not in taken},
            prepared={},  # The terms may stand in descriptions too.
            procedures=book.procedures and book.procedures | {"names": names},
            networks={
                name: own | {"keys": own["keys"] | trust} if name in (BELIEF, SCORE, PROCEDURES) else own
                for name, own in book.networks.items()
            },
        )


def with_learned(book: Book, labels: Mapping[str, Sequence[str]]) -> Book:
    """Give a book that keeps some phrases as what training taught it."""
    terms = OwnTerms(labels)
    return replace(terms.book_with(book) if labels else book, learned=(book.learned or {}) | terms.labels)


def carried_over(fitted: bytes | None, packed: bytes) -> bytes:
    """Give the second book with all that training added to the first."""
    if fitted is None or (old := unpack_book(fitted)).learned is None:
        return packed
    return with_learned(replace(unpack_book(packed), networks=old.networks), old.learned).pack()


def _pieces(text: str) -> Pieces:
    """In a script without spaces, each character is a piece."""
    whole = pieces_of(text, with_marks=True)
    if not _UNSPACED.search(text):
        return whole
    cut: list[Pieces] = []
    for start, end, written, _ in zip(*whole, strict=True):
        is_unspaced = bool(_UNSPACED.search(written))
        spans = [found.span() for found in _RUN.finditer(text, start, end)] if is_unspaced else [(start, end)]
        cut += [pieces_of(text, *span, with_marks=not is_unspaced) for span in spans]
    return Pieces._make([*chain.from_iterable(column)] for column in zip(*cut, strict=True)) if cut else whole


def _forms(term: str) -> list[str]:
    term = unicodedata.normalize("NFC", term)
    form = term if sum(map(str.isalpha, term)) <= _SHORT else term.lower()
    return (
        [form, f"{form}s"]
        if form[-1].isalpha() and not _UNSPACED.search(form) and (len(form) > _SHORT or form != form.lower())
        else [form]
    )
