"""What the guidelines find in a note, as hints for a trained model to weigh."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.interface import AUTO
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.runtime.guidelines.procedures.coding import code_procedures
from hf_icd.runtime.guidelines.procedures.composing import Composed
from hf_icd.runtime.guidelines.procedures.finding import place_of
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.pcs_tables import TABLE
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS

_PLACES = 6  # Of one code, the best.


class Hint(NamedTuple):
    """A code at one place.

    Attributes:
        term: the stems by which it was found, or the rule that gave it.
        score: on the claim.
        is_named: whether the term is a name of a language pack.
        is_runner_up: whether another code of the guidelines has taken its place: a more specific one, another reading.
        guesses: the details that the note does not give.
        explained: the share of the words around it that it accounts for.
    """

    label: str
    start: int
    end: int
    term: str
    score: float
    is_named: bool
    is_runner_up: bool
    is_dropped: bool
    guesses: int
    explained: float


@collector_paused()
def hints_of(book: Book, text: str, systems: Collection[str]) -> list[Hint]:
    """Hints are in the book's oldest edition, so that they don't change with the date."""
    reading, year = book.reader.read(text), book.years[0]
    hints = list(_diagnoses(open_case(book, reading, AUTO, year))) if ICD10CM in systems else []
    if ICD10PCS in systems:
        hints += _procedures(Case(reading, book, book.tabular(year)), year)
    return hints


def _diagnoses(case: Case) -> Iterator[Hint]:
    scores = close_case(case).scores
    for problem in case.problems:
        for place in problem.places[:_PLACES]:
            match, is_direct = place.match, problem.origin == "index"
            term = " ".join(match.term.stems) if match and is_direct else problem.origin
            is_named = match is not None and match.term.source == TermSource.CLINICAL
            hint = Hint(
                *(problem.label, place.start, place.end, term, scores.get(problem, 0.0), is_named, False),
                *(problem.is_dropped, problem.guesses, place.explained),
            )
            yield hint
            if match and is_direct:
                plain = case.final(match.label) or match.label
                labels = {match.label, plain, *(part.label for part in match.parts[:2])} - {problem.label}
                yield from (hint._replace(label=label, is_runner_up=True) for label in sorted(labels))


def _procedures(case: Case, year: int) -> Iterator[Hint]:
    """A code's first four characters are a hint too, since some coders stop where a note gives no approach."""
    passed_over: list[Composed] = []
    scored = [
        (own, mention, own.belief, False)
        for own in code_procedures(case, year, passed_over)
        for mention in own.mentions[:_PLACES]
    ]
    for procedure, mention, score, is_runner_up in (*scored, *((None, own, 0.0, True) for own in passed_over)):
        place, term = place_of(case, mention), mention.name.term
        label = procedure.label if procedure else mention.label
        is_dropped = bool(procedure and procedure.is_dropped)
        hint = Hint(
            *(label, place.start, place.end, " ".join(term.stems), score, term.source == TermSource.CLINICAL),
            *(is_runner_up, is_dropped, len(mention.open), min(mention.merit, 4) / 4),
        )
        yield hint
        yield hint._replace(label=label[: TABLE + 1])
