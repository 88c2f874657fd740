"""Parquet. A value is stored once however many cells hold it, so a tiny file can stand for gigabytes."""

from collections.abc import Iterator
from typing import Any

from hf_icd.data.files.decoding import MAX_RECORD, record_too_long
from hf_icd.data.files.sources import FileFault, Source, check_growth

_BATCH_ROWS = 256
_BATCH_BYTES = 64_000_000
_MOST_UTF8 = 4  # Bytes a character.
_VALUE_BYTES = 8  # What even an empty value takes once it is read.


def parquet_records(source: Source) -> Iterator[dict]:
    from pyarrow import ArrowException, parquet

    with source.open_seekable() as stream:
        try:
            packed, size, count = stream.seek(0, 2), 0, 0
            metadata = parquet.read_metadata(stream)
            columns = [metadata.schema.column(index) for index in range(metadata.num_columns)]
            groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
            check_growth(source.name, packed, sum(group.total_byte_size for group in groups))
            lists = {index: column for index, column in enumerate(columns) if column.max_repetition_level}
            listed = (g.column(i).num_values * max(c.length, _VALUE_BYTES) for g in groups for i, c in lists.items())
            check_growth(source.name, packed, sum(listed), shares_values=True)
            # One row can list a string many times, so lists stay encoded until they are measured.
            encoded = [column.path for index, column in lists.items() if _can_stay_encoded(index, groups)]
            file = parquet.ParquetFile(stream, read_dictionary=encoded, buffer_size=1 << 20, pre_buffer=False)
            for number, group in enumerate(groups):
                # No value is longer than all that its group stores.
                rows = min(max(_BATCH_BYTES // max(group.total_byte_size, 1), 1), _BATCH_ROWS)
                for batch in file.iter_batches(rows, [number], use_threads=False):
                    own = sum(map(_expanded_size, batch.columns))
                    if own > _MOST_UTF8 * MAX_RECORD * batch.num_rows:
                        raise record_too_long(f"{source.name}, record {count + 1}")
                    size, count = size + own, count + batch.num_rows
                    check_growth(source.name, packed, size, shares_values=True)
                    yield from batch.to_pylist()
        except (ArrowException, OSError, UnicodeError, OverflowError):
            raise FileFault(source.name, "It is not a whole Parquet file: copy or export it again.") from None


def _can_stay_encoded(column: int, groups: list[Any]) -> bool:
    chunks = [group.column(column) for group in groups]
    return not any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings)


def _expanded_size(array: Any) -> int:
    """Count an array's bytes as if no value were shared."""
    from pyarrow import ExtensionArray, compute, types

    kind, slots = array.type, _VALUE_BYTES * len(array)
    if isinstance(array, ExtensionArray):
        return _expanded_size(array.storage)
    if types.is_dictionary(kind):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return slots + (compute.sum(lengths).as_py() or 0)
    if types.is_struct(kind):
        return sum(map(_expanded_size, array.flatten()))
    return slots + (_expanded_size(array.values) if types.is_nested(kind) else array.nbytes)
