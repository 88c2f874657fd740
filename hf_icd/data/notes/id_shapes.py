"""Keeping a note's words out of messages. After a line break that was not quoted, they stand where an id should."""

import re

from hf_icd.data.files.rows import Row, cell_text

_LONGEST_ID = 128
_GROWTH = 2  # Characters by which an id may be longer or shorter than the one before.


class IdShapes:
    """Follows a table's ids, and tells whether each looks like the first, which no line break can have come before."""

    def __init__(self) -> None:
        self._shape: str | None = None
        self._length = 0

    def shown(self, row: Row, column: str | None) -> str | None:
        """Give a row's id, if a message may hold it."""
        text = cell_text(row.cells.get(column or ""))
        if not 0 < len(text) <= _LONGEST_ID:
            return None
        if not row.loose:
            return text
        if (row.fault or row.short) and len(text.split()) > 1:
            return None
        shape = re.sub(r"[^\W_]+", lambda word: "a" * len(word[0]) if word[0].isalpha() else "9", text)
        if self._shape is None:
            if row.short and "9" not in shape:
                return None
            self._shape = shape
        elif shape != self._shape or abs(len(text) - self._length) > _GROWTH or ("9" not in shape and len(text) > 2):
            return None
        self._length = len(text)
        return text

    def is_prose(self, key: str) -> bool:
        """Tell whether an id has no digit, where the first had one."""
        return "9" in (self._shape or "") and not any(map(str.isdigit, key))
