"""A resolved condition takes its code of personal history, and a relative's that of family history (I.C.21.c.4)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.terminology.references import names, within
from hf_icd.runtime.text.clinical.statuses import FAMILY, HISTORICAL, PRESENT

_CANCER, _FAMILY_CODES = "C00-C80 C7A D00-D09", "Z80-Z84"
_PAST = "A condition that no longer exists takes a code of personal history (guideline I.C.21.c.4)."
_PAST_CANCER = "A cancer that is gone and no longer treated takes a code of personal history (guideline I.C.2.m)."
_RELATIVES = "A relative's condition takes a code of family history, if any (guideline I.C.21.c.4)."


def apply_history(case: Case) -> None:
    is_treated = bool(case.signals("cancer_treatment"))
    is_free = bool(case.signals("cancer_free", ("present", "absent", "historical"))) and not is_treated
    for problem in [problem for problem in case.problems if not problem.is_dropped]:
        if problem.status == FAMILY and not within(problem.label, _FAMILY_CODES):
            _recode(case, problem, "family_history", _RELATIVES)
        elif within(problem.label, _CANCER) and problem.origin != "title":
            if problem.status == HISTORICAL and is_treated:
                problem.status = PRESENT
            elif problem.status == HISTORICAL or (problem.status == PRESENT and is_free):
                _recode(case, problem, "personal_history", _PAST_CANCER)
        elif problem.status == HISTORICAL:
            _recode(case, problem, "personal_history", _PAST)


def _recode(case: Case, problem: Problem, table: str, reason: str) -> None:
    """The table lists the narrowest references first."""
    codes = (code for reference, code in case.book.tables.get(table, ()) if names(reference, problem.label))
    code = next(codes, None)
    if code and (new := case.replace(problem, code, table, reason)):
        new.status = FAMILY if table == "family_history" else HISTORICAL
    else:
        problem.drop(reason)
