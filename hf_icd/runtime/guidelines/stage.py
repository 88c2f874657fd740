"""The guidelines stage: from any model's scores to those of a claim, or to mentions with their context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.interface import MENTIONS, NoteScores, Remark, Span
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import Claim, close_case, moved, open_case
from hf_icd.runtime.guidelines.gathering import Given
from hf_icd.runtime.guidelines.problems import BELIEVED, Problem
from hf_icd.runtime.guidelines.procedures.coding import code_procedures
from hf_icd.runtime.guidelines.procedures.finding import Procedure
from hf_icd.runtime.guidelines.sequencing import PRINCIPAL, SECONDARY, role_of
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS, system_of
from hf_icd.runtime.text.clinical.reader import ReadNote
from hf_icd.runtime.text.clinical.statuses import ABSENT, FAMILY, HISTORICAL, PRESENT

_LEAST_GIVEN = 0.2  # A model's code from this score, on the book's scale, goes through the rules.
_MOST_GIVEN = 2000
_LEFT_OUT = 0.02, 0.16  # What a code that a rule leaves out keeps: so much, and this share of its belief.
_MOST_SPANS = 3
_NAMED = 0.75  # The least score, as a mention, of an operation that a note calls by its name.


class PlacedSpan(Span):
    status: str
    section: str | None


@dataclass(frozen=True)
class Approach:
    """How a note is to be coded.

    Attributes:
        book: None if the model's scores are to stand as they are.
        year: the edition. With None, mentions keep the codes of the model's own catalogue.
        share: the part of a claim's scores that the book gives. The model gives the rest.
    """

    setting: str = MENTIONS
    book: Book | None = None
    year: int | None = None
    share: float = 0.0

    @property
    def makes_claim(self) -> bool:
        return self.setting != MENTIONS

    @property
    def composes(self) -> bool:
        """Whether the book builds procedure codes. It gives the mentions of them only where the model is not asked."""
        has_say = self.share > 0 if self.makes_claim else self.share == 1
        return has_say and self.year is not None and self.book is not None and bool(self.book.procedures)


@collector_paused()
def apply_guidelines(
    scores: NoteScores, text: str, approach: Approach, systems: Sequence[str], threshold: float
) -> NoteScores:
    """`threshold` is the model's own, whatever the caller asks to see. The answer is on the same scale."""
    book, year = approach.book, approach.year
    if book is None:
        return scores
    reading = cache(lambda: book.reader.read(text))
    if approach.composes and ICD10PCS in systems:
        scores = _with_procedures(scores, reading(), approach, systems, threshold)
    if approach.makes_claim and year is not None:
        return _claim(scores, reading(), approach, systems, threshold)
    if year is not None and ICD10CM in systems:
        scores = _in_edition(scores, book, year, systems)
    return _with_context(scores, book, reading) if book.terms else scores


def _with_procedures(
    scores: NoteScores, reading: ReadNote, approach: Approach, systems: Sequence[str], threshold: float
) -> NoteScores:
    """Blend the composed procedures with the model's. They come first, in the order of a claim."""
    book, share = approach.book, approach.share
    assert book is not None and approach.year is not None
    found = code_procedures(Case(reading, book, book.tabular(book.years[-1])), approach.year)
    scored = {own: _left_out(own) if approach.makes_claim else _as_mention(own) for own in found}
    best = {own.label: own for own in sorted(found, key=scored.__getitem__)}
    composed = [own for own in found if best[own.label] is own]
    given = dict(zip(scores.labels, scores.scores.tolist(), strict=True))
    values = [
        share * moved(scored[own], BELIEVED, threshold) + (1 - share) * given.get(own.label, 0.0) for own in composed
    ]
    others = [index for index in np.argsort(-scores.scores, kind="stable").tolist() if scores.labels[index] not in best]
    labels = [scores.labels[index] for index in others]
    values += [given[label] * (1 - share * system_of(label, systems).is_procedure) for label in labels]
    reasons = [own.reason for own in composed] + [None] * len(others)
    remarks = [Remark(SECONDARY, None, reason) for reason in reasons] if approach.makes_claim else None
    objections = None if scores.objections is None else np.pad(scores.objections[others], (len(composed), 0))
    locate = _locator(composed, book, scores, others)
    return NoteScores((*(own.label for own in composed), *labels), np.array(values), locate, None, objections, remarks)


def _as_mention(procedure: Procedure) -> float:
    """An operation that is named is a mention, whenever it was or will be done."""
    if procedure.status in (ABSENT, FAMILY):
        return _left_out(procedure)
    return max(procedure.belief, _NAMED * procedure.is_named)


def _left_out(problem: Problem) -> float:
    return _LEFT_OUT[0] + _LEFT_OUT[1] * problem.belief if problem.is_dropped else problem.belief


def _locator(
    problems: Sequence[Problem], book: Book, scores: NoteScores, passed: Sequence[int]
) -> Callable[[Sequence[int]], list[list[Span]]]:
    """Find the evidence in a list of some problems, followed by those of a model's codes that passed through."""

    def locate(indices: Sequence[int]) -> list[list[Span]]:
        own = [passed[index - len(problems)] for index in indices if index >= len(problems)]
        theirs = iter(scores.locate(own) if own else ())
        return [_evidence(problems[index], book) if index < len(problems) else next(theirs) for index in indices]

    return locate


