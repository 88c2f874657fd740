"""What a finding's status means for its code: nothing for one that is absent, only feared, or an outpatient's doubt."""

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL, UNCERTAIN


def apply_status(case: Case) -> None:
    last_denial: dict[str, int] = {}
    for problem in case.problems:
        if problem.status == ABSENT:
            last_denial[problem.label[:3]] = max(place.start for place in problem.places)
    for problem in case.problems:
        is_denied_later = last_denial.get(problem.label[:3], -1) > max(place.start for place in problem.places)
        if is_denied_later:
            problem.marks.add("denied_later")
        if problem.status == ABSENT:
            problem.drop("The note says that the patient does not have this (guideline I.A.19).")
        elif problem.status == HYPOTHETICAL:
            problem.drop("The note names this only as a risk, a precaution or a test (guideline I.A.19).")
        elif problem.status == UNCERTAIN and case.setting != INPATIENT:
            problem.drop("An uncertain diagnosis is not coded for an outpatient (guideline IV.H).")
        elif problem.status == UNCERTAIN and is_denied_later:
            problem.drop("This was suspected, and then ruled out (guideline II.H).")
        elif problem.status == UNCERTAIN:
            problem.reason = "An inpatient's uncertain diagnosis is coded as if it were established (guideline II.H)."
