"""The WHO's ICD-10, and the national editions that extend it, such as ICD-10-GM, -AM and -CA."""

import re

from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.dotted import DottedSystem
from hf_icd.runtime.terminology.icd10cm import Icd10Cm

# The chapters that end elsewhere than ICD-10-CM's.
_RANGES = {span[:3]: span for span in ("C00-D48", "E00-E90", "K00-K93", "O00-O99", "Q00-Q99", "S00-T98")}
_RANGES |= {"F01": "F00-F99", "V00": "V01-Y98"}
_CHAPTERS = {_RANGES.get(span[:3], span): title for span, title in Icd10Cm.chapters.items()}


class Icd10(DottedSystem):
    """Labels such as `I64` and `E11.9`. Which codes there are depends on the edition, so only a catalogue knows."""

    name = code_set = "icd10"
    title = "ICD-10"
    task = DIAGNOSIS
    fhir_uri = "http://hl7.org/fhir/sid/icd-10"
    labels = re.compile(r"[A-Z]\d\d(?:\.[0-9A-Z]+)?", re.IGNORECASE)
    chapters = _CHAPTERS
    family_history = Icd10Cm.family_history

    def spell(self, code: str) -> str:
        """Some countries pad a code of three characters: I64X."""
        return super().spell(code).removesuffix(".X")
