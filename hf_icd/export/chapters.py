"""The chapters of ICD-10-CM and the sections of ICD-10-PCS, under short names."""

from bisect import bisect_right

from hf_icd.runtime.terminology.systems import ICD10CM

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


def chapter_of(label: str, system: str) -> tuple[str, str]:
    """Give a key that sorts chapters in their order, and the chapter's name."""
    if system == ICD10CM:
        span = _RANGES[max(bisect_right(_STARTS, label[:2]) - 1, 0)]
        return f"0{span}", f"{span} {_CHAPTERS[span]}"
    return f"1{label[0]}", f"Procedures {label[0]}: {_SECTIONS.get(label[0], 'Unknown section')}"
