"""One reader for every kind of table, as people save them."""

import re
from collections.abc import Iterator

from hf_icd.data.files.decoding import decode, head_text, whole_lines
from hf_icd.data.files.delimited import find_delimiter, split_lines
from hf_icd.data.files.json_rows import LINES_SUFFIXES, json_rows, mapping_rows
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.parquet_rows import parquet_records
from hf_icd.data.files.rows import IsHeader, Row, name_rows
from hf_icd.data.files.sources import ZIP, Source, unpacked
from hf_icd.data.files.workbooks import workbook_rows

JSON_SUFFIXES = (".json", *LINES_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)
PARQUET = b"PAR1"
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')


def read_table(source: Source, is_header: IsHeader | None, notices: Notices | None = None) -> Iterator[Row]:
    """Stream the rows of a CSV, TSV, xlsx, Parquet, JSON or JSON Lines file, gzipped or not, whatever its name says.

    `is_header` picks the header under any title; if no row passes, the first is the header. With None for it, there is
    no header and the columns are "1", "2" and so on. Without `notices`, warnings are given at the end.
    """
    own = Notices() if notices is None else notices
    head, source = unpacked(source).peek()
    if head.startswith(ZIP):
        yield from workbook_rows(source, is_header, own)
    elif head.startswith(PARQUET):
        yield from mapping_rows(parquet_records(source), source.name)
    else:
        text = head_text(head, source.name)
        if source.suffix in JSON_SUFFIXES or JSON_START.match(text):
            yield from json_rows(decode(source, own), text, source.name, source.suffix)
        else:
            delimiter = find_delimiter(text, source.suffix, is_header)
            lines = whole_lines(decode(source, own), source.name)
            yield from name_rows(split_lines(lines, delimiter, source.name, text), is_header, source.name, own)
    if notices is None:
        own.warn()
