"""CSV and TSV, with any of the usual delimiters."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from hf_icd.data.files.decoding import MAX_RECORD, record_too_long
from hf_icd.data.files.rows import HEADER_ROWS, IsHeader, Line, cell_text, filled, find_header

_DELIMITERS = ",\t;|"
_DECLARATION = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE | re.MULTILINE)  # Excel's own first line.
_BAD_QUOTES = "Its quotes don't pair up: put the cell in quotes, and double each quote inside it."


def top_lines(head: str, delimiter: str) -> list[Line]:
    return list(islice(filled(split_lines(io.StringIO(head, newline=""), delimiter, "", head)), HEADER_ROWS))


def find_delimiter(head: str, suffix: str, is_header: IsHeader | None) -> str:
    """Choose the delimiter that gives the likeliest and widest header or, with no header, the widest first row."""
    if declared := _DECLARATION.match(head):
        return declared[1]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        lines = top_lines(head, delimiter)
        index = None if is_header is None else find_header(lines, is_header)
        width = len(lines[index or 0].cells) if lines else 0
        likelihood = 0 if is_header is None or index is None else is_header(list(map(cell_text, lines[index].cells)))
        return likelihood, index is None and delimiter == "\t" and width > 1, width

    return max(_DELIMITERS if suffix == ".csv" else f"\t{_DELIMITERS}", key=merit)


def split_lines(lines: Iterable[str], delimiter: str, name: str, head: str) -> Iterator[Line]:
    """Yield records, numbered as a spreadsheet would. After one with broken quotes, go on from its second line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD + 1))
    remaining, again, used = iter(lines), deque[str](), list[str]()
    number, size = 1, 0
    # Spaces after a delimiter are a cell's own, and offsets count them, unless the file puts them before quotes.
    is_padded = bool(re.search(rf'{re.escape(delimiter)} +"[^"\r\n{re.escape(delimiter)}]', head))

    def feed() -> Iterator[str]:
        nonlocal size
        while (line := again.popleft() if again else next(remaining, None)) is not None:
            used.append(line)
            size += len(line)
            if size > MAX_RECORD:
                raise record_too_long(f"{name}, row {number}")
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=is_padded):
                if number > 1 or not _DECLARATION.match(used[0]):
                    yield Line(number, cells)
                used.clear()
                number, size = number + 1, 0
            return
        except csv.Error:
            line, number = _recover(used, delimiter, number), number + 1
            again.extendleft(reversed(used[len(used) if line.fault is None and delimiter != "\t" else 1 :]))
            used.clear()
            size = 0
            yield line


def _recover(lines: list[str], delimiter: str, number: int) -> Line:
    plain = lines[0].rstrip("\r\n").split(delimiter)
    if delimiter == "\t":  # Many programs write TSV with no quoting at all.
        return Line(number, plain)
    # Spaces between a closing quote and the delimiter are the one fault with a single reading.
    quoted = re.compile(rf'((?:^|{re.escape(delimiter)}) *"(?:[^"]|"")*+") +(?={re.escape(delimiter)}|\r?$)')
    try:
        (cells,) = csv.reader(
            [quoted.sub(r"\1", "".join(lines))], delimiter=delimiter, strict=True, skipinitialspace=True
        )
    except (csv.Error, ValueError):
        return Line(number, plain, _BAD_QUOTES)
    return Line(number, cells)
