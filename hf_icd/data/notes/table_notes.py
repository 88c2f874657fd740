"""From a table's rows to notes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from numbers import Number
from typing import Any

from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault
from hf_icd.data.notes.care import date_in, setting_in
from hf_icd.data.notes.code_cells import NO_VALUE
from hf_icd.data.notes.fhir_documents import with_documents
from hf_icd.data.notes.id_shapes import IdShapes
from hf_icd.data.notes.layouts import TableLayout, find_layout, is_record
from hf_icd.data.notes.mimic import discharge_summaries
from hf_icd.data.notes.note import BadRecord, Note, id_key
from hf_icd.data.notes.row_codes import Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Mention, Span, check_note

RECORDS_VERSION = 2
_SAMPLE_ROWS = 50
_NUMBERED = "No column tells the notes apart, so they are numbered by their position. Name one with --id-column."
_SPLIT = "Its id is unlike the first row's. If it is the rest of the note above, quote the cell that has a line break."


def table_notes(rows: Iterable[Row], table: str, reading: Reading) -> Iterator[Note | BadRecord]:
    """Yield a note or a bad record for each row. A note without an id is `numbered`, and its id is left empty."""
    rows = discharge_summaries(with_documents(rows, reading.notices), reading)
    sample = list(islice(rows, _SAMPLE_ROWS))
    names = dict.fromkeys(name for row in sample if not row.fault for name in row.cells)
    usual, ids, told = None, IdShapes(), False
    for row in chain(sample, rows):
        _check_version(row)
        if usual is None and not row.fault:
            names = names or dict.fromkeys(row.cells)
            usual = find_layout(list(names), [*sample, row], table, reading)
        if usual is None:
            yield BadRecord(ids.shown(row, "id"), row.place, row.fault or "")
            continue
        if not row.fault and not any(map(cell_text, row.cells.values())):
            continue
        layout = usual
        if not row.fault and not row.cells.keys() <= names.keys():  # Records of JSON need not have the same keys.
            layout = find_layout(list(dict.fromkeys([*usual.roles, *row.cells])), [row], table, reading)
        shown = ids.shown(row, layout.id)
        try:
            note = _note(row, layout, reading)
        except IcdError as error:
            encounter, note_id = (cell_text(row.cells.get(column or "")) for column in (layout.encounter, layout.id))
            yield BadRecord(shown, row.place, str(error), encounter or None, id_key(note_id))
            continue
        note.has_plain_id = shown is not None or note.numbered
        if note.numbered and not told:
            reading.notices.add(table, _NUMBERED)
            told = True
        elif row.loose and not note.has_plain_id and ids.is_prose(note.id):
            reading.notices.add(row.place, _SPLIT)
        yield note


def check_text(text: str) -> str:
    """Refuse what `check_note` does, and text that could not be written out again."""
    check_note(text)
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise IcdError("The text holds half of a surrogate pair, which is not Unicode: export it again.")
    return text


def _check_version(row: Row) -> None:
    version = cell_text(row.cells.get("format_version"))
    if not version or row.fault:
        return
    if not re.fullmatch(r"\d{1,6}", version):
        raise FileFault(row.place, "Its format_version is no version number: remove it, or download the file again.")
    if int(version) > RECORDS_VERSION:
        cause = f"It has format version {version} and this hf_icd reads up to {RECORDS_VERSION}: upgrade hf_icd."
        raise FileFault(row.place, cause)


def _note(row: Row, layout: TableLayout, reading: Reading) -> Note:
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
    note.encounter = _key(row, layout.encounter)
    note.patient = _key(row, layout.patient) if reading.columns.patient else _known_patient(row, layout.patient)
    note.setting = setting_in(row.cells.get(layout.setting), layout.setting) if layout.setting else None
    note.day = date_in(row.cells.get(layout.date), layout.date) if layout.date else None
    note.codes, note.versions = layout.codes.read(row, reading, spelled=is_record(row.cells))
    note.is_review = is_record(row.cells) and "finished_at" in row.cells
    evidence = row.cells.get("evidence")
    if reading.systems and not note.is_in_other(reading.version) and not isinstance(evidence, str | Number | None):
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


def _known_patient(row: Row, column: str | None) -> str | None:
    """A column that was found by its name may have gaps."""
    try:
        key = _key(row, column)
    except IcdError:
        return None
    return None if key is None or key.upper() in NO_VALUE else key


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
