"""The unit of work. Chunks depend on the input alone, so every way to run a job scores the same batches."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.runtime.core.interface import MAX_CHARACTERS

RECORDS = 64


@dataclass
class Chunk:
    """Some consecutive records. `digest` stands for them and for all that came before."""

    records: list[Note | BadRecord]
    digest: str


@dataclass
class Coded:
    """A chunk's results in order: each note's output, or why it has none."""

    results: list[str | BadRecord]
    digest: str


def make_chunks(records: Iterable[Note | BadRecord]) -> Iterator[Chunk]:
    digest, size = hashlib.sha256(), 0
    members: list[Note | BadRecord] = []
    for record in records:
        members.append(record)
        if isinstance(record, Note):
            size += len(record.text)
            digest.update(json.dumps([record.id, record.text, record.patient, record.parts]).encode())
            digest.update(f"{record.setting or ''}{record.day or ''}{' '.join(record.codes)}".encode())
        else:
            digest.update(json.dumps([record.id]).encode())
        if len(members) == RECORDS or size >= MAX_CHARACTERS:
            yield Chunk(members, digest.hexdigest())
            members, size = [], 0
    if members:
        yield Chunk(members, digest.hexdigest())
