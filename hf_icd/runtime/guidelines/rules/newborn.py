"""A newborn's record opens with the birth, and has none of the mother's codes (I.C.16)."""

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem

_LOW_WEIGHTS = (  # Under so many grams.
    *((500, "P07.01"), (750, "P07.02"), (1000, "P07.03"), (1250, "P07.14")),
    *((1500, "P07.15"), (1750, "P07.16"), (2000, "P07.17"), (2500, "P07.18")),
)
_TERM, _EXTREME, _LEAST = 37, 28, 22  # Weeks.


def apply_newborn(case: Case) -> None:
    if not case.patient.is_newborn:
        return
    for mothers in case.believed("O Z3A Z37 Z33 Z34"):
        mothers.drop("The mother's codes never go on a newborn's record (guideline I.C.16.a.1).")
    born = case.signals("born", ("present", "historical"))
    if born and case.setting == INPATIENT and not case.signals("born_earlier", ("present", "historical")):
        is_twin, by_cesarean = (bool(case.signals(name, ("present", "historical"))) for name in ("twin", "cesarean"))
        label = f"Z38.{3 * is_twin}{int(by_cesarean)}"
        reason = "The birth is the principal diagnosis of a newborn's first stay (guideline I.C.16.a.2)."
        birth = case.derive(label, [Problem("", [born[0].place], belief=0.95)], "birth", reason)
        for other in case.believed("Z38"):
            if other is not birth:
                other.drop(reason)
    grams = case.signals("grams", ("present", "historical"))
    if grams and (weight := float(grams[0].found[1].replace(",", "").replace(".", ""))) < _LOW_WEIGHTS[-1][0]:
        label = next(label for limit, label in _LOW_WEIGHTS if weight < limit)
        reason = "A low birth weight is coded by its grams, before the weeks of gestation (guideline I.C.16.d)."
        for stated in case.believed("P07"):
            case.derive(label, [stated], "measure", reason, [grams[0].place])
            if stated.label in ("P07.00", "P07.10"):
                stated.drop(reason)
    if (weeks := case.patient.weeks) and weeks < _TERM:
        label = f"P07.3{weeks - _EXTREME + 1}" if weeks >= _EXTREME else f"P07.2{max(weeks - _LEAST, 0) + 1}"
        reason = "Prematurity is coded by the weeks of gestation (guideline I.C.16.d)."
        for preterm in case.believed("P07.2 P07.3"):
            if by_weeks := case.replace(preterm, label, "weeks", reason):
                by_weeks.after += case.believed("P07.0 P07.1")
