"""What every kind of model gives the pipeline, the trainer and the commands.

text → processor.encode → model.score → NoteScores
records → processor.examples → processor.collate → model.forward → loss
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from enum import IntFlag
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from hf_icd.runtime.core.errors import IcdError

MAX_CHARACTERS = 1_000_000
# How a note is coded: as a claim of either kind, as the kind that it seems to be, or as a list of its findings.
INPATIENT, OUTPATIENT, AUTO, MENTIONS = SETTINGS = ("inpatient", "outpatient", "auto", "mentions")


class Span(TypedDict):
    start: int
    end: int


class Mention(TypedDict):
    """One place where a note names a code. It has several spans when its words are not adjacent."""

    code: str
    spans: list[Span]


class Record(TypedDict):
    """A coded note."""

    id: str
    text: str
    codes: list[str]
    evidence: list[Mention]
    patient: NotRequired[str]


class _Placed(TypedDict, total=False):
    status: str
    section: str | None


class Evidence(Span, _Placed):
    text: str


class _Optional(TypedDict, total=False):
    rank_score: float
    role: str
    sequence: int | None
    reason: str | None
    confident: bool


class CodeResult(_Optional):
    """One suggested code, as the pipeline returns it."""

    label: str
    score: float
    system: str
    billable: bool | None
    description: str
    evidence: list[Evidence]


class Remark(NamedTuple):
    """What the guidelines say of a code. One that is not on the claim has no `sequence`."""

    role: str
    sequence: int | None
    reason: str | None


class Objection(IntFlag):
    """Why a note's own words rule out a code that they name. Several can hold at once."""

    DENIED = 1  # "No fever", "pneumonia was ruled out", "HIV negative".
    OF_RELATIVE = 2  # "Her mother had gout".
    OTHER_GRADE = 4  # "Type 1", where the code says "type 2".
    IN_HEADING = 8  # "History of present illness".


def _nowhere(indices: Sequence[int]) -> list[list[Span]]:
    return [[] for _ in indices]


@dataclass
class NoteScores:
    """A model's answer for one note.

    Attributes:
        labels: a fixed label set, or this note's candidates. Empty for a note without words.
        scores: [labels] probabilities.
        locate: gives the evidence for some indices into `labels`, best span first. It is a function so that only the
            codes that are returned pay for it.
        ancestor_scores: probabilities of a hierarchical model's added outputs, when asked for.
        objections: [labels] the `Objection` flags for which a score was held down, from a model that reads status.
        remarks: [labels] once the guidelines have made a claim of the scores.
    """

    labels: tuple[str, ...]
    scores: np.ndarray
    locate: Callable[[Sequence[int]], list[list[Span]]] = _nowhere
    ancestor_scores: np.ndarray | None = None
    objections: np.ndarray | None = None
    remarks: Sequence[Remark] | None = None


Fetch = Callable[[str], Path | None]  # A checkpoint's file by name, local or from the Hub; None if it has none.


class IcdProcessor(ABC):
    """Turns text into a model's input. It is saved and loaded with its model."""

    @abstractmethod
    def encode(self, text: str) -> Sized:
        """Prepare one note for `model.score`. Its length stands for its cost, and is 0 if there is nothing to score."""

    @abstractmethod
    def examples(self, records: Sequence[Record]) -> Sequence[Sized]:
        """Prepare training notes. Examples of like length are batched together."""

    @abstractmethod
    def collate(self, examples: Sequence[Any]) -> dict[str, Any]:
        """Give the arguments of `model.forward` for a batch of examples."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write plain data files, never pickles."""

    @classmethod
    @abstractmethod
    def load(cls, config: Any, fetch: Fetch) -> "IcdProcessor | None":
        """Read what `save` wrote, or give None if the model was saved without a processor."""


def check_note(text: object, name: str = "The note") -> str:
    """Refuse what is not a note of a size that we code."""
    if not isinstance(text, str):
        raise IcdError(f"{name} is of type {type(text).__name__}: pass its text as a string.")
    if len(text) > MAX_CHARACTERS:
        raise IcdError(f"{name} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}: split it.")
    return text


def length_buckets(lengths: Sequence[int], batch_size: int) -> Iterator[list[int]]:
    """Group indices into batches of like length, in which padding adds at most a quarter to any note."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == batch_size or lengths[index] > 1.25 * lengths[batch[0]] + 16):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
