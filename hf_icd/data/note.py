"""A user's note as it is read, a record that could not be read, and what the user should be told about either."""

import hashlib
import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from hf_icd.runtime.errors import IcdWarning
from hf_icd.runtime.interface import Mention, Record


class Part(NamedTuple):
    """Where one note lies in the joined text of an admission."""

    id: str
    start: int
    end: int


@dataclass
class Note:
    """A note, or an admission's notes joined.

    Attributes:
        place: the file and row, for messages.
        numbered: the input has no ids, so `id` is the note's position in it.
        parts: the notes of an admission.
    """

    id: str
    text: str
    place: str = ""
    codes: list[str] = field(default_factory=list)
    evidence: list[Mention] = field(default_factory=list)
    encounter: str | None = None
    patient: str | None = None
    numbered: bool = False
    parts: list[Part] = field(default_factory=list)

    def record(self) -> Record:
        return {"id": self.id, "text": self.text, "codes": self.codes, "evidence": self.evidence}


@dataclass(frozen=True)
class BadRecord:
    """A record that can't be used. `cause` is a sentence with the fix, and holds no note text."""

    id: str | None
    place: str
    cause: str
    encounter: str | None = None

    def __str__(self) -> str:
        return f"{self.place}{'' if self.id is None else f' (id {self.id!r})'}: {self.cause}"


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


def text_key(text: str) -> bytes:
    """Give a short digest that is the same for texts that differ only in white space."""
    return hashlib.blake2b(" ".join(text.split()).encode(errors="surrogatepass"), digest_size=8).digest()
