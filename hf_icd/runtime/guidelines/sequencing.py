"""Step 6, second half: the order of a claim, with the principal or first-listed diagnosis first (II, IV.G)."""

from collections.abc import Mapping, Sequence

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.terminology.references import within

PRINCIPAL, SECONDARY, SUPPLEMENTARY = "principal", "secondary", "supplementary"
_SUPPLEMENTARY = "Z79 Z68 V-Y"
_DEEPEST = 6  # Links of "code first" that are followed.


def role_of(label: str) -> str:
    return SUPPLEMENTARY if within(label, _SUPPLEMENTARY) else SECONDARY


def may_lead(case: Case, problem: Problem) -> bool:
    return not within(problem.label, f"{_SUPPLEMENTARY} {case.book.tables['never_first']}")


def sequence(case: Case, claim: Sequence[Problem], merits: Mapping[Problem, float]) -> list[Problem]:
    """Order by merit, then bring forward whatever must precede a code."""
    ranked = sorted(claim, key=lambda own: (role_of(own.label) == SUPPLEMENTARY, not may_lead(case, own), -merits[own]))
    for codes in case.book.tables["always_first"]:
        if first := next((own for own in ranked if within(own.label, codes) and may_lead(case, own)), None):
            ranked = [first, *(own for own in ranked if own is not first)]
            break
    on_claim, ordered = set(claim), dict[Problem, None]()

    def place(problem: Problem, path: tuple[Problem, ...]) -> None:
        for earlier in problem.after if len(path) < _DEEPEST else ():
            is_free = earlier in on_claim and earlier not in ordered and earlier not in path
            if is_free and may_lead(case, earlier) and _binds(case, problem, earlier):
                place(earlier, (*path, problem))
        ordered.setdefault(problem)

    for problem in ranked:
        place(problem, ())
    return list(ordered)


def _binds(case: Case, problem: Problem, earlier: Problem) -> bool:
    """Many notes say "code first, if applicable". They bind where the two are known to belong together."""
    is_bound = within(problem.label, case.book.tables["bound"]) or within(earlier.label, case.book.tables["binding"])
    return earlier is not problem and (is_bound or bool(problem.statements & earlier.statements))
