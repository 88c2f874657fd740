"""ICD-10-PCS, the US procedure codes. Each of a code's seven characters is one axis."""

import re

from hf_icd.runtime.terminology.code_system import PROCEDURE, Chapter, CodeSystem, Relatives

# How many characters a code has, up to each of these axes.
_BODY_SYSTEM, _OPERATION, _BODY_PART, _QUALIFIER = 2, 3, 4, 7
_SECTIONS = {
    "0": "Medical and surgical",
    "1": "Obstetrics",
    "2": "Placement",
    "3": "Administration",
    "4": "Measurement and monitoring",
    "5": "Extracorporeal assistance",
    "6": "Extracorporeal therapies",
    "7": "Osteopathic",
    "8": "Other procedures",
    "9": "Chiropractic",
    "B": "Imaging",
    "C": "Nuclear medicine",
    "D": "Radiation therapy",
    "F": "Rehabilitation and audiology",
    "G": "Mental health",
    "H": "Substance abuse treatment",
    "X": "New technology",
}


class Icd10Pcs(CodeSystem):
    """Labels are upper case and undotted, so `B020` (a head CT) stays apart from the diagnosis `B02.0` (zoster)."""

    name = "icd10pcs"
    title = "ICD-10-PCS"
    code_set = "icd10cm"
    task = PROCEDURE
    fhir_uri = "http://www.cms.gov/Medicare/Coding/ICD10"
    labels = re.compile(r"[0-9A-Z]{1,7}", re.IGNORECASE)
    has_dots = False
    has_tree = True

    def spell(self, code: str) -> str:
        return code.strip().upper().replace(".", "")

    def chapter(self, label: str) -> Chapter:
        """Its sections serve as chapters."""
        return Chapter(label[0], f"Procedures {label[0]}: {_SECTIONS.get(label[0], 'Unknown section')}")

    def is_composed(self, label: str) -> bool:
        return len(label) == _QUALIFIER

    def nameable(self, label: str) -> list[str]:
        """CodiEsp's coders stopped at the body part where a note says no more."""
        return [label[:_BODY_PART], label[:_QUALIFIER]] if len(label) >= _BODY_PART else []

    def relatives(self, label: str) -> Relatives:
        """The "+" keeps these names apart from those of diagnoses."""
        return Relatives(*(f"{label[:length]}+" for length in (_BODY_PART, _OPERATION, _BODY_SYSTEM)))

    def kin_prefix(self, label: str) -> str:
        return label[:_BODY_PART]

    def ending(self, label: str) -> str:
        """The section, and then the approach, device and qualifier."""
        return label[0] + label[_BODY_PART:]
