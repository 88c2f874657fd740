"""The side of a problem, where its own words don't give one, or give both (I.B.13)."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, Word
from hf_icd.runtime.text.clinical.statuses import FAMILY, HYPOTHETICAL

_REACH = 3  # A side belongs to this many words after it, or in some languages before it.
_CLEAR_MAJORITY = 2


class Sides:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._left, self._right, self._both = (case.book.stems(name) for name in ("left", "right", "both"))
        self._all = self._left | self._right | self._both

    def settle(self, problem: Problem) -> list[Problem]:
        """Give the problem with its side. One on both sides is two, where no code says "bilateral"."""
        tabular = self._case.tabular
        if not tabular.has(problem.label) or self._all.isdisjoint(tabular.vocabulary(problem.label[:3])):
            return [problem]
        said, has_side = problem.said, not self._all.isdisjoint(tabular.stems(problem.label))
        if problem.origin == "title" or (has_side and not (self._left | self._right <= said)):
            return [problem]
        left, right = (self._with(problem, side) for side in (self._left, self._right))
        if left == right:
            return [problem]
        side = said & self._all
        if not side and (side := self._elsewhere(tabular.needed(left) | problem.named)):
            problem.marks.add("side_elsewhere")
        if side in (self._left, self._right):
            problem.label = left if side == self._left else right
        elif side and self._both <= tabular.stems(both := self._with(problem, self._both)):
            problem.label = both
        elif side:
            reason = "No code says bilateral, so each side has its own (guideline I.B.13)."
            return [replace(problem, label=label, reason=reason, marks={*problem.marks}) for label in (right, left)]
        else:
            problem.marks.add("side_unknown")
        return [problem]

    def dominance(self, said: frozenset[str]) -> frozenset[str]:
        """Unless the note tells, the right side is the dominant one (I.C.6.a)."""
        return self._case.book.stems("with_left" if said & self._left else "with_right" if said & self._right else "")

    def _with(self, problem: Problem, side: frozenset[str]) -> str:
        case = self._case
        start = next((place.match.label for place in problem.places if place.match), problem.label)
        if self._all.isdisjoint(case.tabular.stems(problem.label)) or start[:3] != problem.label[:3]:
            start = problem.label
        return specify(case.tabular, start, case.facts | (problem.said - self._all) | side | self.dominance(side)).label

    def _elsewhere(self, stems: frozenset[str]) -> frozenset[str]:
        """Take the side that the note gives these words elsewhere, or else the only side that it speaks of."""
        near = sum((self._tallies.get(stem, Counter()) for stem in stems - self._all), Counter[str]())
        for tally, least in ((near, 1), (self._tallies.get("", Counter()), 2)):
            (side, most), *others = tally.most_common(2) or [("", 0)]
            if most >= least and (not others or most >= _CLEAR_MAJORITY * others[0][1]):
                return frozenset([side]) if tally is near or side not in self._both else frozenset()
            if tally:
                break
        return frozenset()

    @cached_property
    def _tallies(self) -> dict[str, Counter[str]]:
        """Count the sides that stand beside each stem, and under "" all of them."""
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        for statement in self._case.reading.statements:
            words, weight = statement.words, 1 if statement.place.section in ("examination", "results") else 2
            for index, word in enumerate(words):
                if word.stem in self._all and word.status not in (FAMILY, HYPOTHETICAL):
                    beside = (_before if self._case.book.sides_follow else _after)(words, index)
                    for stem in {"", *(stem for other in beside for stem in other.offers)}:
                        tallies[stem][word.stem] += weight
        return tallies


def _after(words: list[Word], side: int) -> list[Word]:
    """A side that ends its sentence belongs to the word before it."""
    is_last = side > 0 and words[side].joint <= COMMA and side + 1 == len(words)
    following = takewhile(lambda word: word.joint < CONJUNCTION, words[side + 1 : side + 1 + _REACH])
    return [*words[side - is_last : side], *following]


def _before(words: list[Word], side: int) -> list[Word]:
    joined = takewhile(lambda at: words[at].joint < CONJUNCTION, range(side, max(side - _REACH, 0), -1))
    return [words[at - 1] for at in joined]
