"""From a table's rows to notes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from numbers import Number
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault
from hf_icd.data.notes.care import date_in, setting_in
from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.columns import Columns, Header, says_codes, system_named
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import MAX_CHARACTERS, Mention, Span
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import SYSTEMS, TASK_SYSTEMS, has_free_labels

RECORDS_VERSION = 1
_RECORD_KEYS = ("id", "text", "codes")
_SAMPLE_ROWS = 50
_LEFT_OUT: dict[str | None, str] = {
    DIAGNOSIS: "Diagnosis codes are left out, as the task is procedures. To keep them, train with --task all.",
    PROCEDURE: "Procedure codes are left out, as the task is diagnoses. To keep them, train with --task all.",
}


@dataclass
class Reading:
    """How to read notes, and what came up while reading.

    Attributes:
        systems: the code systems in play; none if codes are not wanted.
        needs_codes: a table must have a column of codes.
    """

    columns: Columns = field(default_factory=Columns)
    systems: Sequence[str] = ()
    needs_codes: bool = False
    notices: Notices = field(default_factory=Notices)

    def codes(self, cell: Any, place: str, named: str | None = None, spelled: bool = False) -> list[str]:
        """Give a cell's labels of the systems in play."""
        found = list(find_codes(cell, self.systems, named, spelled))
        for system in {system for _, system in found} - set(self.systems):
            self.notices.add(place, _LEFT_OUT[SYSTEMS[system].task])
        return [label for label, system in found if system in self.systems]


@dataclass
class _Layout:
    text: str
    id: str | None
    codes: list[str]
    encounter: str | None
    patient: str | None
    setting: str | None
    date: str | None


def table_notes(rows: Iterable[Row], table: str, reading: Reading) -> Iterator[Note | BadRecord]:
    """Yield a note or a bad record for each row. A note without an id is `numbered`, and its id is left empty."""
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE_ROWS))
    names = dict.fromkeys(name for row in sample if not row.fault for name in row.cells)
    layout = None
    for row in chain(sample, rows):
        _check_version(row)
        # Records of JSON need not all have the same keys.
        if not row.fault and (layout is None or not row.cells.keys() <= names.keys()):
            names |= dict.fromkeys(row.cells)
            layout = _find_layout(list(names), [*sample, row], table, reading)
        if layout is None:
            yield BadRecord(_shown(row, "id"), row.place, row.fault or "")
        elif row.fault or any(map(cell_text, row.cells.values())):
            try:
                yield _note(row, layout, reading)
            except IcdError as error:
                note_id, encounter = (_shown(row, name) for name in (layout.id, layout.encounter))
                yield BadRecord(note_id, row.place, str(error), encounter)


