"""Excludes1 (I.A.12.a): of two codes that a note of the tabular list forbids together, one is left out."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.rules.symptoms import is_symptom
from hf_icd.runtime.terminology.references import lineage, within


def apply_excludes1(case: Case) -> None:
    excludes = case.tabular.catalog.excludes
    for problem in case.believed():
        for holder in lineage(problem.label):
            for other in case.believed(excludes.get(holder, ())):
                if problem.is_dropped or other.label.startswith(holder) or are_unrelated(case, problem, other):
                    continue
                loser, winner = sorted((problem, other), key=lambda own: _standing(case, own, own is other))
                winner.belief = max(winner.belief, loser.belief * (loser.label[0] == winner.label[0]))
                loser.drop(f"An Excludes1 note at {holder} forbids this beside {winner.label} (guideline I.A.12.a).")


def _standing(case: Case, problem: Problem, is_named: bool) -> tuple[bool, ...]:
    """A diagnosis wins over a symptom or a status. Otherwise the note sends the coder to the code that it names."""
    is_lesser = is_symptom(case, problem.label) or within(problem.label, "Z77-Z99")
    is_yielding = within(problem.label, case.book.tables["yielding"])
    return not is_lesser, not is_yielding, not case.tabular.is_vague(problem.label), is_named


def are_unrelated(case: Case, one: Problem, other: Problem) -> bool:
    """The guideline excepts conditions that have nothing to do with each other, as those of different sides."""
    left, right = case.book.stems("left"), case.book.stems("right")
    sides = {case.tabular.stems(own.label) & (left | right) for own in (one, other)}
    pairs = case.book.tables["compatible"]
    is_listed = any(
        within(a.label, x) and within(b.label, y) for x, y in pairs for a, b in ((one, other), (other, one))
    )
    return is_listed or (bool(left) and sides == {left, right})
