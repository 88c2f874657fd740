"""Codes from brat's annotations. The code is an entity's type, or is in a note on it or a normalisation of it."""

import re
from collections.abc import Iterable

from hf_icd.data.files.sources import FileFault
from hf_icd.data.notes.columns import squash, system_named, version_named
from hf_icd.data.notes.layouts import is_code
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.row_codes import Reading
from hf_icd.data.notes.standoff import Entity, read_entities
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import has_free_labels, system_of

_FOREIGN = re.compile("snomed|sct|umls|mesh|wiki|icd.?o|cie.?o|loinc|rxnorm", re.IGNORECASE)
# What an attribute's name or value, or a relation's type, says of a finding.
_DENIED = re.compile("(is)?neg(at(ed|ion|ive|es)|ad[oa]|acion|ativ[oa])?|absent|ausente|denied|ruledout|notpresent")
_UNREAL = re.compile("(is)?(hypothetical|hipotetic[oa]|conditional|generic)")
_RELATIVE = re.compile("(is)?famil(y|iar|ymember|yhistory)|(associatedwith)?someoneelse|notpatient|nonpatient")
_UNCERTAIN = re.compile("(is)?(speculat(ion|ed)|uncertain(ty)?|possible|probable|suspected|hedged?|especulacion)")
_OFF = re.compile("false|no|0|none|pos(itive)?|affirm(ed|ative)|present|certain|not(neg.*|famil.*|hypo.*|spec.*)|non.*")


def add_annotations(note: Note, lines: Iterable[str], name: str, reading: Reading) -> None:
    """Give a note the codes and evidence of its `.ann` file."""
    for entity in read_entities(lines, note.text, name):
        if entity.is_broken or not entity.spans:
            flaw = "runs over a line break" if entity.is_broken else "is empty"
            reading.notices.add(entity.place, f"An entity's text {flaw}, and it is left out.")
            continue
        try:
            labels = _asserted(_labels(entity, reading), entity, reading)
        except IcdError as error:
            raise FileFault(entity.place, str(error)) from None
        note.codes += labels
        note.evidence += [{"code": label, "spans": entity.spans} for label in labels]


def _labels(entity: Entity, reading: Reading) -> list[str]:
    if has_free_labels(reading.systems):
        cells = [key for _, key, _ in entity.references] or entity.remarks or [entity.type]
        return [label for cell in cells for label in reading.codes(cell, entity.place)]
    named = system_named(entity.type)
    found = [
        (cell, system_named(source) or named)
        for source, key, text in entity.references
        if not _FOREIGN.search(source) and version_named(source) in (None, reading.version)
        for cell in _code_in(key, text, reading)
    ]
    found += [
        (cell, named) for cell in [entity.type.replace("_", "."), *entity.remarks] if is_code(cell, reading.systems)
    ]
    if not found:
        remark = f"An entity has no ICD-{reading.version} code as its type, note or reference, and is left out."
        reading.notices.add(entity.place, remark)
    labels = [label for cell, system in found for label in reading.codes(cell, entity.place, system)]
    return list(dict.fromkeys(labels))


def _code_in(key: str, text: str, reading: Reading) -> list[str]:
    """A reference's id is the code, or else a database's key: the code then starts its text."""
    first = [word for word in text.split()[:1] if is_code(word, reading.systems) and not word.isdigit()]
    if is_code(text, reading.systems) and (key.isdigit() or not is_code(key, reading.systems)):
        return [text]
    if not key.isdigit():
        return [key] if is_code(key, reading.systems) or not first else first
    is_procedure = reading.version == 10 and len(key) == len("0016070")
    return first or ([key] if is_procedure or is_code(key, reading.systems) else [])


def _asserted(labels: list[str], entity: Entity, reading: Reading) -> list[str]:
    """Keep the codes of a finding that the patient has."""
    marks = [squash(kind) for kind in entity.relations]
    for name, value in entity.attributes:
        marks += [squash(value)] if _OFF.fullmatch(squash(value)) else [squash(name), squash(value)]
        if squash(name) == "polarity" and value == "-1":
            marks.append("negated")
        elif squash(name) in ("experiencer", "subject") and squash(value) == "other":
            marks.append("family")
    if not labels:
        return labels
    if any(map(_DENIED.fullmatch, marks)) or any(map(_UNREAL.fullmatch, marks)):
        reading.notices.add(entity.place, "An entity is marked as negated or hypothetical, and is left out.")
        return []
    if any(map(_RELATIVE.fullmatch, marks)):
        kept = [label for label in labels if system_of(label, reading.systems).is_family_history(label)]
        if kept != labels:
            reading.notices.add(entity.place, "An entity is marked as someone else's, and is left out.")
        return kept
    if any(map(_UNCERTAIN.fullmatch, marks)):
        reading.notices.add(entity.place, "An entity is marked as uncertain. Its code is kept, as for a hospital stay.")
    return labels
