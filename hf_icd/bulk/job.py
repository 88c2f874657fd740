"""Coding one chunk and spelling its results."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar

from hf_icd.bulk.chunks import Chunk, Coded
from hf_icd.data.notes.encounters import split_evidence
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.export.coded_note import CodedNote, Format
from hf_icd.export.formats import spelling_of
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import CodeResult

_BATCH_SIZE = 16


@dataclass
class Job:
    """A pipeline, the name of a format, and a description of the options that the pipeline was made with.

    `has_claims` tells whether the guidelines are on for any note.
    """

    coder: Any
    format: str
    options: str
    has_claims: bool = False
    totals: ClassVar[str] = "Coded: %s. Not coded: %s."

    def __call__(self, chunk: Chunk) -> Coded:
        notes = [record for record in chunk.records if isinstance(record, Note)]
        answers = iter(self._code(notes))
        results = [self._spell(item, next(answers)) if isinstance(item, Note) else item for item in chunk.records]
        return Coded(results, chunk.digest)

    def fingerprint(self) -> str:
        """Name the model and the options, so that results of two different jobs never share a file."""
        import torch

        model = self.coder.model
        config = {k: v for k, v in model.config.to_dict().items() if k[0] != "_" and k != "transformers_version"}
        digest = hashlib.sha256(json.dumps([config, self.options, self.format], sort_keys=True, default=repr).encode())
        digest.update(getattr(model, "guidelines", None) or b"")
        digest.update(own.pack() if (own := getattr(model, "own_terms", None)) else b"")
        for tensor in model.state_dict().values():
            digest.update(tensor.cpu().reshape(-1).contiguous().view(torch.uint8).numpy())
        return digest.hexdigest()

    def spelling(self) -> Format:
        has_confidence = getattr(self.coder.model.config, "target_precision", None) is not None
        return spelling_of(self.format, self.has_claims, has_confidence)

    def _code(self, notes: list[Note]) -> list[list[CodeResult] | Exception]:
        """Code together the notes that share a setting and a date."""
        groups: dict[tuple[str | None, date | None], list[Note]] = {}
        for note in notes:
            groups.setdefault((note.setting, note.day), []).append(note)
        answers = {key: iter(self._code_alike(alike)) for key, alike in groups.items()}
        return [next(answers[note.setting, note.day]) for note in notes]

    def _code_alike(self, notes: list[Note]) -> list[list[CodeResult] | Exception]:
        own = {name: value for name, value in (("setting", notes[0].setting), ("edition", notes[0].day)) if value}
        try:
            return self.coder([note.text for note in notes], batch_size=_BATCH_SIZE, **own)
        except IcdError:  # Notes were checked as they were read, so this is about the options.
            raise
        except Exception as error:  # Or else one note would stop the run at the same place on every attempt.
            return [error] if len(notes) == 1 else [answer for note in notes for answer in self._code_alike([note])]

    def _spell(self, note: Note, codes: list[CodeResult] | Exception) -> str | BadRecord:
        if isinstance(codes, Exception):  # Its message could quote the note.
            return note.refused(f"The model failed with {type(codes).__name__}: try this note alone.")
        try:
            return self.spelling().note(self.result(note, codes))
        except IcdError as error:
            return note.refused(str(error))

    def result(self, note: Note, codes: list[CodeResult]) -> Any:
        """Give what the format spells."""
        for code in codes if note.parts else ():
            code["evidence"] = split_evidence(code["evidence"], note.text, note.parts)
        return CodedNote(note.id, note.text, codes, note.parts, note.patient)
