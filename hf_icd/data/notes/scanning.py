"""Telling what kind of input something is, and streaming its records with the right reader."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from hf_icd.data.files.decoding import head_text
from hf_icd.data.files.delimited import find_delimiter, top_lines
from hf_icd.data.files.documents import DOCUMENT_SUFFIXES
from hf_icd.data.files.hub_rows import dataset_rows, has_splits, open_dataset
from hf_icd.data.files.rows import find_header
from hf_icd.data.files.sources import (
    GZIP,
    ZIP,
    FileFault,
    Source,
    folder_files,
    gunzipped,
    open_zip,
    zip_files,
    zip_member,
)
from hf_icd.data.files.tables import JSON_START, PARQUET, TABLE_SUFFIXES, WORKBOOK_SUFFIXES, read_table
from hf_icd.data.files.word import WORD_PART
from hf_icd.data.notes.columns import is_codes_name, is_id_name
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.data.notes.reviews import finished_files
from hf_icd.data.notes.row_codes import Reading
from hf_icd.data.notes.table_notes import table_notes
from hf_icd.data.notes.text_files import text_note
from hf_icd.runtime.core.errors import IcdError

STDIN = "-"
CODIESP = "codiesp"  # As data, this names the corpus and never a file.
_TEXT_SUFFIXES = (".txt", ".text")
_BRAT_SUFFIXES = (".ann", ".conf")

Records = Iterator[Note | BadRecord]


def open_inputs(data: Any) -> list[Any]:
    """Check that each input exists, and give it as a `Source`, a folder or an iterable of rows."""
    several = isinstance(data, list | tuple) and not any(isinstance(item, Mapping) for item in data)
    if several and any(isinstance(item, str) and item == CODIESP and not Path(item).exists() for item in data):
        raise IcdError(
            f"{CODIESP} names a corpus that is used alone, by train and evaluate: give it as the only --data."
        )
    return [_open_input(item) for item in (data if several else [data])]


def input_name(item: Any) -> str:
    return item.name if isinstance(item, Source) else str(item) if isinstance(item, Path) else "The dataset"


def scan(item: Any, reading: Reading, splits: Sequence[str] = ()) -> Records:
    """Stream the records of one of `open_inputs`."""
    if isinstance(item, Source):
        return _file_notes(item, reading)
    if isinstance(item, Path):
        return _folder_notes(str(item), folder_files(item), lambda name: Source.from_path(item / name), reading)
    return table_notes(dataset_rows(item, input_name(item), splits), input_name(item), reading)


def _open_input(item: Any) -> Any:
    if not isinstance(item, str | os.PathLike):
        if isinstance(item, Mapping) and not has_splits(item):
            return [item]
        if isinstance(item, bytes) or not (isinstance(item, Source) or hasattr(item, "__iter__")):
            raise IcdError(
                f"Notes can't be read from {type(item).__name__}: give a path, a Dataset or a list of dicts."
            )
        return item
    name = os.fspath(item)
    if name == STDIN:
        return Source.from_stdin()
    if not name or len(name) > 1000 or "\n" in name or max(map(len, name.split("/"))) > 255:
        raise IcdError("An input is not a path. To code a string, use `predict --text`.")
    if (dataset := open_dataset(name)) is not None:
        return dataset
    path = Path(name).expanduser()
    if not path.exists():
        is_prose = len(name.split()) > 2 and not path.suffix[1:].isalnum() and os.sep not in name
        shown = "of that name" if is_prose else name
        raise IcdError(f"There is no file or folder {shown}. To code a string, use `predict --text`.")
    return path if path.is_dir() else Source.from_path(path)


def _file_notes(source: Source, reading: Reading, depth: int = 0) -> Records:
    head, source = source.peek()
    is_archive = head.startswith((ZIP, GZIP)) and source.suffix not in (*WORKBOOK_SUFFIXES, ".docx")
    if is_archive and depth > 1:
        raise FileFault(source.name, "It is an archive inside an archive: unpack it.")
    if is_archive and head.startswith(GZIP):
        yield from _file_notes(gunzipped(source), reading, depth + 1)
    elif is_archive:
        yield from _archive_notes(source, reading)
    elif source.suffix in TABLE_SUFFIXES or head.startswith(PARQUET) or _is_table(head, source, reading):
        yield from _table_notes(source, reading)
    elif head or not source.once:
        _check_no_groups(source.name, reading)
        beside = Path(source.name).with_suffix(".ann")
        yield text_note(source, reading, Source.from_path(beside) if source.on_disk and beside.is_file() else None)


def _table_notes(source: Source, reading: Reading) -> Records:
    return table_notes(read_table(source, reading.columns.is_header, reading.notices), source.name, reading)


def _is_table(head: bytes, source: Source, reading: Reading) -> bool:
    """Tell a table from a note where the name doesn't, as on standard input or in Excel's "Unicode text"."""
    if source.suffix in DOCUMENT_SUFFIXES:
        return False
    try:
        text = head_text(head, source.name)
    except FileFault:
        return False  # Reading it as a note reports this with its id.
    columns = reading.columns
    if JSON_START.match(text) or (source.suffix not in _TEXT_SUFFIXES and (columns.text or columns.id)):
        return True
    lines = top_lines(text, find_delimiter(text, source.suffix, columns.is_header))
    index = find_header(lines, columns.is_header)
    if index is None:
        # A table whose text has an unusual name must not pass for one long note.
        names = lines[0].cells if len(lines) > 1 and len(lines[0].cells) == len(lines[1].cells) > 1 else []
        return any(map(is_id_name, names)) and all(len(name.split()) <= 3 for name in names)
    names = lines[index].cells
    if len(names) == 1:
        return index == 0 and source.once and names[0].strip().lower() in ("text", "texto")
    return (
        any(map(is_id_name, names)) or any(map(is_codes_name, names)) or (index == 0 and source.once and _plain(names))
    )


def _plain(names: Sequence[str]) -> bool:
    return all(name.isidentifier() for name in names)


def _archive_notes(source: Source, reading: Reading) -> Records:
    if source.once:
        with source.open() as stream:
            source = Source.from_bytes(source.name, stream.read())
    with open_zip(source) as archive:
        names = zip_files(archive)
        if "xl/workbook.xml" in names:
            yield from _table_notes(source, reading)
        elif WORD_PART in names:
            _check_no_groups(source.name, reading)
            yield text_note(source, reading)
        elif "[Content_Types].xml" in names or "mimetype" in names:
            raise FileFault(source.name, "It is an office document: save it as .docx, .txt, .csv or .xlsx.")
        else:
            yield from _folder_notes(source.name, names, partial(zip_member, source, archive), reading)


def texts_or_tables(names: list[str]) -> tuple[list[str], list[str]]:
    """Choose among a folder's files: its text files and documents or, if it has none, its tables."""
    tables = [name for name in names if _suffix(name.removesuffix(".gz")) in TABLE_SUFFIXES]
    texts = [name for name in names if _suffix(name) in _TEXT_SUFFIXES]
    documents = [] if any(_suffix(name) == ".ann" for name in names) else _documents(names, texts)
    if tables:
        texts = [name for name in texts if not _is_about(name)]
    if texts or len(documents) > len(tables):  # Beside tables, a document or two are their manual.
        return sorted([*texts, *documents]), []
    return [], tables


