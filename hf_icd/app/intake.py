"""From a pasted text or an uploaded file to new notes."""

import secrets
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import PurePath

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from hf_icd.app import store
from hf_icd.app.database import NewNote
from hf_icd.app.editions import Editions
from hf_icd.app.review import Uploaded
from hf_icd.data.files.sources import Source
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.encounters import group_encounters
from hf_icd.data.notes.note import BadRecord, Note, text_key
from hf_icd.data.notes.reading import all_records
from hf_icd.data.notes.row_codes import Reading
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.core.interface import check_note
from hf_icd.runtime.terminology.systems import system_of
from hf_icd.runtime.text.other_language import language_remark

_OTHER_MODEL = "expect poor suggestions from this model"
_ROWS_A_NOTE = 50  # A file may have a row for each code.
_READERS = "chardet docx inscriptis openpyxl pyarrow.compute pyarrow.parquet pypdf striprtf.striprtf"


class Upload(BaseModel):
    """A file's name, and any of its columns that the reviewer names."""

    name: str = Field(min_length=1, max_length=255)
    text: str = ""
    id: str = ""
    codes: str = ""
    encounter: str = ""
    patient: str = ""
    setting: str = ""
    date: str = ""
    ignore_codes: bool = False


def import_readers() -> None:
    """An upload that is stopped within a library's first import would leave that library broken until a restart."""
    for name in _READERS.split():
        with suppress(ImportError):  # An upload that needs it says what to install.
            import_module(name)


def pasted_note(text: str) -> NewNote:
    if not check_note(text).strip():
        raise IcdError("The note is empty: paste its text.")
    return NewNote(f"note-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(4)}", text)


def remarks_on(notes: list[NewNote], editions: Editions) -> list[str]:
    remark = language_remark((note.text for note in notes), editions.model.config.language, _OTHER_MODEL)
    return [remark] if remark else []


def read_upload(file: Upload, content: bytes, editions: Editions) -> tuple[list[NewNote], list[str]]:
    """Give a file's notes, and the reader's warnings, which are for the reviewer and not for the server's log."""
    with warnings.catch_warnings(record=True) as caught:  # Safe on the worker's thread, which runs one job at a time.
        warnings.simplefilter("always", IcdWarning)
        try:
            notes = _read(file, content, editions, with_codes=not file.ignore_codes)
        except IcdError as error:
            if file.ignore_codes:
                raise
            _read(file, content, editions, with_codes=False)
            raise IcdError(f"{error} Or tick “Ignore the file's codes”.") from None
    told = (str(warning.message) for warning in caught if issubclass(warning.category, IcdWarning))
    return notes, [*remarks_on(notes, editions), *dict.fromkeys(told)]


def _read(file: Upload, content: bytes, editions: Editions, with_codes: bool) -> list[NewNote]:
    columns = Columns(**file.model_dump(exclude={"name", "ignore_codes"}, exclude_defaults=True))
    systems = editions.model.config.code_systems
    reading = Reading(columns, systems if with_codes else ())
    records = _within_limits(all_records([Source.from_bytes(file.name, content)], reading))
    notes: dict[str, NewNote] = {}
    for record in group_encounters(records):
        if isinstance(record, BadRecord):
            raise IcdError(str(record))
        # A row's number would be the same in every file.
        name = f"{PurePath(file.name).stem[:40]}-{text_key(record.text).hex()[:10]}" if record.numbered else record.id
        given = Uploaded(setting=record.setting, day=record.day.isoformat() if record.day else None)
        note = notes.setdefault(name, NewNote(name, check_note(record.text), given))
        note.uploaded.patient = note.uploaded.patient or record.patient
        note.uploaded.codes |= {code: system_of(code, systems).name for code in record.codes}
        if len(notes) > store.MAX_NOTES:
            raise _too_much()
    if not notes:
        raise IcdError("The file holds no notes: choose another.")
    for setting, day in {(note.uploaded.setting, note.uploaded.day) for note in notes.values()}:
        editions.checks(setting, day)  # It refuses what this model can't code.
    if empty := sum(not note.text.strip() for note in notes.values()):
        reading.notices.add(file.name, f"Notes that are empty: {empty:,}.")
    reading.notices.warn()
    return list(notes.values())


def _within_limits(records: Iterator[Note | BadRecord]) -> Iterator[Note | BadRecord]:
    """Stop early on a small archive that unpacks to more than could be kept."""
    characters = 0
    for count, record in enumerate(records, 1):
        characters += len(record.id) + len(record.text) if isinstance(record, Note) else 0
        if count > _ROWS_A_NOTE * store.MAX_NOTES or characters > store.MAX_STORED_CHARACTERS // 10:
            raise _too_much()
        yield record


def _too_much() -> HTTPException:
    limits = f"{store.MAX_NOTES:,} notes or {store.MAX_STORED_CHARACTERS // 10:,} characters"
    return HTTPException(413, f"The file has over {limits}: split it.")