def check_text(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise IcdError(f"The note has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}: split it.")
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise IcdError("The text holds half of a surrogate pair, which is not Unicode: export it again.")
    return text


def _check_version(row: Row) -> None:
    version = cell_text(row.cells.get("format_version"))
    if version and not (version.isdecimal() and int(version) <= RECORDS_VERSION):
        cause = f"It has format version {version[:12]} and this hf_icd reads up to {RECORDS_VERSION}: upgrade hf_icd."
        raise FileFault(row.place, cause)


def _is_record(names: Iterable[str]) -> bool:
    """Tell whether these are the keys of this package's own schema, beside which any others mean nothing."""
    keys = set(names)
    return keys >= set(_RECORD_KEYS) and bool(keys & {"evidence", "format_version"})


def _find_layout(names: list[str], sample: list[Row], table: str, reading: Reading) -> _Layout:
    header, columns = Header(names, table), reading.columns
    encounter = header.named(columns.encounter, "--encounter-column") if columns.encounter else None
    patient = header.named(columns.patient, "--patient-column") if columns.patient else None
    usual: dict[str, str] = {key: key for key in _RECORD_KEYS if _is_record(names) and key not in (encounter, patient)}
    given_id = header.id(columns.id) if columns.id else None
    text = header.text(columns.text or usual.get("text"), [given_id, encounter, patient])
    note_id = given_id or header.id(usual.get("id"), [text, encounter, patient], bool(encounter or patient))
    codes = header.codes(columns.codes or usual.get("codes"), [text, note_id]) if reading.systems else []
    if len(codes) > 1 and not columns.codes:
        codes = _without_words(codes, sample, table, reading)
    if reading.needs_codes and not codes:
        raise header.no_codes()
    setting = header.named(columns.setting, "--setting-column") if columns.setting else None
    date = header.named(columns.date, "--date-column") if columns.date else None
    return _Layout(text, note_id, codes, encounter, patient, setting, date)


def _without_words(names: list[str], sample: list[Row], table: str, reading: Reading) -> list[str]:
    """Leave out a column such as `diagnosis` where it holds the descriptions of another column's codes."""
    doubtful = [name for name in names if not says_codes(name)]
    if has_free_labels(reading.systems):
        if doubtful and len(doubtful) < len(names):
            raise FileFault(table, f"Any of {', '.join(names)} could hold the labels: choose with --codes-column.")
        return names

    def has_words(name: str) -> bool:
        cells = [cell for row in sample if (cell := cell_text(row.cells.get(name)))]
        return any(re.search(r"[^\W\d]{5}", cell) for cell in cells) and not any(map(_has_code, cells))

    words = list(filter(has_words, doubtful))
    if words and len(words) < len(names):
        reading.notices.add(table, f"Not read as codes, since they hold words: the columns {', '.join(words)}.")
        return [name for name in names if name not in words]
    return names


def _has_code(cell: str) -> bool:
    try:
        return bool(list(find_codes(cell, TASK_SYSTEMS[DIAGNOSIS])))
    except IcdError:
        return False


def _note(row: Row, layout: _Layout, reading: Reading) -> Note:
    if row.fault:
        raise IcdError(row.fault)
    text = row.cells.get(layout.text)
    if row.short and text is None:
        raise IcdError("It ends before the column of text: quote a cell that holds a line break.")
    if row.short:
        reading.notices.add(row.place, "Fewer cells than the header has; the missing ones are read as empty.")
    if text is None or text != text:
        raise IcdError(f"It has no {layout.text!r}: give every note a text.")
    if not isinstance(text, str):
        raise IcdError(f"Its {layout.text!r} is of type {type(text).__name__}: give the text as a string.")
    note = Note(_key(row, layout.id) or "", check_text(text), row.place, numbered=layout.id is None)
    note.encounter, note.patient = _key(row, layout.encounter), _key(row, layout.patient)
    note.setting = setting_in(row.cells.get(layout.setting), layout.setting) if layout.setting else None
    note.day = date_in(row.cells.get(layout.date), layout.date) if layout.date else None
    spelled = _is_record(row.cells)
    for name in layout.codes:
        try:
            note.codes += reading.codes(row.cells.get(name), row.place, system_named(name), spelled)
        except IcdError as error:
            raise IcdError(f"In the column {name!r}: {error}") from None
    evidence = row.cells.get("evidence")
    if reading.systems and not isinstance(evidence, str | Number | None):
        note.evidence = [mention for item in evidence for mention in _mentions(item, note, reading)]
    return note


def _key(row: Row, column: str | None) -> str | None:
    if column is None:
        return None
    cell = row.cells.get(column)
    if isinstance(cell, list | Mapping) or not (key := cell_text(cell)):
        raise IcdError(f"Its {column!r} is empty or is not a plain value: fill it in on every row.")
    if isinstance(cell, float) and abs(cell) >= 1e15:
        raise IcdError(f"Its {column!r} was rounded as a number: format the column as text and export it again.")
    return key


def _shown(row: Row, column: str | None) -> str | None:
    """Give a key for a message. In a malformed row, what stands in its place may be a piece of a note."""
    text = cell_text(row.cells.get(column or ""))
    is_key = re.fullmatch(r"\S*\d\S*", text) if row.short else (not row.fault or len(text.split()) == 1)
    return text if is_key and 0 < len(text) <= 128 else None


def _mentions(item: Any, note: Note, reading: Reading) -> list[Mention]:
    try:
        code = item["code"]
        spans = [Span(start=int(cell_text(span["start"])), end=int(cell_text(span["end"]))) for span in item["spans"]]
    except (KeyError, TypeError, IndexError, ValueError):
        raise IcdError('Write its evidence as [{"code": "I10", "spans": [{"start": 0, "end": 12}]}].') from None
    if not all(0 <= span["start"] < span["end"] <= len(note.text) for span in spans):
        raise IcdError(f"A span of its evidence is not within its {len(note.text):,} characters: fix the offsets.")
    labels = reading.codes([code], note.place, spelled=True) if spans else []
    return [{"code": label, "spans": spans} for label in labels]
