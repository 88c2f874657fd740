"""Short English names for the top of each tree, which code lists don't carry."""

from hf_icd.runtime.codes import ICD10CM, ICD10PCS

_CHAPTERS = {
    "A00-B99": "Infections",
    "C00-D49": "Neoplasms",
    "D50-D89": "Blood and immunity",
    "E00-E89": "Endocrine, nutritional and metabolic",
    "F01-F99": "Mental and behavioural",
    "G00-G99": "Nervous system",
    "H00-H59": "Eye",
    "H60-H95": "Ear",
    "I00-I99": "Circulatory system",
    "J00-J99": "Respiratory system",
    "K00-K95": "Digestive system",
    "L00-L99": "Skin",
    "M00-M99": "Musculoskeletal system",
    "N00-N99": "Genitourinary system",
    "O00-O9A": "Pregnancy and childbirth",
    "P00-P96": "Perinatal period",
    "Q00-QA0": "Congenital and genetic",
    "R00-R99": "Symptoms and findings",
    "S00-T88": "Injury and poisoning",
    "U00-U85": "Special purposes",
    "V00-Y99": "External causes",
    "Z00-Z99": "Health status and contact with services",
}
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


def chapter_of(label: str, system: str) -> tuple[str, str] | None:
    """Give the range and the name of a diagnosis's chapter or a procedure's section."""
    if system == ICD10CM:  # By first code alone, since `D4A` would sort after its chapter's last, `D49`.
        return max((chapter for chapter in _CHAPTERS.items() if chapter[0][:3] <= label), default=None)
    return (label[0], _SECTIONS[label[0]]) if system == ICD10PCS and label[0] in _SECTIONS else None
