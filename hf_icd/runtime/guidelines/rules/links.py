""" "With" and "in", in the index, presume that two conditions are related, unless the note says not (I.A.15)."""

from collections import defaultdict
from collections.abc import Iterator

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.terminology.references import lineage, within
from hf_icd.runtime.text.clinical.stems import WITHOUT

_REASON = 'The index links these conditions by "with" or "in", so they share a code (guideline I.A.15).'
_DIABETES, _PLAIN_DIABETES = "E08-E13", "E11.9"
_COMBINED = "D63 E08-E13 I11-I13"
_OWN_RULES = "I10-I13 O S T Z"
_NEAR, _BESIDE = 60, 25  # Characters.


def apply_links(case: Case) -> None:
    partners: dict[str, list[Problem]] = defaultdict(list)
    words = {problem: _words(case, problem) for problem in case.believed("A-N R")}
    for problem, stems in words.items():
        for stem in stems:
            partners[stem].append(problem)
    for head in [problem for problem in words if not within(problem.label, _OWN_RULES)]:
        best: dict[Problem, tuple[int, str, frozenset[str]]] = {}
        for stems, label in _links(case, head):
            for partner in partners[min(stems, key=lambda stem: len(partners[stem]))]:
                if stems <= words[partner] and _may_link(case, head, partner, stems):
                    best[partner] = max(best.get(partner, (0, "", stems)), (len(stems), label, stems))
        is_diabetes = within(head.label, _DIABETES)  # It keeps a code for each complication.
        is_open = not is_diabetes and (case.tabular.is_vague(head.label) or _is_without(case, head.label))
        for partner, (_, label, stems) in best.items() if head.is_believed else ():
            if label[:3] == partner.label[:3] != head.label[:3] and not case.tabular.is_vague(partner.label):
                continue  # The partner's own code already holds the link.
            if is_open and not _is_asked_for(case, label, head.label):
                combined = case.replace(head, label, "link", _REASON, [partner])
            elif is_open or is_diabetes:
                combined = case.derive(label, [partner, head], "link", _REASON)
            else:
                continue
            if combined is not None and combined is not partner:
                _settle_partner(case, combined, partner, stems)


def _settle_partner(case: Case, combined: Problem, partner: Problem, stems: frozenset[str]) -> None:
    """A combination code stands for its parts, unless the tabular list asks for one of them too (I.B.9)."""
    tabular = case.tabular
    if tabular.says_code_first(combined.label, partner.label):
        combined.after.append(partner)
    elif tabular.says_code_also(combined.label, partner.label) or tabular.says_code_first(
        partner.label, combined.label
    ):
        partner.after.append(combined)
    elif not within(combined.label, case.book.tables["keep_partner"]):
        covered = stems | tabular.stems(combined.label) | case.book.stems("modifiers")
        if tabular.needed(partner.label) <= covered or (tabular.is_vague(partner.label) and partner.named <= covered):
            partner.drop(_REASON)


def _is_asked_for(case: Case, combined: str, part: str) -> bool:
    tabular = case.tabular
    return combined[:3] != part[:3] and (
        tabular.says_code_first(combined, part) or tabular.says_code_also(combined, part)
    )


def is_unrelated(case: Case, problem: Problem) -> bool:
    """Tell whether the note denies a link: "not due to her diabetes"."""
    return any(case.says("unrelated", place, _NEAR, _NEAR) for place in problem.places[:5])


def _links(case: Case, head: Problem) -> Iterator[tuple[frozenset[str], str]]:
    """The index lists the links of each type of diabetes, and most fully those of type 2."""
    is_diabetes = within(head.label, _DIABETES)
    starts = {place.match.label for place in head.places if place.match and place.match.label[:3] == head.label[:3]}
    for start in [_PLAIN_DIABETES] if is_diabetes else sorted({*starts, *lineage(head.label)}):
        for stems, label in case.book.links.get(start, ()):
            if not within(label, case.book.tables["unpresumed"]):
                own = head.label[:3] + label[3:] if is_diabetes and within(label, _DIABETES) else label
                yield frozenset(stems.split()), own


def _words(case: Case, problem: Problem) -> frozenset[str]:
    own = (word.stem for place in problem.places[:5] if place.match for word in place.match.words)
    return case.tabular.needed(problem.label).union(own)


def _may_link(case: Case, head: Problem, partner: Problem, stems: frozenset[str]) -> bool:
    """The partner must be the very thing that the link names: an obstruction, and not just any code with that word."""
    if partner.label[:3] == head.label[:3] or within(partner.label, case.book.tables["own_cause"]):
        return False
    if within(partner.label, _COMBINED):
        return False  # It is a combination already.
    own = case.tabular.needed(partner.label) - case.book.stems("modifiers")
    is_named = within(head.label, _DIABETES) or own <= stems | case.tabular.stems(head.label)
    is_beside = any(0 <= theirs.start - ours.end < _BESIDE for theirs in partner.places[:5] for ours in head.places[:5])
    is_beside = is_beside and case.tabular.is_vague(partner.label) and bool(head.statements & partner.statements)
    return (is_named or is_beside) and not (is_unrelated(case, partner) or is_unrelated(case, head))


def _is_without(case: Case, label: str) -> bool:
    return any(stem.startswith(WITHOUT) for stem in case.tabular.stems(label))
