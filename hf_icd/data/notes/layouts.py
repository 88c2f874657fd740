"""Which of a table's columns has each role."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault
from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.columns import Header, says_codes, squash, version_column
from hf_icd.data.notes.row_codes import CodeColumns, Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import has_free_labels

_RECORD_KEYS = ("id", "text", "codes")


@dataclass
class TableLayout:
    """`roles` lists the columns that every row is read by, whatever keys it has."""

    text: str
    id: str | None
    codes: CodeColumns
    encounter: str | None
    patient: str | None
    setting: str | None
    date: str | None
    roles: list[str]


def is_record(names: Iterable[str]) -> bool:
    """Tell whether these are the keys of this package's own schema, beside which any others mean nothing."""
    keys = set(names)
    return keys >= set(_RECORD_KEYS) and bool(keys & {"evidence", "format_version"})


def find_layout(names: list[str], sample: list[Row], table: str, reading: Reading) -> TableLayout:
    header, columns = Header(names, table), reading.columns
    encounter = header.named(columns.encounter, "--encounter-column") if columns.encounter else None
    encounter = encounter or next((n for n in names if reading.admissions and squash(n) == reading.admissions), None)
    patient = header.named(columns.patient, "--patient-column") if columns.patient else None
    usual: dict[str, str] = {key: key for key in _RECORD_KEYS if is_record(names) and key not in (encounter, patient)}
    given_id = header.id(columns.id) if columns.id else None
    text = header.text(columns.text or usual.get("text"), [given_id, encounter, patient])
    owners = ["note"] if encounter else ["note", "visit"] if patient else ["note", "visit", "patient"]
    taken = [text, encounter, patient]
    note_id = given_id or header.id(usual.get("id"), taken, owners, lambda name: _is_unique(name, text, sample))
    patient = patient or ("patient" if usual and "patient" in names else header.patient([text]))
    codes = header.codes(columns.codes or usual.get("codes"), [text, note_id]) if reading.systems else []
    if len(codes) > 1 and not columns.codes:
        codes = _without_words(codes, sample, table, reading)
    if reading.needs_codes and not codes:
        raise header.no_codes()
    setting = header.named(columns.setting, "--setting-column") if columns.setting else None
    date = header.named(columns.date, "--date-column") if columns.date else None
    version = version_column(names)
    roles = [text, note_id, encounter, patient, setting, date, version, *(codes if columns.codes else codes[:1])]
    return TableLayout(
        text, note_id, CodeColumns(codes, version), encounter, patient, setting, date, list(filter(None, roles))
    )


def _is_unique(name: str, text: str, sample: list[Row]) -> bool:
    """Tell whether a column gives each note of the sample an id of its own."""
    texts: dict[str, str] = {}
    for row in sample:
        if not row.fault and (own := cell_text(row.cells.get(text))):
            key = cell_text(row.cells.get(name))
            if not key or texts.setdefault(key, own) != own:
                return False
    return True


def _without_words(names: list[str], sample: list[Row], table: str, reading: Reading) -> list[str]:
    """Leave out a column such as `diagnosis` where it holds the descriptions of another column's codes."""
    doubtful = [name for name in names if not says_codes(name)]
    if has_free_labels(reading.systems):
        if doubtful and len(doubtful) < len(names):
            raise FileFault(table, f"Any of {', '.join(names)} could hold the labels: choose with --codes-column.")
        return names

    def has_words(name: str) -> bool:
        cells = [cell for row in sample if (cell := cell_text(row.cells.get(name)))]
        is_worded = any(re.search(r"[^\W\d]{5}", cell) for cell in cells)
        return is_worded and not any(is_code(cell, reading.systems) for cell in cells)

    words = dict.fromkeys(filter(has_words, doubtful))
    if words and len(words) < len(names):
        reading.notices.add(table, f"Not read as codes, since they hold words: the columns {', '.join(words)}.")
        return [name for name in names if name not in words]
    return names


def is_code(cell: str, systems: Sequence[str]) -> bool:
    """Tell codes, or a block of them, from words and numbers."""
    blocks: list[bool] = []
    try:
        return bool(list(find_codes(cell, systems[:1], on_block=lambda: blocks.append(True))) or blocks)
    except IcdError:
        return False
