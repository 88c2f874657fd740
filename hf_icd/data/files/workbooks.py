"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import HEADER_ROWS, IsHeader, Line, Row, filled, find_header, name_rows
from hf_icd.data.files.sources import FileFault, Source, open_zip
from hf_icd.runtime.core.errors import IcdError

_EXCEL_CELL_LIMIT = 32_767


def workbook_rows(source: Source, is_header: IsHeader | None, notices: Notices) -> Iterator[Row]:
    """Read the one sheet that has a header."""
    from openpyxl import load_workbook

    with open_zip(source) as archive:
        try:
            with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
                book = load_workbook(archive.fp, read_only=True, data_only=True, keep_links=False)
            sheet = _choose_sheet(book, source.name, is_header)
            if sheet is not None:
                yield from name_rows(_lines(sheet, source.name, notices), is_header, source.name, notices)
        except IcdError:
            raise
        except (KeyError, IndexError, TypeError, ValueError, ParseError, SyntaxError, OSError):
            raise FileFault(source.name, "It is not a whole xlsx workbook: save it again, or as CSV.") from None


def _choose_sheet(book: Any, name: str, is_header: IsHeader | None) -> Any:
    tops = {sheet: list(islice(filled(_lines(sheet, name, Notices())), HEADER_ROWS)) for sheet in book.worksheets}
    sheets = [sheet for sheet, top in tops.items() if top]
    if is_header is not None:
        headers = {sheet: tops[sheet][i] for sheet in sheets if (i := find_header(tops[sheet], is_header)) is not None}
        # A sheet of remarks under the word "Notes" is not a table of notes, if there is a wider one.
        wide = [sheet for sheet, header in headers.items() if sum(cell != "" for cell in header.cells) > 1]
        sheets = wide or list(headers) or sheets[:1]
    sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if len(sheets) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise FileFault(name, f"The sheets {titles} could each be the table: save the one you mean in its own file.")
    return sheets[0] if sheets else None


def _lines(sheet: Any, name: str, notices: Notices) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    width = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_value(cell) for cell in row]
        if any(isinstance(cell, str) and len(cell) == _EXCEL_CELL_LIMIT for cell in cells):
            notices.add(f"{name}, row {number}", "A cell is as long as Excel allows, so its end may have been cut off.")
        width = max(width, len(cells))
        yield Line(number, cells + [""] * (width - len(cells)))


def _value(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, int | float) and value == int(value) and re.fullmatch("00+", cell.number_format or ""):
        return str(int(value)).zfill(len(cell.number_format))  # The sheet shows these leading zeros.
    return value
