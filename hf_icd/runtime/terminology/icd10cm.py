"""ICD-10-CM, the US diagnosis codes."""

import re

from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.dotted import DottedSystem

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


class Icd10Cm(DottedSystem):
    """Labels such as `E11.9` and `S72.001A`."""

    name = code_set = "icd10cm"
    title = "ICD-10-CM"
    task = DIAGNOSIS
    fhir_uri = "http://hl7.org/fhir/sid/icd-10-cm"
    labels = re.compile(r"[A-Z][0-9A-Z]{0,2}(?:\.[0-9A-Z+]+)?", re.IGNORECASE)
    chapters = _CHAPTERS
    family_history = ("Z80", "Z81", "Z82", "Z83", "Z84")
    encounter_at = len("S72.001")

    def ancestors(self, label: str) -> list[str]:
        """The X of W19.XXXA only fills a place."""
        return [code for code in super().ancestors(label) if not code.endswith(".X")]
