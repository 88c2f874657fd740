"""A user's note as it is read, and a record that could not be read."""

import hashlib
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from hf_icd.runtime.core.errors import escaped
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
        patient: from `--patient-column`, or from a column such as MRN.
        versions: the revisions of the ICD, 9 and 10, that its file gives codes of. `codes` has only the run's.
        has_plain_id: its id can't be a piece of another note, so a message may hold it.
        is_review: it comes from the review page, so its codes are all that one person accepted.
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
    versions: set[int] = field(default_factory=set)
    has_plain_id: bool = True
    is_review: bool = False

    def is_in_other(self, version: int | None) -> bool:
        """Tell whether it was coded only in another revision of the ICD than this."""
        return bool(self.versions) and version not in self.versions

    def refused(self, cause: str) -> "BadRecord":
        return BadRecord(self.id if self.has_plain_id else None, self.place, cause, self.encounter, id_key(self.id))

    def record(self) -> Record:
        record = Record(id=self.id, text=self.text, codes=self.codes, evidence=self.evidence)
        return record if self.patient is None else record | {"patient": self.patient}


@dataclass(frozen=True)
class BadRecord:
    """A record that can't be used. `cause` is a sentence with the fix, and holds no note text.

    `key` is a digest of its id, which ties it to the id's other rows even where the id can't be shown.
    """

    id: str | None
    place: str
    cause: str
    encounter: str | None = None
    key: str | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return escaped(f"{self.place}{'' if self.id is None else f' (id {self.id!r})'}: {self.cause}")


def id_key(note_id: str) -> str | None:
    return hashlib.blake2b(note_id.encode(errors="surrogatepass"), digest_size=8).hexdigest() if note_id else None


def suffixed_id(note_id: str, text: str) -> str:
    """Give an id for a note whose own belongs to another text."""
    return f"{note_id}-{text_key(text).hex()[:6]}"


def text_key(text: str) -> bytes:
    """Give a short digest that is the same for texts that differ only in white space."""
    return hashlib.blake2b(" ".join(text.split()).encode(errors="surrogatepass"), digest_size=8).digest()
