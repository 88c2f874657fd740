"""The one path from a note to its codes. The pipeline, bulk coding, evaluation and the trainer all take it.

    text → analyse → match → featurise → rank → guidelines → select
           └──────── prepare ────────┘   rank   └───── decide ─────┘

A model of a fixed label set prepares a note by tokenizing it.
"""

from collections.abc import Sequence, Sized
from typing import Any, TypedDict

from hf_icd.runtime.core.interface import NoteScores, check_note
from hf_icd.runtime.core.selection import SelectedCodes, Selection, select_codes
from hf_icd.runtime.guidelines.stage import Case, apply_rules


class PreparedNote(TypedDict):
    text: str
    note: Sized


class RankedNote(TypedDict):
    text: str
    note: NoteScores


def prepare(model: Any, text: str, name: str = "The note") -> PreparedNote:
    """Do all that needs no weights. `name` stands for the note in an error."""
    return {"text": check_note(text, name), "note": model.require_processor().encode(text)}


def rank(model: Any, notes: Sequence[PreparedNote], batch_size: int, ancestors: bool = False) -> list[RankedNote]:
    scored = model.score_notes([item["note"] for item in notes], batch_size, ancestors)
    return [{"text": item["text"], "note": scores} for item, scores in zip(notes, scored, strict=True)]


def decide(model: Any, ranked: RankedNote, selection: Selection) -> SelectedCodes:
    case = Case(ranked["text"], model.catalog, model.config.code_systems, model.config.threshold)
    rules = getattr(model, "guidelines", ())  # The remote code of checkpoint format 1 has no such attribute.
    return select_codes(apply_rules(rules, ranked["note"], case), selection, case.systems, case.threshold)
