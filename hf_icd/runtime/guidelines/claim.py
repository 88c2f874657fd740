"""The six steps, from a note's text to the codes of its claim."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from hf_icd.runtime.core.interface import OUTPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.features import Features, after_rules
from hf_icd.runtime.guidelines.gathering import Given, gather
from hf_icd.runtime.guidelines.merging import MODEL
from hf_icd.runtime.guidelines.network import Inputs
from hf_icd.runtime.guidelines.patient import describe
from hf_icd.runtime.guidelines.problems import BELIEVED, Problem
from hf_icd.runtime.guidelines.rules.order import AFTER_WEIGHING, BEFORE_WEIGHING
from hf_icd.runtime.guidelines.sequencing import sequence
from hf_icd.runtime.text.clinical.reader import ReadNote

BELIEF, SCORE, ORDER = "belief", "score", "order"  # The networks.
OUTPATIENT_THRESHOLD = 0.62  # Experts give a visit fewer codes than the training notes do.


@dataclass
class Claim:
    """Every problem with its score, and in `codes` those that reach the threshold, in order."""

    case: Case
    scores: dict[Problem, float]
    codes: list[Problem]


def open_case(book: Book, text: str | ReadNote, setting: str, year: int, given: Iterable[Given] = ()) -> Case:
    """Read a note, find its problems, and apply the rules that need no belief."""
    case = Case(book.reader.read(text) if isinstance(text, str) else text, book, book.tabular(year))
    describe(case, setting)
    gather(case, given)
    for rule in BEFORE_WEIGHING:
        rule(case)
    return case


def live(case: Case) -> list[Problem]:
    return [problem for problem in case.problems if not problem.is_dropped]


def inputs_of(case: Case, problems: Sequence[Problem]) -> list[Inputs]:
    return Features(case).of(problems)


def apply_rules(case: Case, features: Features | None = None) -> tuple[list[Problem], list[Inputs]]:
    """Apply the rules between believed problems, and give what is left, with the networks' inputs."""
    for rule in AFTER_WEIGHING:
        rule(case)
    problems = live(case)
    return problems, after_rules(case, problems, (features or Features(case)).of(problems))


def weigh(case: Case, share: float = 1.0) -> tuple[list[Problem], list[Inputs]]:
    """Decide which problems are believed, and then do what `apply_rules` does."""
    problems, features = live(case), Features(case)
    for problem, own in zip(problems, _probabilities(case, BELIEF, features.of(problems)), strict=True):
        problem.belief = _blend(problem, own, problem.given or 0.0, share)
    return apply_rules(case, features)


def close_case(case: Case, share: float = 1.0) -> Claim:
    """Weigh, combine, score and sequence.

    `share` is the part of each score that the book's networks give. The rest is the model's, from `Problem.given`.
    """
    problems, inputs = weigh(case, share)
    caution = OUTPATIENT_THRESHOLD if case.setting == OUTPATIENT else BELIEVED
    own_scores = (moved(score, caution, BELIEVED) for score in _probabilities(case, SCORE, inputs))
    scores = {
        problem: _blend(problem, own, problem.belief if problem.given is None else problem.given, share)
        for problem, own in zip(problems, own_scores, strict=True)
    }
    best = {problem.label: problem for problem in sorted(problems, key=scores.__getitem__)}
    claim = [problem for problem in best.values() if scores[problem] >= BELIEVED]
    rows = dict(zip(problems, inputs, strict=True))
    merits = dict(zip(claim, case.book.network(ORDER).logits([rows[own] for own in claim]).tolist(), strict=True))
    return Claim(case, scores, sequence(case, claim, merits))


def moved(score: float, old: float, new: float) -> float:
    """Move a score from a scale whose threshold is `old` to one whose threshold is `new`. Order is kept."""
    odds = _odds(old, new)
    return score if math.isclose(odds, 1) else score * odds / (score * odds + 1 - score)


@lru_cache
def _odds(old: float, new: float) -> float:
    old, new = (min(max(threshold, 1e-4), 1 - 1e-4) for threshold in (old, new))
    return new / (1 - new) * (1 - old) / old


def _blend(problem: Problem, own: float, given: float, share: float) -> float:
    """The networks know nothing of a code that only the model found."""
    is_unknown = problem.origin == MODEL and not any(place.match for place in problem.places)
    return given if is_unknown else share * own + (1 - share) * given


def _probabilities(case: Case, name: str, rows: Sequence[Inputs]) -> list[float]:
    return case.book.network(name).probabilities(rows)
