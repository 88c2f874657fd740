"""ICD-10-CM, the US diagnosis codes."""

import re
from bisect import bisect_right

from hf_icd.runtime.terminology.code_system import DIAGNOSIS, Chapter, CodeSystem

_FAMILY_HISTORY = ("Z80", "Z81", "Z82", "Z83", "Z84")
_CHAPTERS = {
    "A00-B99": "Infectious and parasitic diseases",
    "C00-D49": "Neoplasms",
    "D50-D89": "Blood and immune system",
    "E00-E89": "Endocrine, nutritional and metabolic",
    "F01-F99": "Mental and behavioural",
    "G00-G99": "Nervous system",
    "H00-H59": "Eye and adnexa",
    "H60-H95": "Ear and mastoid process",
    "I00-I99": "Circulatory system",
    "J00-J99": "Respiratory system",
    "K00-K95": "Digestive system",
    "L00-L99": "Skin and subcutaneous tissue",
    "M00-M99": "Musculoskeletal system",
    "N00-N99": "Genitourinary system",
    "O00-O9A": "Pregnancy, childbirth and puerperium",
    "P00-P96": "Perinatal conditions",
    "Q00-QA0": "Congenital conditions",
    "R00-R99": "Symptoms, signs and findings",
    "S00-T88": "Injury and poisoning",
    "U00-U85": "Special purposes",
    "V00-Y99": "External causes",
    "Z00-Z99": "Health status and contact with services",
}
_RANGES = list(_CHAPTERS)
_STARTS = [span[:2] for span in _RANGES]


class Icd10Cm(CodeSystem):
    """Labels are upper case, with a dot after the category: `E11.9`."""

    name = "icd10cm"
    title = "ICD-10-CM"
    task = DIAGNOSIS
    fhir_uri = "http://hl7.org/fhir/sid/icd-10-cm"
    labels = re.compile(r"[A-Z][0-9A-Z]{0,2}(?:\.[0-9A-Z+]+)?", re.IGNORECASE)
    has_tree = True
    encounter_at = len("S72.001")

    def spell(self, code: str) -> str:
        code = code.strip().upper().replace(".", "")
        return f"{code[:3]}.{code[3:]}" if len(code) > 3 else code

    def chapter(self, label: str) -> Chapter:
        span = _RANGES[max(bisect_right(_STARTS, label[:2]) - 1, 0)]
        return Chapter(span, f"{span} {_CHAPTERS[span]}")

    def is_family_history(self, label: str) -> bool:
        return label.startswith(_FAMILY_HISTORY)

    def ancestors(self, label: str) -> list[str]:
        """The X of W19.XXXA only fills a place."""
        return [code for code in super().ancestors(label) if not code.endswith(".X")]

    def children(self, label: str, descendants: list[str]) -> list[str]:
        length = max(len(label) + 1, len("E11.9"))
        return sorted({code[:length] for code in descendants})

    def nameable(self, label: str) -> list[str]:
        """The 7th character tells the encounter, which no phrase names."""
        return [label[: len(example)] for example in ("S72", "S72.0", "S72.00", "S72.001")]
