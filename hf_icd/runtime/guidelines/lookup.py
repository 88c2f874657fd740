"""Step 3: find the terms that a sentence names, and keep those that explain its words best."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from hf_icd.runtime.guidelines.book import Book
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
_GAP_COST, _MODIFIER_COST, _IMPLIED_COST, _REFERENCE_COST = 0.45, 0.05, 0.28, 0.1
_STEM_GAIN, _NEARBY_GAIN, _FREQUENCY_GAIN, _AMBIENT_GAIN, _KIN_GAIN = 0.04, 0.3, 0.035, 0.45, 0.6
_SIDE_COST = 0.75  # Step 4 finds the side in any case.
_EDITION_COST = 0.5  # For a code that the edition lacks.
_HEART = "I00-I52"  # Its sides are no details.
_SHARING_COST, _LEAST_SHARED_MERIT = 0.3, 0.45
_MOST_GAPS = 6
_WINDOW = 40  # Words. A longer sentence is searched in parts.
_MOST_REFERENCES = 8


@dataclass(slots=True, eq=False)
class Match:
    """A term at one place.

    Attributes:
        used: the indices of its words in the sentence, in order.
        cost: what the words and marks between them take from its merit.
        is_shared: whether a better match has some of its words, as in "knee and hip pain".
        parts: lesser matches within its words: the kidney disease of "diabetes with kidney disease".
    """

    label: str
    term: Term
    statement: Statement
    used: tuple[int, ...]
    merit: float
    cost: float
    status: str
    is_referred: bool = False
    is_shared: bool = False
    parts: list["Match"] = field(default_factory=list)

    @property
    def words(self) -> list[Word]:
        return [self.statement.words[index] for index in self.used]


class Lookup:
    """The look-up of one note.

    Args:
        ambient: stems that hold for the whole note, such as "pregnancy".
        misfit: tells what a code loses for not suiting the patient.
    """

    def __init__(self, book: Book, tabular: Tabular, ambient: frozenset[str], misfit: Callable[[str], float]) -> None:
        self.tabular, self.ambient, self.misfit = tabular, ambient, cache(misfit)
        self.index, self.optional, self.sites = book.index, book.optional_stems, book.site_stems
        self._oldest = book.descriptions
        self.modifiers, self.sides = book.stems("modifiers"), book.stems("left") | book.stems("right")

    def matches(self, statement: Statement) -> list[Match]:
        found = [match for window in _windows(statement.words) for match in self._best(self._all(statement, window))]
        return sorted(found, key=lambda match: match.used)

    def _all(self, statement: Statement, window: range) -> list[Match]:
        places: dict[str, list[int]] = {}
        for index in window:
            for stem in statement.words[index].offers:
                places.setdefault(stem, []).append(index)
        found: list[Match] = []
        references: list[Match] = []
        for term in self.index.within(places.keys() | self.ambient):
            (references if term.source >= TermSource.SEE else found).extend(self._placed(term, statement, places))
        for _ in range(2):  # A reference may lead to another.
            distinct = {(match.term.target, match.used): match for match in references}.values()
            followed, references = heapq.nlargest(_MOST_REFERENCES, distinct, key=lambda match: match.merit), []
            for reference in followed:
                for match in self._followed(reference, places):
                    (references if match.term.source >= TermSource.SEE else found).append(match)
        return found

    def _followed(self, reference: Match, places: dict[str, list[int]]) -> Iterator[Match]:
        """Look under the words that a cross-reference gives, as if they stood in its place."""
        given = set(reference.term.target.split())
        if places.keys() >= given and all(set(places[stem]) <= set(reference.used) for stem in given):
            return  # Its own words already say as much.
        for term in self.index.within(places.keys() | given | self.ambient):
            if given.issubset(term.stems):
                for match in self._placed(term, reference.statement, places, reference):
                    if reference.term.source == TermSource.SEE or len(match.used) > len(reference.used):
                        yield match

    def _placed(
        self, term: Term, statement: Statement, places: dict[str, list[int]], reference: Match | None = None
    ) -> Iterator[Match]:
        """Give a term at each place of its rarest word, with the nearest places of the others."""
        given = reference.term.target.split() if reference else ()
        stems = [stem for stem in term.stems if stem not in given and stem in places]
        is_ambient = not self.ambient.isdisjoint(term.stems)
        if is_ambient and not reference and self.ambient.issuperset(term.stems) and len(stems) < len(term.stems):
            return
        starts = [list(reference.used)] if reference else [[place] for place in places[stems[0]]] if stems else []
        for used in starts:
            for stem in stems:
                place = min(places[stem], key=lambda at: min(abs(at - own) for own in used))
                if stem in self.ambient and min(abs(place - own) for own in used) > 2:
                    continue
                used.append(place)
            if match := self._judged(term, statement, tuple(sorted(set(used))), reference):
                match.merit += _AMBIENT_GAIN * is_ambient
                yield match

    def _judged(self, term: Term, statement: Statement, used: tuple[int, ...], reference: Match | None) -> Match | None:
        words, first, last = statement.words, used[0], used[-1]
        if last - first + 1 - len(used) > _MOST_GAPS or (status := _status(term, [words[at] for at in used])) is None:
            return None
        label, known = term.target.partition("+")[0], frozenset[str]()
        own_stems = term.stems + reference.term.stems if reference else term.stems
        merit = len(used) + _STEM_GAIN * len(term.stems) - _SOURCE_COSTS.get(term.source, 0)
        if term.source < TermSource.SEE:
            if (own := self.tabular.nearest(label)) is None:
                return None
            merit -= self.misfit(own) + _EDITION_COST * (own != label)
            merit += _EDITION_COST * (own == label and label not in self._oldest)  # It has replaced the index's code.
            merit += _FREQUENCY_GAIN * math.log1p(self.tabular.frequency(own))
            label, known = own, self.tabular.stems(own) | self.optional(label)
        cost = 0.0
        for index in range(max(first - 2, 0), min(last + 3, len(words))):
            word = words[index]
            if first < index <= last and not (word.joint == LINK and term.has_link):
                cost += _JOINT_COSTS[word.joint]
            if index in used:
                is_own = word.stem in own_stems or WITHOUT + word.stem in own_stems
                merit -= _IMPLIED_COST * (not is_own)
                merit -= _SIDE_COST * (word.stem in self.sides and len(used) > 2 and not within(label, _HEART))
            elif word.stem in known and word.stem not in term.stems and word.status == status:
                merit += _NEARBY_GAIN * (words[index + (index < first)].joint < CONJUNCTION)
            elif first < index < last:
                cost += _MODIFIER_COST if word.stem in self.modifiers or "#" in word.stem else _GAP_COST
        if (
            cost > _JOINT_COSTS[LINK] + _MODIFIER_COST
            and not self.tabular.residual.isdisjoint(term.stems)
            and not reference
        ):
            return None  # "Other history: gout" is no other gout.
        if cost and len(term.stems) == 2 and any(map(str.isdigit, term.stems)):
            return None  # A stray number makes no "fourth disease".
        if reference:
            merit -= _REFERENCE_COST + _STEM_GAIN * (len(term.stems) - len(reference.term.stems))
        return Match(label, term, statement, used, merit - cost, cost, status, reference is not None)

    def _best(self, found: list[Match]) -> list[Match]:
        """Take the best match, then the best for the words that are left, and so on."""
        alone = {index for match in found if len(_items(match)) == 1 for index in match.used}
        found = [match for match in found if match.merit > 0 and not _joins_findings(match, alone)]
        waiting = [(-match.merit, number, 0) for number, match in enumerate(found)]
        heapq.heapify(waiting)
        owners: dict[int, Match] = {}
        chosen: list[Match] = []
        while waiting:
            _, number, was_owned = heapq.heappop(waiting)
            match = found[number]
            owned = [owners[index] for index in match.used if index in owners]
            if len(owned) == len(match.used):
                if all(owner is owned[0] for owner in owned) and match.label[:3] != owned[0].label[:3]:
                    owned[0].parts.append(match)
            elif len(owned) > was_owned:
                if (merit := self._shared_merit(match, owners)) >= _LEAST_SHARED_MERIT:
                    heapq.heappush(waiting, (-merit, number, len(owned)))
            else:
                match.is_shared = bool(owned)
                chosen.append(match)
                owners = dict.fromkeys(match.used, match) | owners
        return chosen

    def _shared_merit(self, match: Match, owners: dict[int, Match]) -> float:
        """Give what a match adds to those that have some of its words. Their other words are no gaps."""
        words = match.statement.words
        sharers = {owners[index] for index in match.used if index in owners}
        new = [index for index in match.used if index not in owners]
        if len(sharers) > 1 or all(words[index].stem in self.modifiers or words[index].is_cue for index in new):
            return 0.0
        (sharer,) = sharers
        span = range(min(match.used[0], sharer.used[0]) + 1, max(match.used[-1], sharer.used[-1]) + 1)
        is_listed = any(words[index].joint >= CONJUNCTION for index in span)
        if not is_listed and all(words[index].stem in self.sites for index in new) and sharer.label[0] not in "CD":
            return 0.0  # "Baker's cyst of the knee": the site only describes the other.
        between = sum(match.used[0] < index < match.used[-1] and index not in match.used for index in sharer.used)
        merit = match.merit - (len(match.used) - len(new)) + min(_GAP_COST * between, match.cost)
        is_near = sharer.label[0] == match.label[0] != "R" and not match.cost
        merit += _KIN_GAIN * max(1.8 * (sharer.label[:3] == match.label[:3]), is_near)
        return min(merit - _SHARING_COST, match.merit)


def _status(term: Term, words: Sequence[Word]) -> str | None:
    """Give the status of a term at some words, or None if they can't be one finding."""
    said = [word for word in words if WITHOUT + word.stem not in term.stems]
    cues = [word for word in said if word.is_cue]
    if len(cues) == len(said) and len(words) < 2:
        return None
    if not said or len({word.status == ABSENT for word in said}) > 1:
        return None
    if not cues and said[0].status == PRESENT and said[-1].status in (UNCERTAIN, HYPOTHETICAL):
        return None  # "Anemia, possibly iron deficiency"
    # A term that names its cue, such as "screening for cancer", is not in that cue's reach.
    return cues[0].status if cues else max((word.status for word in said), key=STATUSES.index)


