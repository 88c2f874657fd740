"""One reader for every kind of table, as people save them."""

import re
from collections.abc import Iterator

from hf_icd.data.files.decoding import decode, head_text, whole_lines
from hf_icd.data.files.delimited import find_delimiter, split_lines
from hf_icd.data.files.json_rows import LINES_SUFFIXES, json_rows, mapping_rows
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import IsHeader, Row, name_rows
from hf_icd.data.files.sources import FileFault, Source, check_growth
from hf_icd.data.files.workbooks import workbook_rows

JSON_SUFFIXES = (".json", *LINES_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)
ZIP, PARQUET = b"PK\x03\x04", b"PAR1"
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')


def read_table(source: Source, is_header: IsHeader | None, notices: Notices | None = None) -> Iterator[Row]:
    """Stream the rows of a CSV, TSV, xlsx, Parquet, JSON or JSON Lines file, whatever its name says.

    `is_header` picks the header under any title; if no row passes, the first is the header. With None for it, there is
    no header and the columns are "1", "2" and so on. Without `notices`, warnings are given at the end.
    """
    own = Notices() if notices is None else notices
    head, source = source.peek()
    if head.startswith(ZIP):
        yield from workbook_rows(source, is_header, own)
    elif head.startswith(PARQUET):
        yield from mapping_rows(_parquet_records(source), source.name)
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


def _parquet_records(source: Source) -> Iterator[dict]:
    from pyarrow import ArrowException, parquet

    with source.open_seekable() as stream:
        try:
            file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_growth(source.name, stream.seek(0, 2), sum(group.total_byte_size for group in groups))
            for batch in file.iter_batches(batch_size=64, use_threads=False):
                yield from batch.to_pylist()
        except (ArrowException, OSError, UnicodeError):
            raise FileFault(source.name, "It is not a whole Parquet file: copy or export it again.") from None
