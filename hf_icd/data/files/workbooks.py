"""Excel workbooks."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import HEADER_ROWS, IsHeader, Line, Row, filled, find_header, name_rows
from hf_icd.data.files.sources import FileFault, Source, check_growth, open_zip
from hf_icd.runtime.core.errors import IcdError

_EXCEL_CELL_LIMIT = 32_767
_EXCEL_ROW_LIMIT = 1_048_576


def workbook_rows(source: Source, is_header: IsHeader | None, notices: Notices) -> Iterator[Row]:
    """Read the one sheet that has a header."""
    from openpyxl import load_workbook

    with open_zip(source) as archive:
        try:
            with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
                book = load_workbook(archive.fp, read_only=True, data_only=True, keep_links=False)
            lines = partial(_lines, source.name, sum(member.compress_size for member in archive.infolist()))
            sheet = _choose_sheet(book, source.name, is_header, lines)
            if sheet is not None:
                yield from name_rows(lines(sheet, notices), is_header, source.name, notices, is_sheet=True)
        except IcdError:
            raise
        except (KeyError, IndexError, TypeError, ValueError, OverflowError, ParseError, SyntaxError, OSError):
            raise FileFault(source.name, "It is not a whole xlsx workbook: save it again, or as CSV.") from None


def _choose_sheet(
    book: Any, name: str, is_header: IsHeader | None, lines: Callable[[Any, Notices], Iterator[Line]]
) -> Any:
    tops = {sheet: list(islice(filled(lines(sheet, Notices())), HEADER_ROWS)) for sheet in book.worksheets}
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


def _lines(name: str, packed: int, sheet: Any, notices: Notices) -> Iterator[Line]:
    """Yield the rows that have values, each up to its last one. A cell that is only formatted may lie far beyond."""
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    size = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _EXCEL_ROW_LIMIT:
            raise FileFault(name, "It has more rows than a sheet can: save it again, or as CSV.")
        values = {cell.column: _value(cell) for cell in row if cell is not EMPTY_CELL and cell.value is not None}
        if not values:
            continue
        lengths = [len(value) for value in values.values() if isinstance(value, str)]
        check_growth(name, packed, size := size + sum(lengths), shares_values=True)
        if _EXCEL_CELL_LIMIT in lengths:
            notices.add(f"{name}, row {number}", "A cell is as long as Excel allows, so its end may have been cut off.")
        cells: list[Any] = [""] * max(values)
        for column, value in values.items():
            cells[column - 1] = value
        yield Line(number, cells)


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, int | float) and value == int(value) and re.fullmatch("00+", cell.number_format or ""):
        return str(int(value)).zfill(len(cell.number_format))  # The sheet shows these leading zeros.
    return value
