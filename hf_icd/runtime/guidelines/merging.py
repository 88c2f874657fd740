"""One problem gives one code, however often and in whatever words a note names it."""

from collections import defaultdict
from typing import NamedTuple

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.specifying import Choice, specify

TITLE, MODEL = "title", "model"  # Origins, beside the index and the rules.


class Finding(NamedTuple):
    """One place that names a code. `given` is a model's score for it."""

    label: str
    place: Place
    origin: str = "index"
    given: float | None = None


def merge(case: Case, found: list[Finding], status: str) -> list[Problem]:
    """Join the findings of a category wherever one code says what each of them says."""
    tabular, alike = case.tabular, defaultdict(list)
    for named in found:
        fixed = named.origin == TITLE or (named.origin == MODEL and not tabular.is_vague(named.label))
        alike[named.label, frozenset() if fixed else named.place.said & tabular.vocabulary(named.label[:3])].append(
            named
        )
    singles = []
    for (label, said), own in alike.items():
        is_settled = own[0].origin == TITLE or not tabular.has(label)
        choice = Choice(label) if is_settled else specify(tabular, label, case.facts | said)
        singles.append((choice, label, said, own))
    if len(singles) > 1:
        singles.sort(key=lambda single: (-len(tabular.needed(single[0].label)), -len(single[2]), single[0].label))
    merged: list[tuple[Problem, str, frozenset[str]]] = []
    for choice, label, said, own in singles:
        scores = [named.given for named in own if named.given is not None]
        problem = Problem(choice.label, [named.place for named in own], status, own[0].origin, guesses=choice.guesses)
        problem.given = max(scores, default=None)
        for number, (other, start, heard) in enumerate(merged):
            joint = other.label
            if choice.label != joint:
                joint = specify(tabular, start, case.facts | heard | said).label if tabular.has(start) else joint
                is_open = tabular.is_vague(choice.label) or not tabular.is_final(label) or choice.guesses
                meant = tabular.needed(choice.label) & (said | tabular.needed(label))
                kept = tabular.needed(other.label) & (heard | tabular.needed(start))
                says = tabular.meaning(joint)
                is_near = choice.label[:5] == other.label[:5] and bool(meant)
                if not ((is_open or is_near) and meant | kept <= says):
                    continue
                other.marks.add("has_vaguer")
            other.label, merged[number] = joint, (other, start, heard | said)
            other.take_in(problem)
            break
        else:
            problem.take_in(problem)
            merged.append((problem, label, said))
    return [problem for problem, _, _ in merged]
