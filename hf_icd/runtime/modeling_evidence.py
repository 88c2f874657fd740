"""The evidence coder as a model: rankers over the candidates that its processor finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from .configuration_evidence import EvidenceConfig
from .errors import IcdError
from .evidence_processor import EncodedNote, EvidenceProcessor
from .evidence_ranker import Ranker, ranker_loss
from .evidence_words import best_of_each
from .interface import NoteScores, Span
from .modeling import IcdPreTrainedModel

_BARRED_SHARE = 0.1  # Of its score, a denied finding keeps enough to be ranked, and too little to be returned.
_MOST_SPANS = 3
_SUREST = 15.0  # Past this logit a score would round to 1.


@dataclass
class EvidenceOutput(ModelOutput):
    """`logits` says for each candidate whether its code is right, and `span_logits` whether it is the best evidence."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    span_logits: Tensor | None = None


class EvidenceForIcdCoding(IcdPreTrainedModel):
    """Scores any code of its catalogue that a phrase of the note might name. A code's score is its best candidate's."""

    config_class = EvidenceConfig
    processor_class = EvidenceProcessor
    requirements = (*IcdPreTrainedModel.requirements, "scipy", "PyStemmer", "sparse_dot_topn")
    main_input_name = "features"

    def __init__(self, config: EvidenceConfig) -> None:
        super().__init__(config)
        self.rankers = nn.ModuleList(
            Ranker(len(config.features), config.hidden_size) for _ in range(config.num_rankers)
        )
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            bound = max(module.in_features, 1) ** -0.5
            initialization.uniform_(module.weight, -bound, bound)
            initialization.uniform_(module.bias, -bound, bound)

    def forward(self, features: Tensor, groups: Tensor, places: Tensor, labels: Tensor | None = None) -> EvidenceOutput:
        """Take the arguments that `EvidenceProcessor.collate` gives."""
        logits = torch.stack([ranker(features.to(self.dtype), groups, places) for ranker in self.rankers])
        _, final, span = logits.mean(dim=0)
        if labels is None:
            return EvidenceOutput(logits=final, span_logits=span)
        losses = [ranker_loss(own, groups[:, 0], labels) for own in logits]
        return EvidenceOutput(torch.stack(losses).mean(), final, span)

    def score(self, notes: Sequence[EncodedNote], ancestors: bool = False) -> list[NoteScores]:
        return [self._score_note(note) for note in notes]

    def _score_note(self, note: EncodedNote) -> NoteScores:
        parts = []
        for passage in note.passages:  # One at a time, so that a long note needs little memory.
            batch = self.processor.collate([EncodedNote([passage])])
            output = self(**{name: tensor.to(self.device) for name, tensor in batch.items()})
            beliefs, merits = output.logits.clamp(max=_SUREST).sigmoid().cpu().numpy(), output.span_logits.cpu().numpy()
            parts.append((passage.labels, passage.spans, passage.is_barred, beliefs, merits))
        labels, spans, is_barred, beliefs, merits = map(np.concatenate, zip(*parts, strict=True))
        if self.config.excludes_negated():
            beliefs = np.where(is_barred, beliefs * min(_BARRED_SHARE, self.config.threshold / 2), beliefs)
            merits = merits - 100 * is_barred
        best = best_of_each(labels, beliefs, 1)

        def locate(indices: Sequence[int]) -> list[list[Span]]:
            rows = (np.flatnonzero(labels == labels[best[index]]) for index in indices)
            return [_evidence(spans[own], beliefs[own], merits[own]) for own in rows]

        names = self.processor.lexicon.labels
        return NoteScores(tuple(names[label] for label in labels[best].tolist()), beliefs[best], locate)

    def inherit(self, base: Any) -> None:
        """Copy the rankers. A feature that the base lacks starts with no weight."""
        if (base.config.hidden_size, base.config.num_rankers) != (self.config.hidden_size, self.config.num_rankers):
            raise IcdError("The base model's rankers have another size: use its hidden_size and num_rankers.")
        self.take_rankers(base.state_dict(), base.config.features)

    def take_rankers(self, weights: dict[str, Tensor], features: list[str]) -> None:
        """Load weights that were trained on `features`."""
        columns = [features.index(name) if name in features else -1 for name in self.config.features]
        self.load_state_dict(
            {
                name: nn.functional.pad(weight, (0, 1))[:, columns] if name.endswith("alone.0.weight") else weight
                for name, weight in weights.items()
            }
        )


def _evidence(spans: np.ndarray, beliefs: np.ndarray, merits: np.ndarray) -> list[Span]:
    """Give a code's best span, then other places that name it nearly as surely."""
    chosen: list[Span] = []
    for row in np.argsort(-merits, kind="stable"):
        start, end = spans[row].tolist()
        is_apart = all(end <= span["start"] or span["end"] <= start for span in chosen)
        if not chosen or (is_apart and beliefs[row] >= 0.6 * beliefs.max()):
            chosen.append({"start": start, "end": end})
        if len(chosen) == _MOST_SPANS:
            break
    return chosen
