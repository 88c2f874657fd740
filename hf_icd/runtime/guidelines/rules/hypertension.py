"""Hypertension is presumed to cause heart failure, other heart disease and chronic kidney disease (I.C.9.a)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.rules.links import is_unrelated
from hf_icd.runtime.terminology.references import within

_FAILURE, _HEART, _KIDNEY, _LATE_KIDNEY = "I50", "I51.4 I51.5 I51.7 I51.89 I51.9", "N18", "N18.5 N18.6"
_REASONS = {
    "I11": "Hypertension with heart disease takes a combination code (guideline I.C.9.a.1).",
    "I12": "Hypertension with chronic kidney disease takes a combination code (guideline I.C.9.a.2).",
    "I13": "Hypertension with heart and chronic kidney disease takes a combination code (guideline I.C.9.a.3).",
}


def combine_hypertension(case: Case) -> None:
    if case.believed("N18.6"):
        for stage in case.believed("N18.1-N18.5"):
            stage.drop("End stage renal disease is coded without a stage beside it (guideline I.C.14.a.1).")
    pressures = case.believed("I10-I13")
    if not pressures and (crisis := case.believed("I16")):
        reason = "A hypertensive crisis is coded with the hypertension behind it (guideline I.C.9.a.10)."
        pressures = list(filter(None, [case.derive("I10", crisis[:1], "hypertension", reason)]))
    if not pressures:
        return
    failure, heart, kidney = (
        [problem for problem in case.believed(codes) if not is_unrelated(case, problem)]
        for codes in (_FAILURE, _HEART, _KIDNEY)
    )
    has_failure = bool(failure or case.believed("I11.0 I13.0 I13.2"))
    has_heart = bool(has_failure or heart or case.believed("I11 I13"))
    has_kidney = bool(kidney or case.believed("I12 I13"))
    is_late = bool(case.believed(f"{_LATE_KIDNEY} I12.0 I13.11 I13.2"))
    if has_heart and has_kidney:
        label = ("I13.2" if is_late else "I13.0") if has_failure else "I13.11" if is_late else "I13.10"
    elif has_heart or has_kidney:
        label = ("I11.0" if has_failure else "I11.9") if has_heart else "I12.0" if is_late else "I12.9"
    else:
        return
    reason, parts = _REASONS[label[:3]], [*(failure or heart)[:1], *kidney[:1]]
    for pressure in pressures:
        if combined := case.replace(pressure, label, "hypertension", reason, parts):
            for part in (*failure, *kidney):
                part.after.append(combined)
    for part in heart:
        if within(part.label, "I51.7 I51.9"):
            part.drop(reason)
