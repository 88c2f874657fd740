"""JSON Lines and JSON. Lines, and a list at the top of a file, are read as a stream."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from hf_icd.data.files.decoding import MAX_RECORD, record_too_long, whole_lines
from hf_icd.data.files.rows import Row
from hf_icd.data.files.sources import FileFault

LINES_SUFFIXES = (".jsonl", ".ndjson")
_SPACE = re.compile(r"\s*")
_INVALID = (ValueError, RecursionError)


def json_rows(pieces: Iterable[str], head: str, name: str, suffix: str) -> Iterator[Row]:
    first, _, rest = head.strip().partition("\n")
    if first.startswith("[") and not (suffix in LINES_SUFFIXES and rest.lstrip().startswith("{") and first != "["):
        return mapping_rows(_list_items(iter(pieces), name), name)
    if (suffix in LINES_SUFFIXES and first.strip() != "{") or (rest and _is_json(first)):
        return _line_rows(pieces, name)
    return _document_rows(pieces, name)


def mapping_rows(items: Iterable[Any], name: str) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        yield _row(item, f"{name}, record {number}")


def _row(item: Any, place: str) -> Row:
    if isinstance(item, str):
        return Row(place, {"text": item})
    if not isinstance(item, Mapping):
        return Row(place, {}, 'It is not an object: write each note as {"id": ..., "text": ...}.')
    return Row(place, {str(key).strip(): value for key, value in item.items()})


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except _INVALID:
        return False
    return True


def _line_rows(pieces: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(whole_lines(pieces, name), 1):
        if line := line.strip().strip("\ufeff\x1a"):
            try:
                row = _row(json.loads(line, strict=False), f"{name}, line {number}")
            except _INVALID:
                found = re.search(r'"id"\s*:\s*"?([^",}\s]{1,64})[",}]', line)
                cells = {"id": found[1]} if found else {}
                row = Row(f"{name}, line {number}", cells, "It is not valid JSON: write one whole object a line.")
            yield row


def _document_rows(pieces: Iterable[str], name: str) -> Iterator[Row]:
    """Read one note, a list under some key, a table of columns, or ids that each map to a note."""
    text = "".join(pieces).strip().rstrip("\x1a")
    if not text:
        return
    try:
        document = json.loads(text, strict=False)
    except _INVALID as error:
        if getattr(error, "msg", "") == "Extra data" and _is_json(text.partition("\n")[0]):
            yield from _line_rows((f"{line}\n" for line in text.split("\n")), name)
            return
        place = f"{name}, line {error.lineno}" if isinstance(error, json.JSONDecodeError) else name
        raise FileFault(place, "It is not valid JSON: fix it, or export it again.") from None
    yield from mapping_rows(_records(document, name), name)


def _records(document: Any, name: str) -> Iterable[Any]:
    if not isinstance(document, dict) or "resourceType" in document:
        return [document]
    values = list(document.values())
    lists = [key for key, value in document.items() if value and isinstance(value, list) and isinstance(value[0], dict)]
    if lists and not isinstance(document.get("text"), str) and not {"evidence", "codes"} & set(lists):
        if len(lists) > 1:
            raise FileFault(name, f"It holds {len(lists)} lists of records: save the notes in a file of their own.")
        return document[lists[0]]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in values[0]):  # pandas: column → row number → value
            return ({column: cells.get(row) for column, cells in document.items()} for row in values[0])
        return ({"id": key} | value for key, value in document.items())
    return [document]


def _list_items(pieces: Iterator[str], name: str) -> Iterator[Any]:
    decoder, buffer, position, count = json.JSONDecoder(strict=False), "", 0, 0

    def read_more() -> bool:
        """Double what is left, so that a long record is not parsed again for each of its lines."""
        nonlocal buffer, position
        more, wanted = [], max(len(buffer) - position, 65_536)
        if wanted > MAX_RECORD:
            raise record_too_long(f"{name}, record {count + 1}")
        while wanted > 0 and (piece := next(pieces, "")):
            more.append(piece)
            wanted -= len(piece)
        buffer, position = "".join(chain([buffer[position:]], more)), 0
        return bool(more)

    def next_character() -> str:
        nonlocal position
        while True:
            position = _SPACE.match(buffer, position).end()  # type: ignore[union-attr]
            if position < len(buffer) or not read_more():
                return buffer[position : position + 1]

    def invalid() -> FileFault:
        return FileFault(f"{name}, record {count + 1}", "It is not valid JSON: fix it, or export it again.")

    while next_character() == ("," if count else "["):
        position += 1
        if next_character() == "]":
            break
        while True:
            try:
                item, position = decoder.raw_decode(buffer, position)
                break
            except _INVALID as error:
                cut_short = isinstance(error, json.JSONDecodeError) and (
                    error.msg.startswith("Unterminated") or error.pos > len(buffer) - 16
                )
                if not (cut_short and read_more()):
                    raise invalid() from None
        count += 1
        yield item
    if next_character() != "]":
        raise invalid()
    position += 1
    if next_character() not in ("", "\x1a"):
        raise invalid()