def _items(match: Match) -> list[list[int]]:
    """Group a match's words by the items of a list."""
    words, items = match.statement.words, [[match.used[0]]]
    for before, index in zip(match.used, match.used[1:], strict=False):
        if any(words[at].joint >= CONJUNCTION for at in range(before + 1, index + 1)):
            items.append([])
        items[-1].append(index)
    return items


def _joins_findings(match: Match, alone: set[int]) -> bool:
    """Tell "hypertension, kidney stones", two findings, from "anemia, iron deficiency", one that is turned round."""
    items = _items(match)
    if len(items) == 1 or sum(alone.issuperset(item) for item in items) < 2:
        return False
    words = match.statement.words
    is_whole = match.used[-1] - match.used[0] + 1 == len(match.used)
    commas = sum(word.joint == COMMA for word in words)
    if any(words[at].joint == COMMA for at in range(match.used[0] + 1, match.used[-1] + 1)):
        return not (is_whole and commas <= 1 and len(words) <= len(match.used) + 1 and not match.term.has_link)
    if any(words[at].joint == LINK for at in range(items[0][-1] + 1, items[1][0])):
        return False  # "Respiratory failure with hypoxia and hypercapnia"
    return not (is_whole and match.term.source in (TermSource.CLINICAL, TermSource.TITLE) and len(match.used) > 2)


def _windows(words: Sequence[Word]) -> Iterator[range]:
    start = 0
    for index, word in enumerate(words):
        length = index - start
        if length and (word.joint == STOP or length >= _WINDOW or (length > _WINDOW / 2 and word.joint == COMMA)):
            yield range(start, index)
            start = index
    yield range(start, len(words))
