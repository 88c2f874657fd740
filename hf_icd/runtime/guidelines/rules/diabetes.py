"""Diabetes has one type, which is 2 unless the note says another (I.C.4.a)."""

from hf_icd.runtime.guidelines.case import Case

_DEFAULT = "E11"


def settle_type(case: Case) -> None:
    stated = case.believed("E08-E10 E13")
    for problem in case.believed(_DEFAULT) if stated else ():
        reason = "The note gives the type of diabetes, which holds for all its codes (guideline I.C.4.a.1)."
        case.replace(problem, stated[0].label[:3] + problem.label[3:], "diabetes", reason)
    if case.believed("O24.4"):
        for problem in case.believed("E11.9 Z79.4 Z79.84"):
            problem.drop("Gestational diabetes has a code of its own, which tells its treatment (guideline I.C.15.i).")


def drop_uncomplicated(case: Case) -> None:
    for plain in case.believed(["E08-E13 ???9"]):
        if others := [other for other in case.believed([plain.label[:3]]) if other is not plain]:
            for other in others:
                other.places += plain.places[:1]
            plain.drop(f"Diabetes with a complication is coded as {others[0].label} (guideline I.C.4.a).")
