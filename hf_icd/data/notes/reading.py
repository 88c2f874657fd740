"""Streaming a user's notes from any input, each id once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import Source
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.encounters import group_encounters
from hf_icd.data.notes.note import BadRecord, Note, suffixed_id, text_key
from hf_icd.data.notes.row_codes import OTHER_VERSION, Reading
from hf_icd.data.notes.scanning import CODIESP, STDIN, Records, open_inputs, scan
from hf_icd.runtime.core.errors import IcdError

_TWO_TEXTS = (
    "This id came before with another text. If it names an admission, give its column as --encounter-column; "
    "if a patient, as --patient-column; or choose another --id-column. Text files need different names."
)
_EMPTY = text_key("")


def read_notes(data: Any, columns: Columns | None = None) -> Iterator[Note]:
    """Stream notes without their codes, and stop with an `IcdError` at the first bad record.

    `data` is a path, a `Source`, a Hub id, a `Dataset`, records, or a list of the first four.
    """
    reading = Reading(columns or Columns())
    for record in stream_notes(open_inputs(data), reading):
        if isinstance(record, BadRecord):
            raise IcdError(str(record))
        yield record
    reading.notices.warn()


def check_files(names: Iterable[str | os.PathLike | None], columns: Columns) -> None:
    """Refuse unreadable files and folders at once, where a command would first spend seconds importing torch."""
    for name in filter(None, names):
        if name not in (CODIESP, STDIN) and (os.path.isfile(name) or os.path.isdir(name)):  # noqa: PTH112, PTH113
            inputs = [item for item in open_inputs(name) if isinstance(item, Source | Path)]
            for record in all_records(inputs, Reading(columns)):
                if isinstance(record, BadRecord):
                    raise IcdError(str(record))


def stream_notes(inputs: Sequence[Any], reading: Reading, splits: Sequence[str] = ()) -> Records:
    """Yield what there is to code, in order: notes or admissions, and bad records. Only ids and digests are kept."""
    if reading.columns.encounter:
        sizes = count_records(inputs, reading, splits, lambda record: record.encounter)
        records = group_encounters(all_records(inputs, reading, splits), sizes)
    else:
        records = all_records(inputs, reading, splits)
    seen: set[str] = set()
    for record in records:
        if isinstance(record, Note) and record.is_in_other(reading.version):
            reading.notices.add(record.place, OTHER_VERSION)
            continue
        if isinstance(record, Note):
            if not record.numbered:
                if record.id in seen:
                    reading.notices.add(record.place, "The id repeats an earlier row's, so the note is coded once.")
                    continue
                seen.add(record.id)
            if not record.text.strip():
                reading.notices.add(record.place, "The note is empty.")
        yield record


def all_records(inputs: Sequence[Any], reading: Reading, splits: Sequence[str] = ()) -> Records:
    """Yield every row and file. Number the notes that have no id, and refuse an id that has two texts.

    Reviewers of version 1 each had ids of their own, so there the second text gets the suffix that the server gives it.
    """
    texts: dict[tuple[str | None, str], bytes] = {}
    reviewed: dict[str, bytes] = {}
    for number, record in enumerate((record for item in inputs for record in scan(item, reading, splits)), 1):
        if isinstance(record, Note) and record.numbered:
            record.id = str(number)
        elif isinstance(record, Note):
            key = text_key(record.text)
            if record.is_review and reviewed.setdefault(record.id, key) != key:
                record.id = suffixed_id(record.id, record.text)
            first = texts.setdefault((record.encounter, record.id), key)
            if key not in (first, _EMPTY):  # With one row for each code, the text may be on the first alone.
                record = record.refused(_TWO_TEXTS)
        yield record


def count_records(
    inputs: Sequence[Any], reading: Reading, splits: Sequence[str], key_of: Callable[[Note | BadRecord], Any]
) -> Counter | None:
    """Count each key's records ahead, since they may lie apart. Give None if the input can be read only once."""
    if any(map(reads_once, inputs)):
        return None
    return Counter(map(key_of, all_records(inputs, replace(reading, notices=Notices()), splits)))


def reads_once(item: Any) -> bool:
    return item.once if isinstance(item, Source) else isinstance(item, Iterator)
