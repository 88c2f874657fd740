"""The guidelines stage: rules that see all of a note's ranked codes, and may combine or drop them before selection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hf_icd.runtime.core.interface import NoteScores
from hf_icd.runtime.terminology.catalog import Catalog


@dataclass(frozen=True)
class Case:
    """What a rule may consult beside the scores. `threshold` is the model's own, whatever the caller asks to see."""

    text: str
    catalog: Catalog
    systems: Sequence[str]
    threshold: float


Rule = Callable[[NoteScores, Case], NoteScores]


def apply_rules(rules: Sequence[Rule], scores: NoteScores, case: Case) -> NoteScores:
    """Give each rule the answer of the one before."""
    for rule in rules:
        scores = rule(scores, case)
    return scores
