"""A user's note as it is read, and a record that could not be read."""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from hf_icd.runtime.core.interface import Mention, Record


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
        setting, day: its setting and date of service, if columns give them.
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
    setting: str | None = None
    day: date | None = None

    def record(self) -> Record:
        record = Record(id=self.id, text=self.text, codes=self.codes, evidence=self.evidence)
        return record if self.patient is None else record | {"patient": self.patient}


@dataclass(frozen=True)
class BadRecord:
    """A record that can't be used. `cause` is a sentence with the fix, and holds no note text."""

    id: str | None
    place: str
    cause: str
    encounter: str | None = None

    def __str__(self) -> str:
        return f"{self.place}{'' if self.id is None else f' (id {self.id!r})'}: {self.cause}"


def text_key(text: str) -> bytes:
    """Give a short digest that is the same for texts that differ only in white space."""
    return hashlib.blake2b(" ".join(text.split()).encode(errors="surrogatepass"), digest_size=8).digest()