def _folder_notes(folder: str, names: list[str], member: Callable[[str], Source], reading: Reading) -> Records:
    names = finished_files(folder, names)
    texts, tables = texts_or_tables(names)
    annotations = {name[:-4]: name for name in names if _suffix(name) == ".ann"}
    if not texts and not tables:
        raise FileFault(folder, "It holds no .txt, .docx or .pdf files and no tables: check the path.")
    is_brat, chosen = bool(annotations and reading.systems), set(texts or tables)
    for name in names:
        if name not in chosen and _suffix(name) not in _BRAT_SUFFIXES:
            reading.notices.add(
                f"{folder}/{name}",
                f"Not read: only the folder's {'notes, each in one form,' if texts else 'tables'} are.",
            )
    if texts:
        _check_no_groups(folder, reading)
    for name in texts:
        beside = annotations.pop(name.rpartition(".")[0], None)
        if is_brat and beside is None:
            reading.notices.add(f"{folder}/{name}", "There is no .ann file beside it, so it has no codes.")
        yield text_note(member(name), reading, member(beside) if beside else None)
    for name in annotations.values() if is_brat else ():
        yield BadRecord(None, f"{folder}/{name}", "There is no .txt file beside it: add the text, or remove the file.")
    for name in tables:
        yield from _file_notes(member(name), reading, depth=1)


def _documents(names: list[str], texts: list[str]) -> list[str]:
    """List the documents that are no copy, under the same name, of a text file or of each other."""
    chosen = dict.fromkeys((name.rpartition(".")[0] for name in texts), "")
    for suffix in DOCUMENT_SUFFIXES:
        for name in names:
            if _suffix(name) == suffix and not _is_about(name):
                chosen.setdefault(name.rpartition(".")[0], name)
    return list(filter(None, chosen.values()))


def _is_about(name: str) -> bool:
    return PurePosixPath(name).stem.lower() in ("readme", "license", "leeme")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _check_no_groups(name: str, reading: Reading) -> None:
    if reading.columns.encounter or reading.columns.patient:
        raise FileFault(
            name, "Text files and documents have no columns: --encounter-column and --patient-column need a table."
        )
