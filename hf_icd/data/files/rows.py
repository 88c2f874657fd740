"""Rows with named cells, and finding the header that names them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from itertools import chain, islice
from operator import eq
from typing import Any

from hf_icd.data.files.notices import Notices

HEADER_ROWS = 50  # How far down a header may be.
_PADDED_COLUMNS = 200  # Past the first row, so that a short row costs little under a header of any width.
_MOST_BITS = 2000  # Python refuses to spell a far longer whole number.
IsHeader = Callable[[list[str]], int]  # False for a row that is no header; the higher, the likelier.


@dataclass
class Row:
    """One record of a table. `fault` says why it is malformed; its cells may then be wrong or missing.

    A cell is a string or, in formats that have types, whatever the file holds. `short` marks a row that ends early,
    and `loose` one of delimited text, which may be the rest of a cell whose line break was not quoted.
    """

    place: str
    cells: dict[str, Any]
    fault: str | None = None
    short: bool = False
    loose: bool = False


@dataclass
class Line:
    """One record before its cells have names."""

    number: int
    cells: Sequence[Any]
    fault: str | None = None


def cell_text(value: Any) -> str:
    """Spell a plain value as it shows in a spreadsheet, without stray spaces."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        return f"{Decimal(value):E}"
    if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value == int(value):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value).strip().strip("\ufeff\u200b").strip()


def find_header(lines: Sequence[Line], is_header: IsHeader) -> int | None:
    """Give the header's index. A title such as "Notes" can pass for one, so a likelier row below it wins."""
    merits = {}
    for index, line in enumerate(lines):
        names = [cell_text(cell) for cell in line.cells]
        if likelihood := is_header(names):
            merits[index] = (likelihood, sum(map(bool, names)) > 1)
    return max(merits, key=merits.__getitem__, default=None)


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if line.fault or any(cell_text(cell).strip("\x1a") for cell in line.cells))


def name_rows(
    lines: Iterable[Line], is_header: IsHeader | None, name: str, notices: Notices, is_sheet: bool = False
) -> Iterator[Row]:
    """Name the cells after the header, or else after the first row. With no `is_header` they are "1", "2" and so on.

    A sheet's rows end at their last value, so none of them is short.
    """
    lines = filled(lines)
    if is_header is None:
        for line in lines:
            yield Row(f"{name}, row {line.number}", {str(n): c for n, c in enumerate(line.cells, 1)}, line.fault)
        return
    top = list(islice(lines, HEADER_ROWS))
    if not top:
        return
    index = find_header(top, is_header) or 0
    header = [cell_text(cell) for cell in top[index].cells]
    names = _distinct(header)
    width = max((number for number, cell in enumerate(header, 1) if cell), default=0)
    header = header[:width]
    named = (name for name, cell in zip(names, header, strict=False) if cell)
    missing = dict.fromkeys(named, "" if is_sheet else None)
    for line in top[:index]:
        if sum(bool(cell_text(cell)) for cell in line.cells) >= max(width, 2):
            notices.add(f"{name}, row {line.number}", f"Not read: it is above the header, row {top[index].number}.")
    for line in chain(top[index + 1 :], lines):
        if width > 1 and len(line.cells) >= width and all(map(eq, map(cell_text, line.cells), header)):
            continue  # Exports that were joined, or printed in pages, repeat it.
        fault = line.fault
        if not fault and any(map(cell_text, line.cells[width:])):
            fault = (
                f"It has cells beyond the header's {width}: quote a cell that holds the delimiter, or name the column."
            )
        cells = dict(zip(names, line.cells[:width], strict=False))
        short = len(cells) < width
        cells = missing | cells if short else cells
        yield Row(f"{name}, row {line.number}", cells, fault, short and not is_sheet, loose=not is_sheet)
        if len(missing) > _PADDED_COLUMNS:
            missing = dict(islice(missing.items(), _PADDED_COLUMNS))


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = " ".join(name.split()) or f"column {number}"
        while name in names:
            name = f"{name} {number}"
        names[name] = None
    return list(names)
