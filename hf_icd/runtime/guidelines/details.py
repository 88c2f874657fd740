"""Details that stand elsewhere in the note than the diagnosis: a site, a depth, a stage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.statuses import ABSENT, PRESENT, UNCERTAIN
from hf_icd.runtime.text.clinical.stems import WITHOUT

_PLACES = 6
_FOLLOWING = 2  # Sentences.


class Details:
    def __init__(self, case: Case, places: Sequence[Place]) -> None:
        self._case = case
        self._claimed: dict[Statement, set[int]] = defaultdict(set)
        for place in places:
            self._claimed[place.statement].update(place.match.used if place.match else ())
        self._sides = case.book.stems("left") | case.book.stems("right") | case.book.stems("both")

    def fill_in(self, problem: Problem) -> None:
        """Specify further by the words of the problem's sentences, and the next, that no finding claims."""
        case, label = self._case, problem.label
        if problem.origin != "index" or problem.status not in (PRESENT, UNCERTAIN):
            return
        if not within(label, case.book.tables["detailed"]):
            return
        further = frozenset(self._unclaimed(problem)) & case.tabular.vocabulary(label[:3]) - self._sides
        start = next(
            (own.match.label for own in problem.places if own.match and own.match.label[:3] == label[:3]), label
        )
        if further - problem.said and case.tabular.has(start):
            said = case.facts | problem.said | (frozenset() if problem.guesses else case.tabular.needed(label))
            choice = specify(case.tabular, start, said | further)
            if choice.label != label and choice.guesses <= problem.guesses and not choice.unsaid:
                problem.label, problem.guesses = choice.label, choice.guesses
                problem.places[0].said |= further & case.tabular.stems(choice.label)
                problem.marks.add("detail_elsewhere")

    def _unclaimed(self, problem: Problem) -> Iterator[str]:
        statements = self._case.reading.statements
        for place in problem.places[:_PLACES]:
            number = place.statement.number
            for statement in statements[number : number + 1 + _FOLLOWING]:
                if statement is not place.statement and (statement.place.marker or statement.place.opens_line):
                    break
                for index, word in enumerate(statement.words):
                    if word.status == ABSENT:
                        yield WITHOUT + word.stem
                    elif word.status == PRESENT and index not in self._claimed[statement]:
                        yield from word.offers
