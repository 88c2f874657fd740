"""Codes in a file of their own: CodiEsp's two or five columns, or any table with an id and codes."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault, Source
from hf_icd.data.files.tables import read_table
from hf_icd.data.notes.columns import Columns, Header, is_codes_name, is_id_name, squash, system_named
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.table_notes import Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Span
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

_CODIESP_NAME = re.compile(r"(?:train|dev|test)([DP])")
_OFFSETS = re.compile(r"\d+ \d+(; ?\d+ \d+)*")


@dataclass
class Label:
    """One row's codes, with their evidence if it has any."""

    place: str
    codes: list[str]
    spans: list[Span] = field(default_factory=list)


def read_labels(paths: Iterable[str | os.PathLike], reading: Reading) -> dict[str, list[Label]]:
    """Give each id's rows."""
    labels: dict[str, list[Label]] = {}
    for path in (Path(path).expanduser() for path in paths):
        if not path.exists() or path.is_dir():
            raise IcdError(f"There is no file {path}: check --labels.")
        with Source.from_path(path).open() as stream:
            source = Source.from_bytes(str(path), stream.read())
        rows = list(_labels(source, reading))
        if not rows:
            raise IcdError(f"{path} holds no labels: check --labels.")
        for note_id, label in rows:
            labels.setdefault(note_id, []).append(label)
    return labels


def apply_labels(notes: Iterable[Note], labels: dict[str, list[Label]]) -> set[str]:
    """Add their codes to the notes, and give the ids that were used. An id may be a file's whole name."""
    used = set()
    for note in notes:
        for key in {note.id, f"{note.id}.txt"} & labels.keys():
            used.add(key)
            for label in labels[key]:
                if not all(span["start"] < span["end"] <= len(note.text) for span in label.spans):
                    raise FileFault(label.place, f"Its offsets are not within note {note.id!r}: fix them.")
                note.codes += label.codes
                note.evidence += [{"code": code, "spans": label.spans} for code in label.codes if label.spans]
    return used


def parse_spans(offsets: str) -> list[Span]:
    """Read `2787 2801;2810 2823`."""
    pairs = [piece.split() for piece in offsets.split(";")]
    return [{"start": int(start), "end": int(end)} for start, end in pairs]


def _labels(source: Source, reading: Reading) -> Iterator[tuple[str, Label]]:
    columns = reading.columns

    def is_header(cells: list[str]) -> bool:
        named_id = columns.id is not None and squash(columns.id) in map(squash, cells)
        return named_id or (any(map(is_id_name, cells)) and (bool(columns.codes) or any(map(is_codes_name, cells))))

    rows = list(read_table(source, is_header, reading.notices))
    has_header = bool(rows) and is_header(list(rows[0].cells))
    codiesp = _CODIESP_NAME.fullmatch(source.stem)
    system = codiesp and TASK_SYSTEMS[DIAGNOSIS if codiesp[1] == "D" else PROCEDURE][0]
    for row in rows if has_header else read_table(source, None):
        try:
            if row.fault:
                raise IcdError(row.fault)
            note_id, label = _named(row, columns, reading) if has_header else _positional(row, system, reading)
            if not note_id:
                raise IcdError("It has no id: fill it in on every row.")
        except FileFault:
            raise
        except IcdError as error:
            raise FileFault(row.place, str(error)) from None
        yield note_id, label


def _named(row: Row, columns: Columns, reading: Reading) -> tuple[str, Label]:
    header = Header(list(row.cells), row.place)
    # The flags may be meant for the table of notes, whose columns have other names.
    given = (name for name in (columns.encounter, columns.id) if name and squash(name) in map(squash, row.cells))
    id_column = header.id(next(given, None))
    names = header.codes(columns.codes, [id_column])
    if not names:
        raise header.no_codes()
    codes = [code for name in names for code in reading.codes(row.cells[name], row.place, system_named(name))]
    return cell_text(row.cells.get(id_column or "")), Label(row.place, codes)


def _positional(row: Row, system: str | None, reading: Reading) -> tuple[str, Label]:
    note_id, *cells = row.cells.values()
    if not cells:
        raise IcdError("It has one column: write an id, a tab and a code.")
    if len(cells) == 4 and _OFFSETS.fullmatch(cell_text(cells[3])):
        codes = reading.codes(cells[1], row.place, system_named(cell_text(cells[0])))
        return cell_text(note_id), Label(row.place, codes, parse_spans(cell_text(cells[3])))
    return cell_text(note_id), Label(
        row.place, [code for cell in cells for code in reading.codes(cell, row.place, system)]
    )
