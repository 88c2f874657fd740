"""Tell from a note who the patient is, and what kind of encounter this is."""

from hf_icd.runtime.core.interface import AUTO, INPATIENT, OUTPATIENT
from hf_icd.runtime.guidelines.case import Case, Patient
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT, UNCERTAIN

_AFFIRMED = (PRESENT, HISTORICAL, UNCERTAIN)
_TRIMESTER_STARTS = {"first_trimester": 0, "second_trimester": 14, "third_trimester": 28}  # Weeks.
_OLDEST_MOTHER = 60


def describe(case: Case, setting: str) -> None:
    """Fill in the case's setting, patient and facts."""
    case.setting = _setting(case) if setting == AUTO else setting
    case.patient = patient = _patient(case)
    facts = ["female"] * (patient.sex == "F") + ["male"] * (patient.sex == "M")
    if patient.has_delivered:
        facts.append("delivered")
    elif patient.is_postpartum:
        facts.append("postpartum")
    if patient.is_pregnant or patient.has_delivered:
        weeks = patient.weeks or 40 * patient.has_delivered
        started = [name for name, start in _TRIMESTER_STARTS.items() if weeks > 0 and weeks >= start]
        facts += started[-1:] + ["pregnant"] * (not patient.has_delivered)
    case.facts = frozenset().union(*(case.book.stems(f"fact_{name}") for name in facts))


def ambient_stems(case: Case) -> frozenset[str]:
    """Give the stems under which to look up every finding of this patient: "anemia" as "anemia in pregnancy"."""
    patient = case.patient
    states = {"newborn": patient.is_newborn, "pregnant": patient.is_pregnant or patient.has_delivered}
    states |= {"delivered": patient.has_delivered, "postpartum": patient.is_postpartum}
    return frozenset().union(*(case.book.stems(f"fact_{name}") for name, holds in states.items() if holds))


def ruled_out_by(case: Case, label: str) -> str | None:
    """Give "age" or "sex" if the patient's rules a code out."""
    patient = case.patient
    for sex, ages in case.book.edits(label):
        if patient.sex and sex not in (None, patient.sex):
            return "sex"
        if patient.age is not None and ages and not ages[0] <= int(patient.age) <= ages[1]:
            return "age"
    return None


def misfit(case: Case, label: str) -> float:
    """Give what a match loses because its code doesn't suit the patient."""
    patient = case.patient
    is_foreign = (label[0] == "O" and not patient.is_obstetric) or (label[0] == "P" and not patient.is_newborn)
    return 1.5 if ruled_out_by(case, label) else 0.4 * is_foreign


def _setting(case: Case) -> str:
    """A note that tells nothing is an outpatient's, for whom less is coded."""
    inside, outside, plainly = set(case.said(INPATIENT)), set(case.said(OUTPATIENT)), len(case.said("hospital_stay"))
    return INPATIENT if 3 * plainly + len(inside) > len(outside) else OUTPATIENT


def _patient(case: Case) -> Patient:
    patient = Patient()
    ages = [(signal, 1.0) for signal in case.signals("age_years", _AFFIRMED)[:1]]
    ages += [(signal, 1 / 12) for signal in case.signals("age_months", _AFFIRMED)[:1]]
    ages += [(signal, 0) for signal in case.signals("age_days", _AFFIRMED)[:1]]
    if ages:  # An age in days may be that of a wound, or of the patient's baby.
        is_baby = bool(case.signals("newborn_is_patient"))
        signal, years = min(ages, key=lambda age: (not (age[1] or is_baby), age[0].place.start))
        patient.age = signal.number * years
    female, male = (3 * len(case.signals(sex)[:1]) + len(case.said(f"{sex}_pronoun")) for sex in "FM")
    patient.sex = "F" if female > 3 * male else "M" if male > 3 * female else None
    is_mother = bool(case.signals("mother_is_patient")) and not case.signals("newborn_is_patient")
    is_baby = bool(case.signals("newborn_is_patient") or (case.signals("newborn") and not patient.age))
    patient.is_newborn = patient.age == 0 or (is_baby and not is_mother)
    if patient.is_newborn:
        patient.age, patient.sex = 0, None
    elif patient.sex != "M" and (patient.age is None or 9 <= patient.age <= _OLDEST_MOTHER):
        patient.is_pregnant = bool(case.signals("pregnant"))
        is_after = bool(case.signals("postpartum"))
        patient.has_delivered = bool(case.signals("delivered")) and (patient.is_pregnant or not is_after)
        patient.is_postpartum = is_after and (patient.has_delivered or not patient.is_pregnant)
    weeks = case.signals("weeks") or case.signals("weeks_loosely")
    if weeks and (patient.is_pregnant or patient.has_delivered or patient.is_newborn):
        patient.weeks = int(weeks[0].number)
    return patient
