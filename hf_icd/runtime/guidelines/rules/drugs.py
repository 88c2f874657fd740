"""Drugs: long-term use (I.C.21.c.3), and poisoning, adverse effects and underdosing (I.C.19.e)."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.statuses import ABSENT, HISTORICAL, PRESENT, UNCERTAIN

_ACCIDENTAL, _SELF_HARM, _ADVERSE, _UNDERDOSING = "1256"
_NONCOMPLIANCE = {"for_cost": "Z91.120", "forgetting": "Z91.138", "": "Z91.128"}  # By the signal of its cause.
_CHEMOTHERAPY = "T45.1"
_NEAR = 45  # Characters.
_POISONING = "A drug that was taken wrongly is a poisoning, coded first, with its intent (guideline I.C.19.e.5.b)."
_REASONS = {
    _ACCIDENTAL: _POISONING,
    _SELF_HARM: _POISONING,
    _ADVERSE: "The drug behind an adverse effect is coded after the effect (guideline I.C.19.e.5.a).",
    _UNDERDOSING: "Taking less of a drug than prescribed is coded as underdosing (guideline I.C.19.e.5.c).",
}


def propose_drugs(case: Case) -> None:
    long_term: dict[str, list[Place]] = defaultdict(list)
    harms: dict[tuple[str, str], list[Place]] = defaultdict(list)
    poisoning = _SELF_HARM if case.signals("self_harm") else _ACCIDENTAL
    named = (place for problem in case.within("A-R") for place in problem.places)
    in_names = {word.start for place in named if place.match for word in place.match.words}  # "Insulin resistance"
    for place, stem, status_code in _drugs(case):
        if place.status not in (PRESENT, HISTORICAL, UNCERTAIN):
            if place.status == ABSENT and case.says("underdosing", place, _NEAR, 0):  # "Has not been taking it."
                harms[stem, _UNDERDOSING].append(place)
            continue
        if case.says("poisoning", place, _NEAR, _NEAR // 2):
            harms[stem, poisoning].append(place)
            continue
        if _is_blamed(case, place):
            harms[stem, _ADVERSE].append(place)
        elif case.says("underdosing", place, 2 * _NEAR, _NEAR):
            harms[stem, _UNDERDOSING].append(place)
        if status_code and place.start not in in_names and not case.says("stopped", place, _NEAR // 2, _NEAR // 2):
            long_term[status_code].append(place)
    for label, places in long_term.items():
        case.propose(label, places, "long_term", "The patient takes this drug long term (guideline I.C.21.c.3).")
    for (stem, intent), places in harms.items():
        if intent != _ADVERSE or (stem, poisoning) not in harms:
            case.propose(stem + intent, places, f"drug_{intent}", _REASONS[intent])


def settle_drugs(case: Case) -> None:
    """A named drug replaces an unnamed one, and an adverse effect follows the finding that it caused."""
    harms = case.believed("T36-T50")
    by_sentence: dict[Statement, list[Problem]] = defaultdict(list)
    for problem in case.believed("A-R T78"):
        for statement in problem.statements:
            by_sentence[statement].append(problem)
    for harm in harms:
        if (harm.label.startswith("T50.9") and any(not other.label.startswith("T50.9") for other in harms)) or (
            harm.origin == "index"
            and any(own.origin[:4] == "drug" and own.statements & harm.statements for own in harms)
        ):
            harm.drop("The drug is named, so it has a code of its own (guideline I.C.19.e).")
        elif harm.origin == f"drug_{_ADVERSE}":
            effects = by_sentence[harm.places[0].statement]
            if nearest := min(effects, key=partial(_distance, harm.places[0]), default=None):
                harm.after += [*effects, _as_induced(case, nearest, harm)]
    for underdosing in [harm for harm in harms if harm.origin == f"drug_{_UNDERDOSING}"][:1]:
        causes = (name for name in _NONCOMPLIANCE if case.signals(name, (PRESENT, ABSENT, HISTORICAL)))
        reason = "The reason for underdosing has a code of its own (guideline I.C.19.e.5.c)."
        added = case.derive(_NONCOMPLIANCE[next(causes, "")], [underdosing], "underdosing", reason)
        for other in case.believed("Z91.12-Z91.14 Z91.19"):
            if other is not added:
                other.drop(reason)
    for vague in case.believed("T88.7") if harms else ():
        vague.drop("The drug is named, so it has a code of its own (guideline I.C.19.e).")


def _distance(drug: Place, effect: Problem) -> int:
    own = (place for place in effect.places if place.statement is drug.statement)
    return min(min(abs(place.start - drug.end), abs(drug.start - place.end)) for place in own)


def _as_induced(case: Case, effect: Problem, harm: Problem) -> Problem:
    """Many conditions have a code of their own for when a drug caused them."""
    added = case.book.stems("fact_drug") | case.book.stems("fact_chemotherapy" * harm.label.startswith(_CHEMOTHERAPY))
    match = effect.places[0].match
    if match is None or effect.is_dropped or not added.isdisjoint(case.tabular.stems(effect.label)):
        return effect
    cores = frozenset(match.term.stems), case.tabular.needed(effect.label)
    label = next(filter(None, (case.look_up(core, added) for core in cores)), "")
    reason = "A drug caused this, so it has a code of its own (guideline I.C.19.e.5.a)."
    is_condition = (label < "S" and label[:1] == effect.label[0]) or (effect.label[0] == "R" and "A" < label < "R")
    return (is_condition and case.replace(effect, label, "induced", reason)) or effect


def _drugs(case: Case) -> Iterator[tuple[Place, str, str]]:
    for statement in case.reading.statements:
        starts, ends, _, words = statement.pieces
        for start, end, ((stem, status_code), *_) in case.book.drug_names.longest(words):
            span, named = (starts[start], ends[end - 1]), frozenset([words[start]])
            yield Place(statement, *span, statement.statuses[start], None, named), stem, status_code


def _is_blamed(case: Case, place: Place) -> bool:
    if case.says("blamed_before", Place(place.statement, place.start, place.start, place.status), _NEAR, 0):
        return True
    return case.says("blamed_after", Place(place.statement, place.end, place.end, place.status), 0, _NEAR // 2)
