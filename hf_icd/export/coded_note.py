"""What an output format is given, and what it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Generic, TypeVar

from hf_icd.data.notes.note import BadRecord, Part
from hf_icd.runtime.core.interface import CodeResult
from hf_icd.runtime.terminology.systems import SYSTEMS

REVIEW_NOTICE = "These codes are suggestions for a person to review."
Spelled = TypeVar("Spelled")


@dataclass
class CodedNote:
    """A note with its results. For an admission, `parts` lists its notes, and each piece of evidence names one."""

    id: str
    text: str
    codes: list[CodeResult]
    parts: Sequence[Part] = ()
    patient: str | None = None

    @property
    def has_claim(self) -> bool:
        return any("role" in code for code in self.codes)

    @property
    def has_confidence(self) -> bool:
        return any("confident" in code for code in self.codes)

    @property
    def in_order(self) -> list[CodeResult]:
        """The claim's diagnoses, then its procedures, then the codes that are not on it, as they came."""

        def place(code: CodeResult) -> tuple[bool, bool, int]:
            sequence = code.get("sequence")
            return not sequence, bool(sequence) and SYSTEMS[code["system"]].is_procedure, sequence or 0

        return sorted(self.codes, key=place)


def status_of(code: CodeResult) -> str | None:
    """Give the status of a code's best evidence, if the coder reads status."""
    return code["evidence"][0].get("status") if code["evidence"] else None


@dataclass(frozen=True)
class Format(Generic[Spelled]):
    """A way to write results. Each note's text stands alone, so any process can write it and a run can resume.

    Attributes:
        opening: goes before the first note that writes anything, and `separator` before each later one.
        icd_only: it can't hold labels of the system `other`.
        failures: lists the bad records, after the last note.
        arrange: for a format that is not in input order. It makes the output from a file of all the notes' texts,
            and the bad records.
    """

    note: Callable[[Spelled], str]
    head: Callable[[], str] = str
    tail: Callable[[bool], str] = lambda any_written: ""
    opening: str = ""
    separator: str = ""
    icd_only: bool = False
    failures: Callable[[Sequence[BadRecord]], str] = lambda failed: ""
    arrange: Callable[[IO[bytes], Sequence[BadRecord]], Iterator[str]] | None = None

    def __call__(self, notes: Iterable[Spelled]) -> Iterator[str]:
        yield self.head()
        started = False
        for text in filter(None, map(self.note, notes)):
            yield (self.separator if started else self.opening) + text
            started = True
        yield self.tail(started)
