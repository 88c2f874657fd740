"""What a finding's status means for its code: nothing for one that is absent, only feared, or an outpatient's doubt."""

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL, UNCERTAIN

_WHOLE = 0.7  # A denial with less of its words explained is of something else: "no pneumonia vaccine given".


def apply_status(case: Case) -> None:
    for problem in case.problems:
        is_denied_later = problem.status != ABSENT and _is_denied_later(case, problem)
        if is_denied_later:
            problem.marks.add("denied_later")
        if problem.status == ABSENT:
            problem.drop("The note says that the patient does not have this (guideline I.A.19).")
        elif problem.status == HYPOTHETICAL:
            problem.drop("The note names this only as a risk, a precaution or a test (guideline I.A.19).")
        elif problem.status == UNCERTAIN and case.setting != INPATIENT:
            problem.drop("An uncertain diagnosis is not coded for an outpatient (guideline IV.H).")
        elif problem.status == UNCERTAIN and within(problem.label, case.book.tables["confirmed_only"]):
            problem.drop("This infection is coded only when it is confirmed (guideline I.C.1, I.C.10.c).")
        elif problem.status == UNCERTAIN and is_denied_later:
            problem.drop("This was suspected, and then ruled out (guideline II.H).")
        elif problem.status == UNCERTAIN:
            problem.reason = "An inpatient's uncertain diagnosis is coded as if it were established (guideline II.H)."


def _is_denied_later(case: Case, problem: Problem) -> bool:
    """ "No pneumonia" denies an aspiration pneumonia too, but "no STEMI" leaves an NSTEMI standing."""
    if not (denials := [other for other in case.within([problem.label[:3]]) if other.status == ABSENT]):
        return False
    last, named = max(place.start for place in problem.places), problem.named
    return any(
        place.start > last and (other.label == problem.label or place.named <= named) and place.explained > _WHOLE
        for other in denials
        for place in other.places
    )
