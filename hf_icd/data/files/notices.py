"""What the user should be told about a file that was read all the same."""

import warnings
from collections import Counter

from hf_icd.runtime.core.errors import IcdWarning


class Notices:
    """Gathers warnings, so that a quirk of 10,000 rows is one line."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._told: set[str] = set()

    def add(self, place: str, message: str) -> None:
        self._counts[message] += 1
        self._first.setdefault(message, place)

    def warn(self) -> None:
        """Give each warning that was not given before."""
        for message, count in self._counts.items():
            if message not in self._told:
                more = f" (and {count - 1:,} more)" if count > 1 else ""
                warnings.warn(f"{self._first[message]}{more}: {message}", IcdWarning, stacklevel=2)
        self._told.update(self._counts)
