"""Streaming notes with the codes that were billed for them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.encounters import group_encounters, group_records
from hf_icd.data.notes.icd9_codes import is_listed_icd9
from hf_icd.data.notes.label_files import Label, apply_labels
from hf_icd.data.notes.note import BadRecord, Note, id_key
from hf_icd.data.notes.reading import all_records, count_records
from hf_icd.data.notes.row_codes import Reading
from hf_icd.data.notes.scanning import Records
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

_SEPARATORS = re.compile(r"""[\s,;|/\[\]"']+""")
_MISTYPED = re.compile(r"(?=.*\d)(?=.*[A-Z.])(?![\d.]+E\d+$)[A-Z\d]{1,7}(?:\.[A-Z\d]{1,7})?", re.IGNORECASE)
_TRAINING_ADVICE = re.compile(r" For [^.]* --code-system [^.]*\.")  # An audit has no such flag.
_OTHER_VERSION = "coded in ICD-{}, and this audit is in ICD-{}: give a --model that was trained on such codes."
_ICD9_ADVICE = "use --code-system icd9cm", "correct it, or give a --model that was trained on such codes"
_APART = (
    "Its id came earlier in the pipe, and was audited without this row's codes: sort the rows by id, or give a file."
)


class BilledReading(Reading):
    """A mistyped code such as `I1O` is a finding here, where for training it spoils its record."""

    def _find(self, cell: Any, place: str, named: str | None, spelled: bool) -> list[tuple[str, str]]:
        try:
            return super()._find(cell, place, named, spelled)
        except IcdError as error:
            tokens = _tokens(cell) if self.version == 10 else []
            if tokens and all(map(is_listed_icd9, tokens)):  # Or else all that the note documents would be missed.
                raise IcdError(f"It seems to be {_OTHER_VERSION.format(9, 10)}") from None
            if not tokens or (found := self._one_by_one(tokens, place, named, spelled)) is None:
                raise IcdError(_TRAINING_ADVICE.sub("", str(error)).replace(*_ICD9_ADVICE)) from None
            return found

    def _left_out(self, system: str) -> str:
        return f"{SYSTEMS[system].title} codes are not audited: give --task all, or a --model that codes them."

    def _one_by_one(
        self, tokens: list[str], place: str, named: str | None, spelled: bool
    ) -> list[tuple[str, str]] | None:
        """Give None if something in the cell is not even like a code, such as a word or a spreadsheet's number."""
        found: list[tuple[str, str]] = []
        for token in tokens:
            with suppress(IcdError):
                found += super()._find(token, place, named, spelled)
                continue
            if not _MISTYPED.fullmatch(token):
                return None
            system = named or self.systems[0]
            with suppress(IcdError):  # Such as D649, which could start a procedure code but is too short to bill.
                found += find_codes(token, [ICD10CM], named)
                continue
            found.append((token, system))
        return found


def billed_notes(
    inputs: Sequence[Any], reading: Reading, labels: dict[str, list[Label]], splits: Sequence[str] = ()
) -> Records:
    """Yield each note or admission once, with the codes of all its rows and of the files of labels."""
    unused, other, any_kept = set(labels), None, False
    for record in _claims(inputs, reading, splits):
        unused.discard(record.encounter or record.id or "")
        if isinstance(record, Note):
            unused -= apply_labels([record], labels)
            if record.is_in_other(reading.version):
                other = _OTHER_VERSION.format(min(record.versions), reading.version)
                reading.notices.add(record.place, f"Not audited: it is {other}")
                continue
            if len(record.versions) > 1:
                reading.notices.add(record.place, f"Only its ICD-{reading.version} codes are audited.")
            if not record.codes:
                reading.notices.add(record.place, "The note has no codes, so all that it documents counts as missed.")
            if not record.text.strip():
                record = record.refused("The note is empty, so its codes can't be audited: add it.")
        any_kept = True
        yield record
    if other and not any_kept:
        raise IcdError(f"Every note is {other}")
    for note_id in (note_id for note_id in labels if note_id in unused):
        reading.notices.add(labels[note_id][0].place, "No note has this id, so its codes are not audited.")


def _tokens(cell: Any) -> list[str]:
    """Split a cell of text, or of a list of texts. Any other gives nothing."""
    items = list(cell) if isinstance(cell, list | tuple) or getattr(cell, "shape", None) else [cell]
    is_text = all(isinstance(item, str) for item in items)
    return list(filter(None, _SEPARATORS.split(" ".join(items).upper()))) if is_text else []


def _claims(inputs: Sequence[Any], reading: Reading, splits: Sequence[str]) -> Records:
    sizes, records = count_records(inputs, reading, splits, _key), all_records(inputs, reading, splits)
    if sizes is None and not (reading.columns.encounter or reading.admissions):
        return _join_neighbours(records)
    return (record for _, rows in group_records(records, _key, sizes) for record in _join(rows))


def _key(record: Note | BadRecord) -> tuple[str, str] | None:
    """Without ids each row is a claim of its own, since two visits can have the same templated text."""
    if record.encounter is not None:
        return "admission", record.encounter
    if isinstance(record, Note) and record.numbered:
        return None
    key = (record.key if isinstance(record, BadRecord) else None) or id_key(record.id or "")
    return None if key is None else ("note", key)


def _join_neighbours(records: Iterable[Note | BadRecord]) -> Records:
    seen: set[tuple[str, str] | None] = set()
    for key, rows in groupby(records, _key):
        if key is None:
            yield from rows
        elif key in seen:
            yield from (row if isinstance(row, BadRecord) else row.refused(_APART) for row in rows)
        else:
            yield from _join(list(rows))
        seen.add(key)


def _join(rows: list[Note | BadRecord]) -> Records:
    """With a bad row the note is left out, since that row's codes would pass for missed."""
    notes = [row for row in rows if isinstance(row, Note)]
    if rows[0].encounter is not None:
        yield from group_encounters(rows)
    elif len(notes) < len(rows):
        also = " The other rows of this id are left out with it." * bool(notes)
        yield from (replace(row, cause=row.cause + also) for row in rows if isinstance(row, BadRecord))
    else:
        codes = [code for note in notes for code in note.codes]
        yield replace(notes[0], codes=codes, versions={version for note in notes for version in note.versions})
