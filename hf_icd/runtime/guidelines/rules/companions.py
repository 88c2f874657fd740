"""Codes that the tabular list asks for beside another: "code first", "use additional code" (I.A.13, I.B.7)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.matches import Match
from hf_icd.runtime.guidelines.places import place_of
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.terminology.references import lineage, within
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.reader import Statement

_ORGANISMS = "B95-B97"
_CAUSES_OF_DEMENTIA = "G10 G20 G30 G31.0 G31.83"
_DIABETES = "E08-E13"
_PLACES = 5
_WHOLE = 0.1  # A match that costs less has no gap.


def propose_parts(case: Case) -> None:
    """A long match hides the lesser ones within it. Bring back those that its code asks for."""
    for problem in [problem for problem in case.problems if not problem.is_dropped]:
        if within(problem.label, _CAUSES_OF_DEMENTIA) and case.book.stems("dementia") & (problem.said | problem.named):
            reason = "Dementia in another disease is coded after that disease (guideline I.A.13)."
            case.propose("F02", problem.places[:_PLACES], "manifestation", reason)
        taken: set[tuple[Statement, int]] = set()
        for part in (part for place in problem.places[:_PLACES] if place.match for part in place.match.parts):
            words = {(part.statement, index) for index in part.used}
            if (
                taken.isdisjoint(words)
                and part.cost < _WHOLE
                and not part.is_referred
                and (label := _asked_for(case, problem, part))
            ):
                taken |= words
                _add_part(case, problem, place_of(case, part), label)


def _asked_for(case: Case, problem: Problem, part: Match) -> str | None:
    """Give the code under which the tabular list wants a part, if it does."""
    tabular, own, final = case.tabular, problem.label, case.final(part.label) or part.label
    if within(own, _DIABETES) and within(final, _DIABETES):
        return None
    if tabular.says_code_first(own, final) or tabular.says_code_first(final, own):
        return part.label
    if tabular.stems(own[:3]).issuperset(part.term.stems) or (own[0] == final[0] and own[0] not in "JN"):
        return None
    if tabular.says_code_also(own, final) or (within(own, case.book.tables["keep_partner"]) and final < "O"):
        return part.label
    other = f"{final[:3]}.8"  # Retention of urine is R33.8 beside an enlarged prostate.
    return other if tabular.is_vague(final) and tabular.has(other) and tabular.says_code_also(own, other) else None


def _add_part(case: Case, problem: Problem, place: Place, label: str) -> None:
    kin = [own for own in case.within([label[:3]]) if not own.is_dropped]
    if kin and case.tabular.is_vague(case.final(label, place.said) or label):
        kin[0].take_in(Problem("", [place]))
    else:
        reason = f"The tabular list asks for this code beside {problem.label} (guideline I.A.13)."
        if added := case.propose(label, [place], "part", reason):
            added.status = problem.status


def settle_companions(case: Case) -> None:
    """Name an infection's organism by its own kind of code, and note the order that "code first" gives."""
    _settle_organisms(case)
    catalog = case.tabular.catalog
    for problem in case.believed():
        for holder in lineage(problem.label):
            for first in case.believed(catalog.code_first.get(holder, ())):
                if first.label[:3] != problem.label[:3] and not _is_mutual(case.tabular, problem, first):
                    problem.after.append(first)
            for other in case.within(catalog.code_also.get(holder, ())):
                other.marks.add("asked_for")


def _is_mutual(tabular: Tabular, one: Problem, other: Problem) -> bool:
    return tabular.says_code_first(other.label, one.label)


def _settle_organisms(case: Case) -> None:
    infections = case.believed(case.book.tables["infections"])
    reason = "The organism of an infection at a known site has a code of its own (guideline I.C.1.b)."
    for codes, organism in case.book.tables["organisms"].items() if infections else ():
        for problem in case.within(codes):
            if not problem.is_dropped:
                case.replace(problem, organism, "organism", reason)
    named = case.believed("A40 A41.0-A41.8 J13-J15 A04")
    for organism in [own for own in case.within(_ORGANISMS) if not own.is_dropped]:
        organism.after += infections
        organism.marks.add("has_infection" if infections else "no_infection")
        if any(not own.named.isdisjoint(organism.named) for own in named):
            organism.drop("Another code already names this organism (guideline I.C.1.b).")
