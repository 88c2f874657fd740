"""An ensemble: other models, whose scores it blends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import nn

from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.models.ensemble.configuration import EnsembleConfig
from hf_icd.runtime.models.ensemble.processing import EncodedByEach, EnsembleProcessor, member_class, member_config
from hf_icd.runtime.models.kinds import TRAINED_CLASSES


@dataclass
class Votes:
    """The members' answers for one note, over the union of their labels.

    A fixed-label model abstains on a code that it doesn't know. A model that looked for a code in its whole catalogue,
    and found no candidate, votes 0. Where one member reads an objection to a code, no vote for it is above that
    member's.
    """

    labels: tuple[str, ...]
    scores: np.ndarray  # [members, labels]
    counts: np.ndarray  # [members, labels] False where a member abstains
    rows: np.ndarray  # [members, labels] the label's index in the member's own answer, or -1
    objections: np.ndarray | None = None  # [labels] those of any member

    def blend(self, weights: Sequence[float]) -> np.ndarray:
        shares = np.array(weights, dtype=np.float32)[:, None] * self.counts
        return (shares * self.scores).sum(axis=0) / shares.sum(axis=0)


class EnsembleForIcdCoding(IcdPreTrainedModel):
    """A code's score is the weighted mean of its members'. Its evidence is that of the member that adds most."""

    config_class = EnsembleConfig
    processor_class = EnsembleProcessor
    # Its code travels with that of every kind that it could hold.
    requirements = tuple(dict.fromkeys(name for kind in TRAINED_CLASSES for name in kind.requirements))

    def __init__(self, config: EnsembleConfig, members: Sequence[IcdPreTrainedModel] = ()) -> None:
        super().__init__(config)
        self.members: Any = nn.ModuleList(
            members or [member_class(settings)(member_config(settings, config.dtype)) for settings in config.members]
        )
        self.post_init()
        if members:
            self.processor = EnsembleProcessor([member.require_processor() for member in members])

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        for member, processor in zip(model.members, model.processor.members, strict=True):
            member.processor, member.catalog = processor, model.catalog
        return loaded

    @property
    def privacy(self) -> str:
        """The member that gives most away has the longest warning."""
        return max((member.privacy for member in self.members), key=len)

    def score(self, notes: Sequence[EncodedByEach], ancestors: bool = False) -> list[NoteScores]:
        return [self._blend(answers) for answers in self.ask(notes)]

    def ask(self, notes: Sequence[EncodedByEach]) -> list[tuple[NoteScores, ...]]:
        """Give every member's answer for each note."""
        by_member = (m.score_notes([note.parts[i] for note in notes], len(notes)) for i, m in enumerate(self.members))
        return list(zip(*by_member, strict=True))

    def votes(self, answers: Sequence[NoteScores]) -> Votes:
        columns: dict[str, int] = {}
        places = [[columns.setdefault(label, len(columns)) for label in answer.labels] for answer in answers]
        rows = np.full((len(answers), len(columns)), -1)
        scores = np.zeros(rows.shape, dtype=np.float32)
        objections = np.zeros(len(columns), dtype=np.uint8)
        for member, (answer, own) in enumerate(zip(answers, places, strict=True)):
            rows[member, own], scores[member, own] = np.arange(len(own)), answer.scores
        for answer, own in zip(answers, places, strict=True):
            if answer.objections is not None:
                held_down = np.flatnonzero(answer.objections)
                capped = np.array(own, dtype=int)[held_down]
                scores[:, capped] = scores[:, capped].clip(max=answer.scores[held_down])
                objections[capped] |= answer.objections[held_down]
        is_open = np.array([not hasattr(member, "labels") for member in self.members])
        return Votes(tuple(columns), scores, (rows >= 0) | is_open[:, None], rows, objections)

    def _blend(self, answers: Sequence[NoteScores]) -> NoteScores:
        votes = self.votes(answers)

        def locate(indices: Sequence[int]) -> list[list[Span]]:
            shares = np.where(votes.rows >= 0, votes.scores * np.array(self.config.weights)[:, None], -1)
            best = shares.argmax(axis=0)
            spans: dict[int, list[Span]] = {}
            for member, answer in enumerate(answers):
                own = [index for index in indices if best[index] == member]
                spans.update(zip(own, answer.locate(votes.rows[member, own].tolist()), strict=True))
            return [spans[index] for index in indices]

        return NoteScores(votes.labels, votes.blend(self.config.weights), locate, objections=votes.objections)
