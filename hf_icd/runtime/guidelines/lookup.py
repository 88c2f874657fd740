"""Step 3: find the terms that a sentence names, and give each match its merit."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.choosing import best_of
from hf_icd.runtime.guidelines.matches import GAP_COST, Match
from hf_icd.runtime.guidelines.terms import Term, TermSource
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, LINK, STOP, Statement, Word
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL, PRESENT, STATUSES, UNCERTAIN
from hf_icd.runtime.text.clinical.stems import WITHOUT

# A match's merit: about 1 for each word that it explains, less these costs.
_JOINT_COSTS = (0.0, 0.03, 0.25, 0.45, 0.4, 9.0)  # By `Word.joint`.
_SOURCE_COSTS = {
    TermSource.CLINICAL: -0.2,
    TermSource.TITLE: 0.03,
    TermSource.INCLUSION: 0.08,
    TermSource.SHORTENED: 0.2,
}
_MODIFIER_COST, _IMPLIED_COST, _REFERENCE_COST = 0.05, 0.28, 0.1
_STEM_GAIN, _NEARBY_GAIN, _FREQUENCY_GAIN, _AMBIENT_GAIN = 0.04, 0.3, 0.035, 0.45
_SIDE_COST = 0.75  # Step 4 finds the side in any case.
_EDITION_COST = 0.5  # For a code that the edition lacks.
_HEART = "I00-I52"  # Its sides are no details.
_MOST_GAPS = 6
_NEARBY = 2  # Words on either side.
_WINDOW = 40  # Words. A longer sentence is searched in parts.
_MOST_REFERENCES = 8
_STEM, _OFFERS, _USED, _MERIT, _JOINT = map(attrgetter, ("stem", "offers", "used", "merit", "joint"))
_SEE, _NOTHING = TermSource.SEE, frozenset[str]()


class _Entry(NamedTuple):
    """What holds for a term in any note, in one edition.

    Attributes:
        label: its code in that edition, None if it has none, or the words to look under.
        known: the stems that the code allows beside the term's own.
        denied: those that the term says a finding is without.
        is_replaced, is_new: whether the edition lacks the term's own code, and whether only later editions have it.
    """

    label: str | None
    stems: frozenset[str]
    known: frozenset[str]
    denied: frozenset[str]
    is_reference: bool
    is_replaced: bool
    is_new: bool
    usualness: float


_ENTRIES: WeakKeyDictionary[Tabular, dict[Term, _Entry]] = WeakKeyDictionary()


class Lookup:
    """The look-up of one note.

    Args:
        ambient: stems that hold for the whole note, such as "pregnancy".
        misfit: tells what a code loses for not suiting the patient.
    """

    def __init__(self, book: Book, tabular: Tabular, ambient: frozenset[str], misfit: Callable[[str], float]) -> None:
        self.tabular, self.ambient, self.misfit = tabular, ambient, cache(misfit)
        self.index, self.optional, self.sites = book.index, book.optional_stems, book.site_stems
        self._oldest, self._entries = book.descriptions, _ENTRIES.setdefault(tabular, {})
        self.modifiers, self.sides = book.stems("modifiers"), book.stems("left") | book.stems("right")
        self._stems: set[str] = set()  # Those of the sentence at hand.

    def matches(self, statement: Statement) -> list[Match]:
        chosen = []
        for window in _windows(statement.words):
            if found := self._all(statement, window):
                chosen += best_of(found, self.modifiers, self.sites)
        return sorted(chosen, key=_USED)

    def _all(self, statement: Statement, window: range) -> list[Match]:
        words = statement.words[window.start : window.stop]
        said = self.ambient.union(*map(_OFFERS, words))
        if not (terms := self.index.within(said)):
            return []
        self._stems = {*map(_STEM, statement.words)}
        places: dict[str, list[int]] = {}
        for index, word in enumerate(words, window.start):
            for stem in word.offers:
                places[stem] = [*places[stem], index] if stem in places else [index]
        found: list[Match] = []
        references: list[Match] = []
        for term in terms:
            (references if term.source >= _SEE else found).extend(self._placed(term, statement, places))
        for _ in range(2):  # A reference may lead to another.
            if not references:
                break
            distinct = {(match.term.target, match.used): match for match in references}.values()
            followed, references = sorted(distinct, key=_MERIT, reverse=True)[:_MOST_REFERENCES], []
            for reference in followed:
                for match in self._followed(reference, places, said, terms):
                    (references if match.term.source >= _SEE else found).append(match)
        return found

    def _followed(
        self, reference: Match, places: dict[str, list[int]], said: frozenset[str], terms: list[Term]
    ) -> Iterator[Match]:
        """Look under the words that a cross-reference gives, as if they stood in its place."""
        given = self._entries[reference.term].known
        if places.keys() >= given and all(set(places[stem]) <= set(reference.used) for stem in given):
            return  # Its own words already say as much.
        for term in terms if given <= said else self.index.within(said | given):
            if given.issubset(term.stems):
                for match in self._placed(term, reference.statement, places, reference):
                    if reference.term.source == _SEE or len(match.used) > len(reference.used):
                        yield match

    def _placed(
        self, term: Term, statement: Statement, places: dict[str, list[int]], reference: Match | None = None
    ) -> list[Match]:
        """Give a term at each place of its rarest word, with the nearest places of the others."""
        entry, ambient = self._entries.get(term) or self._entry(term), self.ambient
        stems: Sequence[str] = term.stems
        is_ambient = not ambient.isdisjoint(stems)
        if reference or is_ambient:
            given = self._entries[reference.term].known if reference else ()
            stems = [stem for stem in stems if stem in places and stem not in given]
            if not reference and ambient >= entry.stems and len(stems) < len(term.stems):
                return []
        if entry.label is None or not (reference or stems):
            return []
        found = []
        others = stems if reference else stems[1:]
        for used in [reference.used] if reference else zip(places[stems[0]]):
            for stem in others:
                place = own[0] if len(own := places[stem]) == 1 else _nearest(own, used)
                if place not in used and not (stem in ambient and min(abs(place - at) for at in used) > 2):
                    used = tuple(sorted((*used, place)))
            if used[-1] - used[0] + 1 - len(used) <= _MOST_GAPS and (
                match := self._judged(term, entry, statement, used, reference)
            ):
                match.merit += _AMBIENT_GAIN * is_ambient
                found.append(match)
        return found

    def _entry(self, term: Term) -> _Entry:
        """For a cross-reference, `known` holds the stems to look under."""
        stems, label = frozenset(term.stems), term.target.partition("+")[0]
        denied = frozenset(stem[1:] for stem in stems if stem.startswith(WITHOUT))
        if term.source >= _SEE:
            entry = _Entry(label, stems, frozenset(term.target.split()), denied, True, False, False, 0.0)
        elif (own := self.tabular.nearest(label)) is None:
            entry = _Entry(None, stems, frozenset(), denied, False, False, False, 0.0)
        else:
            known, is_new = self.tabular.stems(own) | self.optional(label), own == label and label not in self._oldest
            usualness = math.log1p(self.tabular.frequency(own))
            entry = _Entry(own, stems, known - stems, denied, False, own != label, is_new, usualness)
        self._entries[term] = entry
        return entry

    def _judged(
        self, term: Term, entry: _Entry, statement: Statement, used: tuple[int, ...], reference: Match | None
    ) -> Match | None:
        words, first, last = statement.words, used[0], used[-1]
        label, own_stems, known, denied, is_reference, is_replaced, is_new, usualness = entry
        if label is None or (status := _status(denied, words, used)) is None:
            return None
        merit = len(used) + _STEM_GAIN * len(term.stems) - _SOURCE_COSTS.get(term.source, 0)
        if is_reference:
            known = _NOTHING
        else:
            merit -= self.misfit(label) + _EDITION_COST * is_replaced
            merit += _EDITION_COST * is_new  # It has replaced the index's code.
            merit += _FREQUENCY_GAIN * usualness
        if reference:
            own_stems = own_stems.union(reference.term.stems)
        reach = 0 if known.isdisjoint(self._stems) else _NEARBY
        cost, is_one_item, index = 0.0, True, first - reach - 1 if first > reach else -1
        for word in words[index + 1 : last + reach + 1]:
            index, stem = index + 1, word.stem
            if first < index <= last and (joint := word.joint) and not (joint == LINK and term.has_link):
                cost += _JOINT_COSTS[joint]
                is_one_item = is_one_item and joint < CONJUNCTION
            if index in used:
                if stem not in own_stems and WITHOUT + stem not in own_stems:
                    merit -= _IMPLIED_COST
                if stem in self.sides and len(used) > 2 and not within(label, _HEART):
                    merit -= _SIDE_COST
            elif stem in known and word.status == status:
                merit += _NEARBY_GAIN * (words[index + (index < first)].joint < CONJUNCTION)
            elif first < index < last:
                cost += _MODIFIER_COST if stem in self.modifiers or "#" in stem else GAP_COST
        if cost:
            is_residual = not (reference or self.tabular.residual.isdisjoint(term.stems))
            if is_residual and cost > _JOINT_COSTS[LINK] + _MODIFIER_COST:
                return None  # "Other history: gout" is no other gout.
            if len(term.stems) == 2 and any(map(str.isdigit, term.stems)):
                return None  # A stray number makes no "fourth disease".
        if reference:
            merit -= _REFERENCE_COST + _STEM_GAIN * (len(term.stems) - len(reference.term.stems))
        return Match(label, term, statement, used, merit - cost, cost, status, is_one_item, reference is not None, [])


def _nearest(places: list[int], used: tuple[int, ...]) -> int:
    """Of two places that are as near, the first. `places` is in order."""
    near = []
    for own in used:
        at = bisect_left(places, own)
        for place in places[at and at - 1 : at + 1]:
            near.append((abs(place - own), place))
    return min(near)[1]


def _status(denied: frozenset[str], sentence: list[Word], used: tuple[int, ...]) -> str | None:
    """Give the status of a term at some words, or None if they can't be one finding."""
    status = sentence[used[0]].status
    for index in used:
        if (word := sentence[index]).is_cue or word.status != status or word.stem in denied:
            return _mixed_status(denied, [sentence[index] for index in used])
    return status


def _mixed_status(denied: frozenset[str], words: Sequence[Word]) -> str | None:
    said = [word for word in words if word.stem not in denied]
    cues = [word for word in said if word.is_cue]
    if len(cues) == len(said) and len(words) < 2:
        return None
    if not said or len({word.status == ABSENT for word in said}) > 1:
        return None
    if not cues and said[0].status == PRESENT and said[-1].status in (UNCERTAIN, HYPOTHETICAL):
        return None  # "Anemia, possibly iron deficiency"
    # A term that names its cue, such as "screening for cancer", is not in that cue's reach.
    return cues[0].status if cues else max((word.status for word in said), key=STATUSES.index)


def _windows(words: Sequence[Word]) -> list[range]:
    windows, start = [], 0
    if len(words) > _WINDOW / 2 or STOP in map(_JOINT, words):
        for index, word in enumerate(words):
            length = index - start
            if length and (word.joint == STOP or length >= _WINDOW or (length > _WINDOW / 2 and word.joint == COMMA)):
                windows.append(range(start, index))
                start = index
    return [*windows, range(start, len(words))]
