"""brat's standoff annotations. The code is an entity's type, or is in a note on it or a normalisation of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hf_icd.data.files.sources import FileFault
from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.columns import system_named
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.table_notes import Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Span
from hf_icd.runtime.terminology.systems import has_free_labels

_ENTITY = re.compile(r"(T\w+)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_NOTE = re.compile(r"#\w*\s+\S+ (\S+)\s(.*)")
_REFERENCE = re.compile(r"N\w+\s+\S+ (\S+) (?:([^\s:]+):)?(\S+)(?:\s.*)?")
_OTHER_LINE = re.compile(r"[REAM*#]\w*\s.*")  # Relations, events and attributes hold no codes.
_FOREIGN = re.compile("snomed|sct|umls|mesh|wiki|icd.?9|cie.?9|icd.?o|cie.?o|loinc|rxnorm", re.IGNORECASE)


@dataclass
class _Entity:
    place: str
    type: str
    spans: list[Span]
    references: list[tuple[str, str]] = field(default_factory=list)  # database, code
    remarks: list[str] = field(default_factory=list)


def add_annotations(note: Note, lines: Iterable[str], name: str, reading: Reading) -> None:
    """Give a note the codes and evidence of its `.ann` file."""
    for entity in _entities(lines, note.text, name):
        try:
            labels = _labels(entity, reading)
        except IcdError as error:
            raise FileFault(entity.place, str(error)) from None
        note.codes += labels
        note.evidence += [{"code": label, "spans": entity.spans} for label in labels]


def _entities(lines: Iterable[str], text: str, name: str) -> Iterable[_Entity]:
    entities, links = {}, []
    for number, line in enumerate(lines, 1):
        place, line = f"{name}, line {number}", line.strip()
        if found := _ENTITY.fullmatch(line):
            entities[found[1]] = _Entity(place, found[2], _locate(found[3], found[4], text, place))
        elif found := _REFERENCE.fullmatch(line) or _NOTE.fullmatch(line):
            links.append((place, found))
        elif line and not _OTHER_LINE.fullmatch(line):
            raise FileFault(place, "It is not a brat annotation: fix or remove the line.")
    for place, link in links:
        if link[1] in entities and link.re is _NOTE:
            entities[link[1]].remarks.append(link[2])
        elif link[1] in entities:
            entities[link[1]].references.append((link[2] or "", link[3]))
        elif link[1].startswith("T"):
            raise FileFault(place, f"It refers to {link[1]}, which the file doesn't have: fix or remove the line.")
    return entities.values()


def _labels(entity: _Entity, reading: Reading) -> list[str]:
    if has_free_labels(reading.systems):
        cells = [code for _, code in entity.references] or entity.remarks or [entity.type]
        return [label for cell in cells for label in reading.codes(cell, entity.place)]
    named = system_named(entity.type)
    sure = [(code, system_named(source) or named) for source, code in entity.references if not _FOREIGN.search(source)]
    likely = [(cell, named) for cell in [entity.type.replace("_", "."), *entity.remarks] if _is_code(cell, reading)]
    if not sure + likely:
        reading.notices.add(
            entity.place, "An entity has no ICD-10 code as its type, note or reference, and is left out."
        )
    labels = [label for cell, system in sure + likely for label in reading.codes(cell, entity.place, system)]
    return list(dict.fromkeys(labels))


def _is_code(cell: str, reading: Reading) -> bool:
    """Tell a code from a type such as `Disease`, or from a remark."""
    try:
        return bool(list(find_codes(cell, reading.systems[:1])))
    except IcdError:
        return False


def _locate(offsets: str, quoted: str | None, text: str, place: str) -> list[Span]:
    pairs = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
    for moved in _placings(pairs, text):
        words = " ".join(text[start:end] for start, end in moved).split()
        if all(0 <= start < end <= len(text) for start, end in moved) and (not quoted or words == quoted.split()):
            return [{"start": start, "end": end} for start, end in moved]
    raise FileFault(place, "Its offsets don't give its words in the .txt file: use the text that was annotated.")


def _placings(pairs: list[tuple[int, int]], text: str) -> Iterator[list[tuple[int, int]]]:
    """Yield the offsets as they are, then as they would be had the file's line endings or its BOM changed since."""
    yield pairs
    yield [(start - 1, end - 1) for start, end in pairs]
    if "\r\n" in text:
        positions = [match.start() for match in re.finditer(r"\r\n|.|\Z", text, re.DOTALL)]
    else:
        positions = [index for index, letter in enumerate(text + " ") for _ in range(1 + (letter == "\n"))]
    if all(max(pair) < len(positions) for pair in pairs):
        yield [(positions[start], positions[end]) for start, end in pairs]
