"""One problem gives one code: no "anemia" beside "iron deficiency anemia" (I.B.18)."""

from collections import defaultdict

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.statuses import PRESENT

_REASON = "The note says more of this, so {} is coded in its place (guideline I.B.18)."
_SURE = 0.05  # A match that costs less has no gap.
_RIVALS = 20


def absorb_vague(case: Case) -> None:
    """A specific problem takes the places of a vague one whose words it holds, before either is weighed."""
    live = [problem for problem in case.within("A-T") if not problem.is_dropped]
    holders: dict[str, list[Problem]] = defaultdict(list)
    words = {problem: problem.named | case.tabular.needed(problem.label) for problem in live}
    for problem in live:
        is_sure = any(place.match is None or place.match.cost < _SURE for place in problem.places)
        if is_sure and (problem.status == PRESENT or problem.is_assessed):
            for stem in words[problem]:
                holders[stem].append(problem)
    for vague in live:
        if not (case.tabular.is_vague(vague.label) or vague.guesses or within(vague.label, "E11.9 R52")):
            continue
        own = frozenset().union(*(place.match.term.stems for place in vague.places if place.match))
        core = case.tabular.needed(vague.label)
        fitting = [other for other in _holding(holders, own) if own < words[other] and _is_kind_of(case, other, vague)]
        fitting += [
            other
            for other in _holding(holders, core)
            if core <= words[other] and other.statements & vague.statements and _overlap(other, vague)
            if _is_kind_of(case, other, vague) and not case.tabular.is_vague(other.label)
        ]
        if fitting:
            specific = max(fitting, key=lambda other: other.places[0].worth)
            if vague.is_assessed and not specific.is_assessed:
                specific.marks.add("assessed_vaguely")
            specific.take_in(vague)
            vague.drop(_REASON.format(specific.label))


def drop_vague(case: Case) -> None:
    """Once problems are believed: an unspecified code goes where another of its subcategory or family stands."""
    for vague in case.believed("A-T"):
        if case.tabular.is_vague(vague.label) and vague.origin != "title":
            stem = vague.label[:3] if vague.label[4:5] == "9" else vague.label[: min(len(vague.label), 7) - 1]
            family = case.book.tables["families"].get(vague.label[:5], stem if len(stem) > 2 else "")
            others = [other for other in case.believed(family.rstrip(".")) if other is not vague]
            others = [other for other in others if _says_more(case, other, vague)]
            if others and (family != stem or not within(vague.label, case.book.tables["mixed_categories"])):
                others[0].belief = max(others[0].belief, vague.belief)
                vague.drop(_REASON.format(others[0].label))


def _says_more(case: Case, other: Problem, vague: Problem) -> bool:
    """The other side of the body says no more."""
    sides = case.book.stems("left") | case.book.stems("right")
    own, theirs = (case.tabular.stems(problem.label) & sides for problem in (vague, other))
    return not (own and theirs and own != theirs)


def _holding(holders: dict[str, list[Problem]], stems: frozenset[str]) -> list[Problem]:
    return min((holders[stem] for stem in sorted(stems)), key=len, default=[])[:_RIVALS]


def _overlap(one: Problem, other: Problem) -> bool:
    return any(a.start < b.end and b.start < a.end for a in one.places[:_RIVALS] for b in other.places[:_RIVALS])


def _is_kind_of(case: Case, specific: Problem, vague: Problem) -> bool:
    if specific.is_dropped or specific.label == vague.label or case.tabular.says_code_also(specific.label, vague.label):
        return False
    if case.tabular.says_code_first(specific.label, vague.label) or within(
        specific.label, case.book.tables["keep_partner"]
    ):
        return specific.label[:3] == vague.label[:3]
    is_near = specific.label[0] == vague.label[0] and vague.label[0] != "R"
    shared = case.tabular.needed(vague.label) & case.tabular.needed(specific.label)
    return (specific.label[0] != "R" and bool(is_near or shared)) or vague.label[:3] == specific.label[:3]
