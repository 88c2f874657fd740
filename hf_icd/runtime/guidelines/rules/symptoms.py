"""A symptom is coded only when no diagnosis explains it (I.B.4 to I.B.6)."""

from collections import defaultdict

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.reader import Statement

_REASON = "This is a usual part of {}, so it is not coded beside it (guideline I.B.5)."
_CAUSES = "A-N Q S T"


def is_symptom(case: Case, label: str) -> bool:
    return within(label, case.book.tables["symptoms"]) and not within(label, case.book.tables["not_symptoms"])


def drop_integral(case: Case) -> None:
    diagnoses = {problem for problem in case.believed(f"{_CAUSES} O P U") if not is_symptom(case, problem.label)}
    by_sentence: dict[Statement, list[tuple[Problem, Place]]] = defaultdict(list)
    for diagnosis in sorted(diagnoses, key=lambda problem: problem.label):
        for place in diagnosis.places:
            by_sentence[place.statement].append((diagnosis, place))
    for symptoms, causes in case.book.tables["integral"].items():
        if not (found := [symptom for symptom in case.within(symptoms) if not symptom.is_dropped]):
            continue
        explaining = [cause for cause in case.believed(causes) if cause in diagnoses]
        for symptom in found:
            for cause in explaining:
                if _is_same_place(case, symptom, cause) and not case.tabular.says_code_also(cause.label, symptom.label):
                    symptom.drop(_REASON.format(cause.label))
                    break
    for symptom in case.problems:
        if not symptom.is_dropped and is_symptom(case, symptom.label):
            if any(place.statement in by_sentence for place in symptom.places if place.opens_problem):
                symptom.marks.add("beside_diagnosis")
            if stated := _stated_cause(case, symptom, by_sentence):
                symptom.drop(f"The note puts this down to {stated.label}, so it is not coded (guideline I.B.5).")


def _stated_cause(
    case: Case, symptom: Problem, by_sentence: dict[Statement, list[tuple[Problem, Place]]]
) -> Problem | None:
    """Find the diagnosis in "headache due to sinusitis". A drug's effect is still coded."""
    for place in symptom.places[:3]:
        for cause, own in by_sentence.get(place.statement, ()):
            between = Place(place.statement, place.end, own.start, place.status)
            is_drug = within(cause.label, "T36-T50") or case.tabular.says_code_also(cause.label, symptom.label)
            if 0 < own.start - place.end < 60 and not is_drug and case.says("due_to", between, 0, 0):
                return cause
    return None


def _is_same_place(case: Case, symptom: Problem, cause: Problem) -> bool:
    """Pain in one joint or limb is not explained by a disease of another, or of the other side."""
    if not within(symptom.label, case.book.tables["local_symptoms"]):
        return True
    own, theirs = (problem.said | case.tabular.needed(problem.label) for problem in (symptom, cause))
    sides, regions = case.book.stems("left") | case.book.stems("right"), _regions(case, own)
    if own & sides and theirs & sides and not own & theirs & sides:
        return False
    return not regions or not _regions(case, theirs) or bool(regions & _regions(case, theirs))


def _regions(case: Case, stems: frozenset[str]) -> set[str]:
    names = (name for name in case.book.reader.usage.words if name.startswith("region_"))
    return {name for name in names if not case.book.stems(name).isdisjoint(stems)}
