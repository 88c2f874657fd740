"""The evidence coder as a model: a ranker over the candidates that its processor finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.processing import EncodedNote, EncodedPassage, EvidenceProcessor
from hf_icd.runtime.models.evidence.ranker import Ranker, ranker_loss
from hf_icd.runtime.models.evidence.spelling import best_of_each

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
        self.ranker = Ranker(len(config.features), config.hidden_size)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            bound = max(module.in_features, 1) ** -0.5
            initialization.uniform_(module.weight, -bound, bound)
            initialization.uniform_(module.bias, -bound, bound)

    def forward(self, features: Tensor, groups: Tensor, places: Tensor, labels: Tensor | None = None) -> EvidenceOutput:
        """Take the arguments that `EvidenceProcessor.collate` gives."""
        logits = self.ranker(features.to(self.dtype), groups, places)
        loss = None if labels is None else ranker_loss(logits, groups[:, 0], labels)
        return EvidenceOutput(loss=loss, logits=logits[1], span_logits=logits[2])

    def score(self, notes: Sequence[EncodedNote], ancestors: bool = False) -> list[NoteScores]:
        return [self._score_note(note) for note in notes]

    def _score_note(self, note: EncodedNote) -> NoteScores:
        parts = [(passage.labels, passage.spans, *self._score_passage(passage)) for passage in note.passages]
        labels, spans, beliefs, merits, withheld = map(np.concatenate, zip(*parts, strict=True))
        best = best_of_each(labels, beliefs, 1)

        def locate(indices: Sequence[int]) -> list[list[Span]]:
            rows = (np.flatnonzero(labels == labels[best[index]]) for index in indices)
            return [_evidence(spans[own], beliefs[own], merits[own]) for own in rows]

        names = self.processor.lexicon.labels
        scores = beliefs[best]
        denied = (withheld[best_of_each(labels, withheld, 1)] > scores) & (scores < self.config.threshold)
        return NoteScores(tuple(names[label] for label in labels[best].tolist()), scores, locate, denied=denied)

    def _score_passage(self, passage: EncodedPassage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give each candidate's score, its merit as evidence, and the score that a denial took from it, or 0.

        One passage at a time needs little memory.
        """
        batch = self.processor.collate([EncodedNote([passage])])
        output = self(**{name: tensor.to(self.device) for name, tensor in batch.items()})
        beliefs = output.logits.detach().clamp(max=_SUREST).sigmoid().cpu().numpy()
        merits, threshold = output.span_logits.detach().cpu().numpy(), self.config.threshold
        is_barred = passage.is_barred & self.config.excludes_negated()
        withheld, merits = beliefs * is_barred, merits - 100 * is_barred
        beliefs = np.where(is_barred, beliefs * min(_BARRED_SHARE, threshold / 2), beliefs)
        if self.config.longest_match:
            beliefs = np.where(_is_inside(passage, beliefs >= threshold), beliefs * threshold, beliefs)
        return beliefs, merits, withheld

    def inherit(self, base: Any) -> None:
        if base.config.hidden_size != self.config.hidden_size:
            raise IcdError(f"The base model's ranker has another size: use hidden_size={base.config.hidden_size}.")
        self.take_ranker(base.state_dict(), base.config.features)

    def take_ranker(self, weights: dict[str, Tensor], features: list[str]) -> None:
        """Load weights that were trained on `features`. A feature that is not among them starts with no weight."""
        columns = [features.index(name) if name in features else -1 for name in self.config.features]
        self.load_state_dict(
            {
                name: nn.functional.pad(weight, (0, 1))[:, columns] if name.endswith("alone.0.weight") else weight
                for name, weight in weights.items()
            }
        )


def _is_inside(passage: EncodedPassage, is_believed: np.ndarray) -> np.ndarray:
    """Find the believed candidates that lie within a longer, literal one of another code."""
    inner, outer = np.flatnonzero(is_believed), np.flatnonzero(is_believed & passage.is_literal)
    starts, ends = passage.spans.T
    is_inside = np.zeros(len(starts), dtype=bool)
    for row in outer:
        is_within = (starts[row] <= starts[inner]) & (ends[inner] <= ends[row])
        is_shorter = ends[inner] - starts[inner] < ends[row] - starts[row]
        is_inside[inner] |= is_within & is_shorter & (passage.labels[inner] != passage.labels[row])
    return is_inside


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
