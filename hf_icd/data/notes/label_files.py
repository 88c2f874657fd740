"""Codes in a file of their own: CodiEsp's two or five columns, or any table with an id and codes."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from hf_icd.data.files.documents import DOCUMENT_SUFFIXES
from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault, Source, unpacked
from hf_icd.data.files.tables import read_table
from hf_icd.data.notes.columns import Header, is_codes_name, is_id_name, squash, system_named, version_column
from hf_icd.data.notes.mimic import ADMISSION, admission_column, system_of_file
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.row_codes import CodeColumns, Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Span
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

_CODIESP_NAME = re.compile(r"(?:train|dev|test)([DP])")
_OFFSETS = re.compile(r"\d{1,9} \d{1,9}(; ?\d{1,9} \d{1,9})*")


@dataclass(slots=True)
class Label:
    """The codes of one row with their evidence, or of an id's consecutive rows that have none.

    Attributes:
        versions: the revisions of the ICD that the rows have codes of.
    """

    place: str
    codes: list[str]
    spans: list[Span] = field(default_factory=list)
    versions: set[int] = field(default_factory=set)


def read_labels(paths: Iterable[str | os.PathLike], reading: Reading) -> dict[str, list[Label]]:
    """Give each id's rows."""
    labels: dict[str, list[Label]] = {}
    for path in (Path(path).expanduser() for path in paths):
        if not path.exists() or path.is_dir():
            raise IcdError(f"There is no file {path}: check --labels.")
        is_empty = True
        for note_id, label in _labels(unpacked(Source.from_bytes(str(path), Source.from_path(path).read())), reading):
            own, is_empty = labels.setdefault(note_id, []), False
            if own and not own[-1].spans and not label.spans:  # MIMIC-IV has millions of rows.
                own[-1].codes += label.codes
                own[-1].versions |= label.versions
            else:
                own.append(label)
        if is_empty:
            raise IcdError(f"{path} holds no labels: check --labels.")
    return labels


def apply_labels(notes: Iterable[Note], labels: dict[str, list[Label]]) -> set[str]:
    """Add their codes to the notes, and give the ids that were used. An id may be a file's whole name."""
    used = set()
    for note in notes:
        for key in filter(labels.__contains__, (note.id + suffix for suffix in ("", ".txt", *DOCUMENT_SUFFIXES))):
            used.add(key)
            for label in labels[key]:
                if not all(span["start"] < span["end"] <= len(note.text) for span in label.spans):
                    raise FileFault(label.place, f"Its offsets are not within note {note.id!r}: fix them.")
                note.codes += label.codes
                note.versions |= label.versions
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

    @cache
    def layout(names: tuple[str, ...]) -> tuple[str, CodeColumns]:
        return _layout(Header(names, source.name), reading)

    rows = read_table(source, is_header, reading.notices)
    first = next(rows, None)
    has_header = first is not None and is_header(list(first.cells))
    codiesp = _CODIESP_NAME.fullmatch(source.stem)
    system = codiesp and TASK_SYSTEMS[DIAGNOSIS if codiesp[1] == "D" else PROCEDURE][0]
    for row in chain([first], rows) if first and has_header else read_table(source, None, reading.notices):
        try:
            if row.fault:
                raise IcdError(row.fault)
            if has_header:
                id_column, code_columns = layout(tuple(row.cells))
                codes, versions = code_columns.read(row, reading)
                note_id, label = cell_text(row.cells.get(id_column)), Label(row.place, codes, versions=versions)
            else:
                note_id, label = _positional(row, system, reading)
            if not note_id:
                raise IcdError("It has no id: fill it in on every row.")
        except FileFault:
            raise
        except IcdError as error:
            raise FileFault(row.place, str(error)) from None
        yield note_id, label


def _layout(header: Header, reading: Reading) -> tuple[str, CodeColumns]:
    """Give the column of ids, and those of codes."""
    columns = reading.columns
    # The flags may be meant for the table of notes, whose columns have other names.
    given = (name for name in (columns.encounter, columns.id) if name and squash(name) in map(squash, header.names))
    if id_column := admission_column(header.names):
        reading.admissions = ADMISSION
    else:
        id_column = header.id(next(given, None))
    if not (names := header.codes(columns.codes, [id_column])):
        raise header.no_codes()
    return id_column or "", CodeColumns(names, version_column(header.names), system_of_file(header.table))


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
