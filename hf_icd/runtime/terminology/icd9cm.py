"""ICD-9-CM, the US codes until October 2015: diagnoses, and the procedures of its volume 3."""

import re

from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE, Chapter, Relatives
from hf_icd.runtime.terminology.dotted import DottedSystem

_DIAGNOSES = {
    "001-139": "Infectious and parasitic diseases",
    "140-239": "Neoplasms",
    "240-279": "Endocrine, nutritional, metabolic and immune",
    "280-289": "Blood and blood-forming organs",
    "290-319": "Mental disorders",
    "320-389": "Nervous system and sense organs",
    "390-459": "Circulatory system",
    "460-519": "Respiratory system",
    "520-579": "Digestive system",
    "580-629": "Genitourinary system",
    "630-679": "Pregnancy, childbirth and puerperium",
    "680-709": "Skin and subcutaneous tissue",
    "710-739": "Musculoskeletal system",
    "740-759": "Congenital conditions",
    "760-779": "Perinatal conditions",
    "780-799": "Symptoms, signs and ill-defined conditions",
    "800-999": "Injury and poisoning",
    "E000-E999": "External causes",
    "V01-V91": "Health status and contact with services",
}
_PROCEDURES = {
    "00": "Not elsewhere classified",
    "01-05": "Nervous system",
    "06-07": "Endocrine system",
    "08-16": "Eye",
    "17": "Other miscellaneous procedures",
    "18-20": "Ear",
    "21-29": "Nose, mouth and pharynx",
    "30-34": "Respiratory system",
    "35-39": "Cardiovascular system",
    "40-41": "Blood and lymphatic system",
    "42-54": "Digestive system",
    "55-59": "Urinary system",
    "60-64": "Male genital organs",
    "65-71": "Female genital organs",
    "72-75": "Obstetrics",
    "76-84": "Musculoskeletal system",
    "85-86": "Skin and breast",
    "87-99": "Diagnostic and therapeutic procedures",
}


class Icd9Cm(DottedSystem):
    """Labels such as `250.00`, `V58.67` and `E885.9`."""

    name = code_set = "icd9cm"
    title = "ICD-9-CM"
    task = DIAGNOSIS
    fhir_uri = "http://hl7.org/fhir/sid/icd-9-cm"
    labels = re.compile(r"(?:\d{3}|V\d\d)(?:\.\d\d?)?|E[089]\d\d(?:\.\d)?", re.IGNORECASE | re.ASCII)
    chapters = _DIAGNOSES
    family_history = ("V16", "V17", "V18", "V19")

    def category_length(self, label: str) -> int:
        return len("E885" if label.startswith("E") else "250")


class Icd9Procedures(DottedSystem):
    """Labels such as `39.95`. Only the dot's place tells them from diagnoses: `3995` is this, or else 399.5."""

    name = "icd9proc"
    code_set = Icd9Cm.code_set
    title = "ICD-9-CM procedure"
    task = PROCEDURE
    fhir_uri = Icd9Cm.fhir_uri
    labels = re.compile(r"\d\d(?:\.\d\d?)?", re.ASCII)
    chapters = _PROCEDURES

    def category_length(self, label: str) -> int:
        return len("39")

    def chapter(self, label: str) -> Chapter:
        key, title = super().chapter(label)
        return Chapter(key, f"Procedures {title}")

    def relatives(self, label: str) -> Relatives:
        """The "+" keeps these names apart from those of diagnoses."""
        return Relatives(*(f"{name}+" for name in super().relatives(label)))
