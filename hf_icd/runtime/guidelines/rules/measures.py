"""Codes that are read from a number, and go only with a diagnosis: BMI and NIHSS (I.B.14)."""

import re

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT, STATUSES

_WEIGHT, _STROKE = "E40-E46 E66 R63.6 R64 F50", "I63"
_ADULT, _MOST_NIHSS = 20, 42


def apply_measures(case: Case) -> None:
    weight, bmi = case.believed(_WEIGHT), case.signals("bmi", (PRESENT, HISTORICAL))
    is_adult = case.patient.age is None or case.patient.age >= _ADULT
    if weight and bmi and is_adult and not case.patient.is_obstetric and (label := _bmi_code(case, bmi[-1].number)):
        reason = "The BMI is coded from its number, beside a diagnosis of weight (guideline I.B.14)."
        case.derive(label, weight[:1], "measure", reason, [bmi[-1].place])
    stroke, nihss = case.believed(_STROKE), case.signals("nihss", STATUSES)
    if stroke and nihss and nihss[0].number <= _MOST_NIHSS:
        reason = "The first NIHSS score is coded after an acute stroke (guideline I.C.18.i)."
        if score := case.derive(f"R29.7{int(nihss[0].number):02}", stroke[:1], "measure", reason, [nihss[0].place]):
            score.after += stroke
    for codes in ("Z68", "R29.7", "R40.21-R40.24"):
        _drop_unread(case, codes)


def _drop_unread(case: Case, codes: str) -> None:
    """Words alone never give these codes. A model's own stands, unless a number has given another."""
    stated = [problem for problem in case.within(codes) if not problem.is_dropped]
    read = [problem for problem in stated if problem.sources]
    for problem in stated:
        if problem not in read and problem.origin != "title" and (read or problem.given is None):
            problem.drop("This is coded only from its number, beside a diagnosis (guideline I.B.14).")


def _bmi_code(case: Case, value: float) -> str | None:
    """Read the ranges off the adults' descriptions, since an edition may divide them anew."""
    for label in case.tabular.catalog.descendants("Z68", ICD10CM):
        title = case.tabular.describe(label)
        numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", title)]
        is_range = label < "Z68.5" and case.tabular.is_final(label) and numbers
        if is_range and ("greater" in title or int(value * 10 + 1e-6) <= round(numbers[-1] * 10)):
            return label
    return None
