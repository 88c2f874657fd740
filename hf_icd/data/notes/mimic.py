"""What MIMIC-III's and MIMIC-IV's files mean but don't say."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.notes.columns import squash, system_named
from hf_icd.data.notes.row_codes import Reading

ADMISSION = "hadmid"
_LABEL_COLUMNS = {ADMISSION, "seqnum"}
_NOTE_COLUMNS = ({"HADM_ID", "CATEGORY", "ISERROR", "TEXT"}, {"hadm_id", "category", "iserror", "text"})
_CODE_FILE = re.compile(r"(?:d_icd_)?(diagnoses|procedures)(?:_icd)?", re.IGNORECASE)


def admission_column(names: Iterable[str]) -> str | None:
    """In a table of billed codes, the id is the admission's. MIMIC-III's ROW_ID there only counts the rows."""
    squashed = {squash(name): name for name in names}
    return squashed[ADMISSION] if squashed.keys() >= _LABEL_COLUMNS else None


def system_of_file(name: str) -> str | None:
    """Diagnoses and procedures have the same columns, and no dots: only the file's name tells which it has."""
    found = _CODE_FILE.fullmatch(PurePath(name).name.partition(".")[0])
    return system_named(found[1]) if found else None


def discharge_summaries(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    """Of NOTEEVENTS, read with its billed codes, keep the notes that they are studied with. Pass any other table on."""
    for row in rows:
        if reading.admissions and any(row.cells.keys() >= names for names in _NOTE_COLUMNS):
            cells = {name.lower(): cell for name, cell in row.cells.items()}
            if not row.fault and cell_text(cells["category"]).lower() != "discharge summary":
                reading.notices.add(row.place, "Not read: of NOTEEVENTS, only the discharge summaries are.")
                continue
            if not row.fault and (cell_text(cells["iserror"]) not in ("", "0") or not cell_text(cells["hadm_id"])):
                reading.notices.add(row.place, "Not read: the summary is marked as an error, or has no admission.")
                continue
        yield row
