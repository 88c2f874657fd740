"""The ICD-10-PCS guidelines that act between codes, and on a whole note."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.procedures.axes import KEYHOLE, OPEN
from hf_icd.runtime.guidelines.procedures.finding import Procedure, Recoder

_INSPECTION, _SUPPLEMENT = "JU"
_ENDOSCOPIC = "8"
_WALLS = ("0WQ", "0YQ")  # Where a hernia is repaired.
_OF_LABOR = ("10", "3E033VJ", "3E0P7VZ", "0W8N")
_ABDOMINAL = "DFTU"  # Body systems.
_UPPER_TRACT = "0123456789A"  # Body parts of the gastrointestinal system, down to the jejunum.
# Operation → those on the same body part that are steps of it (B3.1b, B3.18).
_STEPS = {"T": "BNQ9LC", "R": "BTQD", "S": "HQ", "6": "BTQ", "U": "Q", "G": "HU", "1": "Q", "B": "DQ"}


def reinforce_hernias(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """A repair with mesh is a Supplement."""
    if case.signals("mesh"):
        for repair in [own for own in procedures if own.label.startswith(_WALLS)]:
            recode(repair, f"{repair.label[:2]}{_SUPPLEMENT}{repair.label[3:5]}JZ", [5])


def convert_to_open(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """An operation that went on in the open is open, beside the look that began it (B3.2d)."""
    if converted := case.signals("converted"):
        abdominal = [own for own in procedures if own.label[0] == "0" and own.label[1] in _ABDOMINAL]
        for procedure in abdominal:
            if procedure.label[4] == KEYHOLE and procedure.label[2] != _INSPECTION:
                recode(procedure, procedure.label[:4] + OPEN + procedure.label[5:], [4])
        for first in abdominal[:1]:
            label = "0FJ44ZZ" if first.label[:2] == "0F" else "0DJD4ZZ" if first.label[:2] == "0D" else "0WJG4ZZ"
            look = Procedure(label, [converted[0].place, *first.places], mentions=first.mentions, marks={"converted"})
            look.reason = "The look before a conversion to open surgery has a code of its own (PCS guideline B3.2d)."
            procedures.append(look)


def drop_mothers(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """The delivery is the mother's procedure, and never the newborn's (C1)."""
    if case.signals("newborn_is_patient") and not case.signals("postpartum"):
        for delivery in [own for own in procedures if own.label.startswith(_OF_LABOR)]:
            delivery.drop("This was done to the newborn's mother (PCS guideline C1).")


def drop_steps(believed: list[Procedure], procedures: list[Procedure]) -> None:
    """What is only a step of another procedure has no code."""
    wholes = list({own.label: own for own in believed}.values())
    for procedure in procedures:
        for whole in wholes:
            if _is_step(procedure, whole.label):
                section = "B3.11a" if procedure.label[2] == _INSPECTION else "B3.1b"
                procedure.drop(f"This is a part of {whole.label}, so it has no code (PCS guideline {section}).")
                break


def _is_step(procedure: Procedure, whole: str) -> bool:
    own = procedure.label
    if own == "10E0XZZ":
        return whole.startswith("10D0")
    if own[0] != "0" or whole[0] != "0" or own == whole or "converted" in procedure.marks:
        return False
    if own[2] != _INSPECTION:
        is_same_part = own[1] == whole[1] and own[3] == whole[3]
        return is_same_part and own[2] in _STEPS.get(whole[2], "") and own[-1] != "X" and own[4] == whole[4]
    if whole[2] == _INSPECTION or own[4] != whole[4]:
        return False
    if own[4] == _ENDOSCOPIC and own[1] == whole[1] == "D":
        return (own[3] in _UPPER_TRACT) == (whole[3] in _UPPER_TRACT)
    return (
        own[4] != _ENDOSCOPIC
        or own[1] == whole[1]
        or own[:4] + whole[1] in ("0DJ0F", "0DJ0W", "0DJ06", "0DJDW", "0TJBV")
    )
