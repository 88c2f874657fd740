"""One note on its way through the rules: what it says, who the patient is, and its problems so far."""

import re
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hf_icd.runtime.core.interface import OUTPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.references import codes_of, start_of
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.pieces import fold_text
from hf_icd.runtime.text.clinical.reader import ReadNote
from hf_icd.runtime.text.clinical.scanning import Scan
from hf_icd.runtime.text.clinical.statuses import PRESENT


class Signal(NamedTuple):
    """A place where one of the language's patterns is found."""

    found: re.Match[str]
    place: Place

    @property
    def number(self) -> float:
        """The first number that the pattern captured."""
        return float(next(group for group in self.found.groups() if group).replace(",", "."))


@dataclass
class Patient:
    """What the note tells. `weeks` are those of a pregnancy."""

    age: float | None = None
    sex: str | None = None
    is_newborn: bool = False
    is_pregnant: bool = False
    has_delivered: bool = False
    is_postpartum: bool = False
    weeks: int | None = None

    @property
    def is_obstetric(self) -> bool:
        return self.is_pregnant or self.has_delivered or self.is_postpartum


@dataclass
class Case:
    """`facts` are stems that hold for every code of the note, such as its trimester."""

    reading: ReadNote
    book: Book
    tabular: Tabular
    setting: str = OUTPATIENT
    patient: Patient = field(default_factory=Patient)
    facts: frozenset[str] = frozenset()
    problems: list[Problem] = field(default_factory=list)
    _by_start: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    _starts: set[str] = field(default_factory=set)  # Its keys. Two sets are compared by the smaller one.
    _signals: dict[str, list[Signal]] = field(default_factory=dict)

    @cached_property
    def lower(self) -> str:
        """The text in which signals are searched for."""
        text = self.reading.text
        if self.book.reader.usage.drops_accents:
            return fold_text(text)
        return lower if len(lower := text.lower()) == len(text) else "".join(letter.lower()[0] for letter in text)

    @cached_property
    def scan(self) -> Scan:
        return Scan(self.book.signals, self.lower)

    def signals(self, name: str, statuses: Collection[str] = (PRESENT,)) -> list[Signal]:
        """Give the places of a pattern, where they have one of these statuses."""
        if name not in self.scan.names:
            return []
        if name not in self._signals:
            self._signals[name] = [
                Signal(found, Place(statement, *found.span(), self.reading.context_at(*found.span())[0]))
                for found in self.scan.finditer(name)
                if (statement := self.reading.statement_near(found.start()))
            ]
        return [signal for signal in self._signals[name] if signal.place.status in statuses]

    def said(self, name: str) -> list[str]:
        """Give the words of each place of a pattern, whatever their status."""
        return [found[0] for found in self.scan.finditer(name)] if self.reading.statements else []

    def says(self, name: str, place: Place, before: int = 10**6, after: int = 10**6) -> bool:
        """Tell whether a pattern is in a place's sentence, within so many characters."""
        sentence = place.statement.place
        return self.scan.has(name, max(sentence.start, place.start - before), min(sentence.end, place.end + after))

    def goes_on(self, name: str, place: Place, after: int) -> bool:
        """Tell whether a pattern starts where a place ends, within its sentence and so many characters."""
        end = min(place.statement.place.end, place.end + after)
        return bool(self.book.pattern(name).match(self.lower, place.end, end))

    def within(self, references: str | Iterable[str]) -> list[Problem]:
        """Give the problems that some references take in, such as `"I50 I11-I13"`."""
        if not references:
            return []
        codes = codes_of(references if isinstance(references, str) else tuple(references))
        if not (starts := self._starts & codes.starts):
            return []
        near = self._by_start[starts.pop()]
        if starts:
            near = sorted(chain(near, *map(self._by_start.__getitem__, starts)))
        return [self.problems[number] for number, label in near if codes.has(label)]

    def believed(self, references: str | Iterable[str] = "A-Z") -> list[Problem]:
        return (found := self.within(references)) and [problem for problem in found if problem.is_believed]

    def final(self, label: str, said: Set[str] = frozenset()) -> str | None:
        """Give the edition's final code for a label and what is said of it."""
        known = self.tabular.nearest(label)
        return known and specify(self.tabular, known, self.facts | said).label

    def look_up(self, core: Set[str], added: Set[str], optional: Set[str] = frozenset()) -> str | None:
        """Give the code of the fullest term that has all the stems of `core`, and some of `added`."""
        terms = (term for term in self.book.index.within(core | added | optional) if term.source < TermSource.SEE)
        fitting = [term for term in terms if core <= set(term.stems) and not added.isdisjoint(term.stems)]
        best = max(fitting, key=lambda term: (len(term.stems), -term.source), default=None)
        return best and best.target.partition("+")[0]

    def enter(self, problem: Problem) -> Problem:
        self._starts.add(start := start_of(problem.label))
        self._by_start.setdefault(start, []).append((len(self.problems), problem.label))
        self.problems.append(problem)
        return problem

    def propose(self, label: str, places: Sequence[Place], origin: str, reason: str) -> Problem | None:
        """Add a code that a rule read from the text. Whether it is believed is decided later."""
        return self._merged(label, Problem("", list(places), origin=origin, reason=reason))

    def derive(
        self, label: str, sources: Sequence[Problem], origin: str, reason: str, places: Sequence[Place] = ()
    ) -> Problem | None:
        """Add a code that follows from some problems. It is as sure as the least sure of them."""
        evidence = list(places) or [*(source.places[0] for source in sources if source.places), *sources[0].places[1:]]
        given = [source.given for source in sources if source.given is not None]
        new = Problem("", evidence, sources[0].status, origin, min(source.belief for source in sources))
        new.given, new.reason, new.sources = min(given, default=None), reason, list(sources)
        return self._merged(label, new)

    def replace(
        self, old: Problem, label: str, origin: str, reason: str, together: Sequence[Problem] = ()
    ) -> Problem | None:
        """Give a problem another code, because of some others. The old code stays as one that is left out."""
        new = self.derive(label, [old, *together], origin, reason)
        if new is not None and new is not old:
            old.drop(reason)
            new.after += old.after
        return new

    def _merged(self, label: str, new: Problem) -> Problem | None:
        if (final := self.final(label, new.said)) is None:
            return None
        known = next((problem for problem in self.within([final]) if not problem.is_dropped), None)
        if known is None:
            new.label = final
            new.take_in(new)
            return self.enter(new)
        if known not in new.sources:
            known.take_in(new)
            known.sources += new.sources
            known.marks.add("derived_too")
        known.reason = known.reason or new.reason
        return known
