"""Codes of pregnancy take precedence, with the weeks of gestation and the outcome of delivery (I.C.15)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.terminology.references import lineage, names

_PRECEDENCE = "In pregnancy and after it, a condition takes a code of chapter 15 first (guideline I.C.15.a.1)."
_ENDED = "O00-O08"  # No weeks are given for these.
_FEWEST_WEEKS, _MOST_WEEKS = 8, 42


def apply_obstetrics(case: Case) -> None:
    patient = case.patient
    if not patient.is_obstetric:
        return
    if not case.signals("incidental_pregnancy"):
        for problem in case.believed("A-N Z22.33 Z98.891"):
            _give_precedence(case, problem)
    signal = next(iter(case.signals("pregnant") + case.signals("delivered") + case.signals("postpartum")))
    anchor = Problem("", [signal.place], belief=max((own.belief for own in case.believed("O Z33 Z34")), default=0.8))
    if patient.has_delivered:
        _complete_delivery(case, anchor)
    elif patient.is_pregnant and not case.believed("O Z32-Z34"):
        case.derive(
            "Z34.9", [anchor], "obstetric", "A pregnancy without complication takes Z34 (guideline I.C.15.b.1)."
        )
    for plain in case.believed("Z33.1 Z34 Z32.01") if case.believed("O") else ():
        plain.drop(_PRECEDENCE)
    for stated in case.within("Z3A"):
        if stated.origin != "title" and (patient.weeks or stated.given is None):
            stated.drop("The weeks of gestation are coded from their number (guideline I.C.21.c.11).")
    if patient.weeks and not case.believed(_ENDED):
        weeks = patient.weeks
        label = "Z3A.01" if weeks < _FEWEST_WEEKS else "Z3A.49" if weeks > _MOST_WEEKS else f"Z3A.{weeks:02}"
        place = (case.signals("weeks") or case.signals("weeks_loosely"))[0].place
        reason = "The weeks of gestation go with a pregnancy's codes (guideline I.C.21.c.11)."
        case.derive(label, [anchor], "weeks", reason, [place])
        if weeks >= 40 and patient.has_delivered and case.signals("past_forty_weeks"):
            case.derive("O48.0", [anchor], "obstetric", "The pregnancy is past 40 weeks (guideline I.C.15).", [place])


def _give_precedence(case: Case, problem: Problem) -> None:
    for reference, code, keeps in case.book.tables["in_pregnancy"]:
        if names(reference, problem.label):
            if case.believed([code[:5]]) and not keeps:
                problem.drop(_PRECEDENCE)
            elif not keeps:
                case.replace(problem, code, "obstetric", _PRECEDENCE)
            elif first := next(iter(case.believed([code])), None) or case.derive(
                code, [problem], "obstetric", _PRECEDENCE
            ):
                problem.after.append(first)
            return


def _complete_delivery(case: Case, anchor: Problem) -> None:
    place, childbirth = case.signals("delivered")[0].place, case.book.stems("fact_childbirth")
    for problem in case.believed("O"):
        said = case.tabular.needed(problem.label) - case.facts - case.book.stems("fact_pregnant") | childbirth
        others = (specify(case.tabular, above, said).label for above in lineage(problem.label)[1:3] if len(above) > 3)
        if label := next((other for other in others if childbirth <= case.tabular.stems(other)), None):
            case.replace(
                problem, label, "obstetric", "At a delivery, the code in childbirth is used (guideline I.C.15.a.3)."
            )
    complications = [problem for problem in case.believed("O") if problem.label not in ("O80", "O82")]
    for plain in case.believed("O80 O82") if complications else ():
        plain.drop("O80 and O82 are for a delivery with no other code of chapter 15 (guideline I.C.15.n.1).")
    is_twins = bool(case.believed("O30.0") or case.signals("twins"))
    is_stillborn = bool(case.believed("O36.4") or case.signals("stillborn"))
    if not (complications or is_twins or is_stillborn or case.believed("O80 O82")):
        label = "O82" if case.signals("cesarean") else "O80"
        case.derive(label, [anchor], "obstetric", "A delivery without complication (guideline I.C.15.n.1).", [place])
    for plain in case.believed("O80 Z37.0") if is_twins or is_stillborn else ():
        plain.drop("This is only for a single live birth (guideline I.C.15.n.3).")
    if not case.believed("Z37"):
        label = ("Z37.3" if is_stillborn else "Z37.2") if is_twins else "Z37.1" if is_stillborn else "Z37.0"
        case.derive(label, [anchor], "outcome", "Every delivery has a code of outcome (guideline I.C.15.b.5).", [place])
    for birth in case.believed("Z38 P"):
        birth.drop("A newborn's codes never go on the mother's record (guideline I.C.16.a.1).")
