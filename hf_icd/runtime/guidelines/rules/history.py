"""A resolved condition takes its code of personal history, and a relative's that of family history (I.C.21.c.4)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.terminology.references import names, within
from hf_icd.runtime.text.clinical.statuses import FAMILY, HISTORICAL, PRESENT, STATUSES

_CANCER, _FAMILY_CODES = "C00-C80 C7A D00-D09", "Z80-Z84"
_PAST = "A condition that no longer exists takes a code of personal history (guideline I.C.21.c.4)."
_PAST_CANCER = "A cancer that is gone and no longer treated takes a code of personal history (guideline I.C.2.m)."
_RELATIVES = "A relative's condition takes a code of family history, if any (guideline I.C.21.c.4)."


def apply_history(case: Case) -> None:
    is_treated = bool(case.signals("cancer_treatment", (PRESENT, HISTORICAL)))
    has_spread = any(problem.status == PRESENT for problem in case.within("C77-C79"))
    free = [] if is_treated or has_spread else case.signals("cancer_free", STATUSES)
    free_at = {signal.place.statement.number for signal in free if _speaks_of_cancer(case, signal.place)}
    for problem in [problem for problem in case.problems if not problem.is_dropped]:
        if problem.status == FAMILY and not within(problem.label, _FAMILY_CODES):
            _recode(case, problem, "family_history", _RELATIVES)
        elif problem.label.startswith("Z85") and is_treated and problem.origin != "title":
            _restore_cancer(case, problem)
        elif within(problem.label, _CANCER) and problem.origin != "title":
            is_free = any(place.statement.number + step in free_at for place in problem.places for step in (0, 1))
            is_spread = within(problem.label, "C77-C79")
            if problem.status == HISTORICAL and (is_treated or is_spread):
                problem.status = PRESENT
            elif problem.status == HISTORICAL or (problem.status == PRESENT and is_free):
                _recode(case, problem, "personal_history", _PAST_CANCER)
        elif problem.status == HISTORICAL and within(problem.label, case.book.tables["resolving"]):
            _recode(case, problem, "personal_history", _PAST)
    table = case.book.tables["personal_history"]
    for reference, code in table if case.within([code for _, code in table]) else ():
        if (past := case.within([code])) and any(
            own.is_assessed and not own.is_dropped for own in case.within([reference])
        ):
            for problem in past:
                problem.marks.add("is_current")


def _speaks_of_cancer(case: Case, place: Place) -> bool:
    """ "No recurrence" in another listed problem, or under a label such as "CT head:", is about something else."""
    statement = place.statement
    if not (statement.place.marker or statement.has_tail):
        return True
    return any(not case.book.stems("cancer").isdisjoint(word.offers) for word in statement.words)


def _restore_cancer(case: Case, history: Problem) -> None:
    """ "History of breast cancer, on tamoxifen" is a current cancer, if the treatment is in the same sentence."""
    for place in history.places[:3]:
        parts = place.match.parts if place.match and case.says("cancer_treatment", place) else ()
        if cancer := next((part for part in parts if within(part.label, _CANCER)), None):
            reason = "A cancer that is still treated is current, and no history (guideline I.C.2.m)."
            case.replace(history, cancer.label, "index", reason)
            return


def _recode(case: Case, problem: Problem, table: str, reason: str) -> None:
    """The table lists the narrowest references first."""
    codes = (code for reference, code in case.book.tables[table] if names(reference, problem.label))
    code = next(codes, None)
    if code and (new := case.replace(problem, code, table, reason)):
        new.status = FAMILY if table == "family_history" else HISTORICAL
    else:
        problem.drop(reason)
