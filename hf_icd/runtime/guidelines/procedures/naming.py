"""Where a note names operations, and where it names the values of their axes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.procedures.manual import BOTH, LEFT, RIGHT
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.text.clinical.reader import ADJACENT, CONJUNCTION, STOP, Statement, Word
from hf_icd.runtime.text.clinical.statuses import ABSENT, PRESENT
from hf_icd.runtime.text.clinical.stems import WITHOUT

_JOINT_COSTS = (0.0, 0.0, 0.1, 0.3, 0.3, 2.0)  # By `Word.joint`.
_STEP_COST, _IMPLIED_COST, _SHORTENED_COST = 0.06, 0.3, 0.25
_NAME_GAPS, _VALUE_GAPS = 7, 1
_SIDE_REACH = 2  # Words.
# These sections tell nothing of how an operation was done.
_ASIDE = ("past_history", "family_history", "social_history", "medications", "allergies", "instructions", "plan")


@dataclass(slots=True, eq=False)
class Named:
    """A term at some words of a sentence. `strength` is about 1 for each word."""

    term: Term
    statement: Statement
    used: tuple[int, ...]
    strength: float

    @property
    def key(self) -> str:
        return self.term.target


class Naming:
    def __init__(self, case: Case) -> None:
        self.case, self.manual = case, case.book.manual
        lists = {LEFT: "left", RIGHT: "right", BOTH: "both"}
        self.side_of = {stem: side for side, name in lists.items() for stem in case.book.stems(name)}
        self._values: dict[Statement, list[Named]] = {}
        self._unfit = case.book.stems("no_approach")

    def operations(self, statement: Statement) -> list[Named]:
        """A word that only describes another is no operation: "biopsy-proven", "ultrasound-guided"."""
        found, describing = (
            list(self._found(self.manual.names, statement, _NAME_GAPS)),
            self.case.book.pattern("describing"),
        )
        ends = [word.end for word in statement.words]
        return [own for own in found if not any(describing.match(self.case.lower, ends[at]) for at in own.used)]

    def values(self, statement: Statement) -> list[Named]:
        """A denied value is not named, and neither is the "open" of an open fracture."""
        if statement not in self._values:
            words, kept = statement.words, []
            for named in self._found(self.manual.values, statement, _VALUE_GAPS):
                is_denied = any(WITHOUT + words[at].stem in words[at].offers for at in named.used)
                beside = words[max(named.used[0] - 1, 0) : named.used[-1] + 2] if named.key == "open" else []
                if is_denied == any(stem.startswith(WITHOUT) for stem in named.term.stems) and not any(
                    word.stem in self._unfit for word in beside
                ):
                    kept.append(named)
            self._values[statement] = kept
        return self._values[statement]

    @cached_property
    def anywhere(self) -> dict[str, list[Named]]:
        """Key → the places that name it in the sentences that may describe this stay's operations."""
        found: dict[str, list[Named]] = defaultdict(list)
        for statement in self._describing:
            values = self.values(statement)
            longest: dict[int, int] = Counter()
            for named in values:
                longest |= {at: max(longest[at], len(named.used)) for at in named.used}
            for named in values:
                is_inside = all(longest[at] > len(named.used) for at in named.used)
                if not is_inside and statement.words[named.used[0]].status in (PRESENT, ABSENT):
                    found[named.key].append(named)
        return dict(found)

    @cached_property
    def sides(self) -> dict[str, Counter[str]]:
        """Count the sides that stand beside each value's names, and under "" all of them."""
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        for key, places in self.anywhere.items():
            tallies[key].update(side for named in places for side in self.sides_beside(named))
        for statement in self._describing:
            weight = 1 if statement.place.section in ("procedure", "examination", "results") else 2
            for word in statement.words:
                if word.stem in self.side_of:
                    tallies[""][self.side_of[word.stem]] += weight
        return tallies

    @cached_property
    def access(self) -> str:
        """The approach that the note's description shows: "0" for open, "4" for keyhole surgery, or ""."""
        keyhole, opened = (len(self.case.signals(name)) for name in ("keyhole", "opened"))
        return "0" if self.case.signals("converted") or opened > keyhole else "4" if keyhole else ""

    def sides_beside(self, named: Named) -> list[str]:
        words, first, last = named.statement.words, named.used[0], named.used[-1]
        after = _SIDE_REACH if self.case.book.sides_follow else 0
        near = range(max(first - _SIDE_REACH + after // 2, 0), min(last + 1 + after, len(words)))
        return [self.side_of[words[at].stem] for at in near if words[at].stem in self.side_of]

    @cached_property
    def _describing(self) -> list[Statement]:
        return [own for own in self.case.reading.statements if own.place.section not in _ASIDE]

    def _found(self, index: TermIndex, statement: Statement, most_gaps: int) -> Iterator[Named]:
        """Give each term at each place of its rarest word, with the nearest places of the others."""
        words, places, same = statement.words, defaultdict(list), self.manual.same
        for at, word in enumerate(words):
            for stem in {same.get(own, own) for own in word.offers}:
                places[stem].append(at)
        for term in index.within(places.keys()):
            for start in places[term.stems[0]]:
                chosen = [start]
                for stem in term.stems[1:]:
                    chosen.append(min(places[stem], key=lambda at: min(abs(at - own) for own in chosen)))
                if named := self._judged(term, statement, tuple(sorted(set(chosen))), most_gaps):
                    yield named

    def _judged(self, term: Term, statement: Statement, used: tuple[int, ...], most_gaps: int) -> Named | None:
        words, between = statement.words, range(used[0] + 1, used[-1] + 1)
        gaps = sum(at not in used and words[at].stem not in self.side_of for at in between)
        joints = [words[at].joint for at in between]
        is_broken = max(joints, default=ADJACENT) >= (CONJUNCTION if gaps and most_gaps == _VALUE_GAPS else STOP)
        if gaps > most_gaps or is_broken or any(words[at].stem.isdigit() and _is_stray(words, at, used) for at in used):
            return None
        implied = sum(self.manual.same.get(words[at].stem, words[at].stem) not in term.stems for at in used)
        cost = _STEP_COST * gaps + sum(_JOINT_COSTS[joint] for joint in joints) + _IMPLIED_COST * implied
        return Named(term, statement, used, len(used) - cost - _SHORTENED_COST * (term.source == TermSource.SHORTENED))


def _is_stray(words: Sequence[Word], at: int, used: tuple[int, ...]) -> bool:
    """A number must touch a word of its name: the 3 of "repaired with 3-0 Vicryl" makes no third degree."""
    return not any({own - 1, own} <= set(used) and words[own].joint == ADJACENT for own in (at, at + 1))


def distance(statement: Statement, ones: Sequence[int], others: Sequence[int]) -> float:
    """Give the cost of the words and marks between two sets of words."""
    first, last = min(((min(pair), max(pair)) for pair in _pairs(ones, others)), key=lambda pair: pair[1] - pair[0])
    joints = sum(_JOINT_COSTS[word.joint] for word in statement.words[first + 1 : last + 1])
    return joints + _STEP_COST * max(last - first - 1, 0)


def _pairs(ones: Sequence[int], others: Sequence[int]) -> Iterator[tuple[int, int]]:
    return ((one, other) for one in ones for other in others)
