"""Code systems and the one spelling of a code, its label.

Labels are upper case. Diagnoses are dotted and procedures are not, so `B02.0` (zoster) and `B020` (a head CT) stay
apart in one list.
"""

from collections.abc import Sequence

ICD10CM = "icd10cm"
ICD10PCS = "icd10pcs"
OTHER = "other"
SYSTEMS = (ICD10CM, ICD10PCS, OTHER)
TASK_SYSTEMS = {"diagnosis": (ICD10CM,), "procedure": (ICD10PCS,), "all": (ICD10CM, ICD10PCS)}


def to_label(code: str, system: str) -> str:
    """Spell a code as a label: `to_label("e119", "icd10cm") == "E11.9"`. No ICD-10 rule applies to `other`."""
    code = code.strip()
    if system == OTHER:
        return code
    code = code.upper().replace(".", "")
    return f"{code[:3]}.{code[3:]}" if system == ICD10CM and len(code) > 3 else code


def system_of(label: str, systems: Sequence[str]) -> str:
    """Tell which of a model's systems a label belongs to."""
    if len(systems) == 1:
        return systems[0]
    is_category = len(label) <= 3 and label[:1].isalpha()
    return ICD10CM if "." in label or is_category else ICD10PCS
