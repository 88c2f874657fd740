"""Streaming notes with the codes that were billed for them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.encounters import group_records
from hf_icd.data.notes.label_files import Label, apply_labels
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.data.notes.reading import all_records, reads_once, stream_notes
from hf_icd.data.notes.scanning import Records
from hf_icd.data.notes.table_notes import Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS, has_free_labels

_SEPARATORS = re.compile(r"""[\s,;|/\[\]"']+""")
_MISTYPED = re.compile(r"(?=.*\d)(?=.*[A-Z.])(?![\d.]+E\d+$)[A-Z\d]{1,7}(?:\.[A-Z\d]{1,7})?", re.IGNORECASE)
_TRAINING_ADVICE = re.compile(r" For [^.]* --code-system [^.]*\.")  # An audit has no such flag.
_APART = (
    "Its id came earlier in the pipe, and was audited without this row's codes: sort the rows by id, or give a file."
)


class BilledReading(Reading):
    """A mistyped code such as `I1O` is a finding here, where for training it spoils its record."""

    def codes(self, cell: Any, place: str, named: str | None = None, spelled: bool = False) -> list[str]:
        try:
            found = list(find_codes(cell, self.systems, named, spelled))
        except IcdError as error:
            if has_free_labels(self.systems) or (each := self._one_by_one(cell, named, spelled)) is None:
                raise IcdError(_TRAINING_ADVICE.sub("", str(error))) from None
            found = each
        for system in {system for _, system in found} - set(self.systems):
            message = f"{SYSTEMS[system].title} codes are not audited: give --task all, or a --model that codes them."
            self.notices.add(place, message)
        return [label for label, system in found if system in self.systems]

    def _one_by_one(self, cell: Any, named: str | None, spelled: bool) -> list[tuple[str, str]] | None:
        """Give None if something in the cell is not even like a code, such as a word or a spreadsheet's number."""
        items = list(cell) if isinstance(cell, list | tuple) or getattr(cell, "shape", None) else [cell]
        if not all(isinstance(item, str) for item in items):
            return None
        found: list[tuple[str, str]] = []
        for token in filter(None, _SEPARATORS.split(" ".join(items))):
            with suppress(IcdError):
                found += find_codes(token, self.systems, named, spelled)
                continue
            if not _MISTYPED.fullmatch(token):
                return None
            system = named or self.systems[0]
            with suppress(IcdError):  # Such as D649, which could start a procedure code but is too short to bill.
                found += find_codes(token, [ICD10CM], named)
                continue
            found.append((token.upper(), system))
        return found


def billed_notes(
    inputs: Sequence[Any], reading: Reading, labels: dict[str, list[Label]], splits: Sequence[str] = ()
) -> Records:
    """Yield each note or admission once, with the codes of all its rows and of the files of labels."""
    if reading.columns.encounter:
        records = stream_notes(inputs, reading, splits)
    elif any(map(reads_once, inputs)):
        records = _join_neighbours(all_records(inputs, reading, splits))
    else:
        sizes = Counter(map(_key, all_records(inputs, replace(reading, notices=Notices()), splits)))
        groups = group_records(all_records(inputs, reading, splits), _key, sizes)
        records = (record for _, rows in groups for record in _join(rows))
    unused = set(labels)
    for record in records:
        unused.discard(record.id or "")
        if isinstance(record, Note):
            unused -= apply_labels([record], labels)
            if not record.codes:
                reading.notices.add(record.place, "The note has no codes, so all that it documents counts as missed.")
            if not record.text.strip():
                record = BadRecord(record.id, record.place, "The note is empty, so its codes can't be audited: add it.")
        yield record
    for note_id in (note_id for note_id in labels if note_id in unused):
        reading.notices.add(labels[note_id][0].place, "No note has this id, so its codes are not audited.")


def _key(record: Note | BadRecord) -> str | None:
    """Without ids each row is a claim of its own, since two visits can have the same templated text."""
    return None if isinstance(record, Note) and record.numbered else record.id


def _join_neighbours(records: Iterable[Note | BadRecord]) -> Records:
    seen: set[str | None] = set()
    for key, rows in groupby(records, _key):
        if key is None:
            yield from rows
        elif key in seen:
            yield from (row if isinstance(row, BadRecord) else BadRecord(row.id, row.place, _APART) for row in rows)
        else:
            yield from _join(list(rows))
        seen.add(key)


def _join(rows: list[Note | BadRecord]) -> Records:
    """With a bad row the note is left out, since that row's codes would pass for missed."""
    notes = [row for row in rows if isinstance(row, Note)]
    if len(notes) < len(rows):
        also = " The other rows of this id are left out with it." * bool(notes)
        yield from (replace(row, cause=row.cause + also) for row in rows if isinstance(row, BadRecord))
    else:
        yield replace(notes[0], codes=[code for note in notes for code in note.codes])
