"""The cells that tell a note's setting and its date of service."""

from datetime import date, datetime
from typing import Any

from hf_icd.data.files.rows import cell_text
from hf_icd.data.notes.columns import squash
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import INPATIENT, OUTPATIENT, SETTINGS

_SETTINGS = {
    **{name: name for name in SETTINGS},
    **dict.fromkeys(("ip", "i", "imp", "inpt"), INPATIENT),
    **dict.fromkeys(("op", "o", "outpt", "emergency", "emer", "ed", "er", "e", "observation", "obs"), OUTPATIENT),
    **dict.fromkeys(("ambulatory", "amb", "office", "clinic"), OUTPATIENT),
}
_DATE_FORMATS = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%Y/%m/%d", "%d-%b-%Y", "%d-%b-%y", "%d.%m.%Y")
_WRITTEN_FORMATS = ("%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y")


def setting_in(cell: Any, column: str) -> str | None:
    """An empty cell leaves the setting to the run's default."""
    if not (text := cell_text(cell)):
        return None
    if squash(text) not in _SETTINGS:
        raise IcdError(f"Its {column!r} is no setting: write {', '.join(SETTINGS)}, or leave it empty.")
    return _SETTINGS[squash(text)]


def date_in(cell: Any, column: str) -> date | None:
    """With slashes the month comes first, as it does where ICD-10-CM is used. A time of day is ignored."""
    if not (text := cell_text(cell)) or text == "NaT":
        return None
    if isinstance(cell, date):
        return date(cell.year, cell.month, cell.day)
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        tries = [(text.split()[0], own) for own in _DATE_FORMATS] + [(text, own) for own in _WRITTEN_FORMATS]
    for part, layout in tries:
        try:
            return datetime.strptime(part, layout).date()
        except ValueError:
            continue
    raise IcdError(f"Its {column!r} is no date: write it as 2026-12-25 or 12/25/2026.")