def _claim(
    scores: NoteScores, reading: ReadNote, approach: Approach, systems: Sequence[str], threshold: float
) -> NoteScores:
    """The model's other codes, such as procedures and those that it barely believes, pass through."""
    book, share = approach.book, approach.share
    assert book is not None and approach.year is not None
    ranked = np.argsort(-scores.scores, kind="stable")
    strong = ranked[scores.scores[ranked] >= moved(_LEAST_GIVEN, BELIEVED, threshold)][:_MOST_GIVEN].tolist()
    taken = [index for index in strong if system_of(scores.labels[index], systems).name == ICD10CM]
    given = (
        Given(scores.labels[index], moved(float(scores.scores[index]), threshold, BELIEVED), spans)
        for index, spans in zip(taken, scores.locate(taken) if taken else (), strict=True)
    )
    if ICD10CM in systems:
        claim = close_case(open_case(book, reading, approach.setting, approach.year, given), share)
    else:
        claim = Claim(Case(reading, book, book.tabular(book.years[-1])), {}, [])
    places = {problem: number for number, problem in enumerate(claim.codes, 1)}

    def score_of(problem: Problem) -> float:
        return _left_out(problem) if problem.is_dropped else claim.scores[problem]

    shown = (own for own in claim.case.problems if share or own.given is not None or own.belief)
    by_label = {own.label: own for own in sorted(shown, key=lambda own: (not own.is_dropped, score_of(own)))}
    problems = sorted(by_label.values(), key=lambda own: places.get(own, len(places) + 1))
    labels = [problem.label for problem in problems]
    values = [moved(score_of(problem), BELIEVED, threshold) for problem in problems]
    remarks = [_remark(problem, places.get(problem)) for problem in problems]

    gone = {*taken}
    in_order = range(len(ranked)) if scores.remarks else ranked.tolist()
    passed = [index for index in in_order if index not in gone and scores.labels[index] not in by_label]
    procedures = 0
    for index in passed:
        label, value = scores.labels[index], float(scores.scores[index])
        is_diagnosis = system_of(label, systems).name == ICD10CM
        place = None if is_diagnosis or value < threshold else (procedures := procedures + 1)
        labels.append(label)
        values.append(value * (1 - share) if is_diagnosis else value)
        role = PRINCIPAL if place == 1 else role_of(label) if is_diagnosis else SECONDARY
        remarks.append(Remark(role, place, scores.remarks[index].reason if scores.remarks else None))
    locate = _locator(problems, book, _with_context(scores, book, lambda: reading), passed)
    return NoteScores(tuple(labels), np.array(values), locate, remarks=remarks)


def _remark(problem: Problem, place: int | None) -> Remark:
    role = role_of(problem.label)
    return Remark(PRINCIPAL if place == 1 and role == SECONDARY else role, place, problem.reason)


def _evidence(problem: Problem, book: Book) -> list[Span]:
    chosen: list[Span] = []
    for place in problem.places:
        is_apart = all(place.end <= span["start"] or span["end"] <= place.start for span in chosen)
        if is_apart and place.start < place.end:
            status = _status(problem.label, place.status, book)
            chosen.append(PlacedSpan(start=place.start, end=place.end, status=status, section=place.section))
        if len(chosen) == _MOST_SPANS:
            break
    return chosen


def _status(label: str, status: str, book: Book) -> str:
    """A chronic condition "in the history" is still present."""
    is_diagnosis = SYSTEMS[ICD10CM].labels.fullmatch(label)
    return PRESENT if status == HISTORICAL and is_diagnosis and within(label, book.tables["chronic"]) else status


def _with_context(scores: NoteScores, book: Book, reading: Callable[[], ReadNote]) -> NoteScores:
    def placed(label: str, span: Span) -> Span:
        if "status" in span:
            return span
        status, section = reading().context_at(span["start"], span["end"])
        return PlacedSpan(start=span["start"], end=span["end"], status=_status(label, status, book), section=section)

    def locate(indices: Sequence[int]) -> list[list[Span]]:
        located = zip(indices, scores.locate(indices), strict=True)
        return [[placed(scores.labels[index], span) for span in spans] for index, spans in located]

    return replace(scores, locate=locate)


def _in_edition(scores: NoteScores, book: Book, year: int, systems: Sequence[str]) -> NoteScores:
    """Give a code that another edition added, split or deleted the code that it has in this one."""
    differing, tabular = book.differing, book.tabular(year)
    if differing.isdisjoint(scores.labels):
        return scores
    best: dict[str, int] = {}
    for index in np.argsort(-scores.scores, kind="stable").tolist():
        label = scores.labels[index]
        if label in differing and system_of(label, systems).name == ICD10CM and (near := tabular.nearest(label)):
            label = specify(tabular, near, frozenset()).label
        best.setdefault(label, index)
    kept = list(best.values())
    return NoteScores(
        tuple(best),
        scores.scores[kept],
        lambda indices: scores.locate([kept[index] for index in indices]),
        objections=None if scores.objections is None else scores.objections[kept],
    )
