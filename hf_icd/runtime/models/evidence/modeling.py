"""The evidence coder as a model: a ranker over the candidates that its processor finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import NoteScores
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.encoding import EncodedNote, EncodedPassage
from hf_icd.runtime.models.evidence.overruling import overrule
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor
from hf_icd.runtime.models.evidence.ranker import CODE, Ranker, ranker_loss
from hf_icd.runtime.models.evidence.scoring import Judged, judge, note_scores

_SUREST = 15.0  # Past this logit a score would round to 1.
_COUNTS_TELL = (
    "Its counts also reveal which notes it was trained on: whoever has a note can tell whether it was among them. "
    "Train with --min-notes to keep no count that only a few notes gave."
)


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
        loss = None if labels is None else ranker_loss(logits, groups[:, CODE], labels)
        return EvidenceOutput(loss=loss, logits=logits[1], span_logits=logits[2])

    def _replicate_for_data_parallel(self) -> NoReturn:
        """`DataParallel` would cut a batch's one list of candidates in the middle of a note."""
        raise IcdError("The evidence coder can't run in DataParallel: train it with IcdTrainer, or under torchrun.")

    def score(self, notes: Sequence[EncodedNote], ancestors: bool = False) -> list[NoteScores]:
        names, settings = self.processor.lexicon.labels, self.processor.settings
        judged = ([self._judge(passage) for passage in note.passages] for note in notes)
        return [note_scores(passages, names, self.config.threshold, settings) for passages in judged]

    def _judge(self, passage: EncodedPassage) -> Judged:
        """One passage at a time needs little memory."""
        batch = self.processor.collate([EncodedNote([passage])])
        output = self(**{name: tensor.to(self.device) for name, tensor in batch.items()})
        beliefs = output.logits.detach().clamp(max=_SUREST).sigmoid().cpu().numpy()
        return judge(passage, beliefs, output.span_logits.detach().cpu().numpy(), self.config, self.processor.settings)

    @property
    def privacy(self) -> str:
        if (least := self.config.min_notes) == 1:
            return f"{super().privacy} {_COUNTS_TELL}"
        return f"{super().privacy} It keeps no phrase or count from fewer than {least} notes, or patients if known."

    def overrule(self, scores: NoteScores, text: str) -> NoteScores:
        """Apply the user's own terms."""
        found = list(self.own_terms.find(text)) if self.own_terms else []
        return overrule(scores, text, found, self.processor.analyser, self.config.threshold) if found else scores

    def inherit(self, base: Any) -> None:
        if base.config.hidden_size != self.config.hidden_size:
            raise IcdError(f"The base model's ranker has another size: use hidden_size={base.config.hidden_size}.")
        self.take_ranker(base.state_dict(), base.config.features)
        self.own_terms = base.own_terms

    def take_ranker(self, weights: dict[str, Tensor], features: list[str]) -> None:
        """Load weights that were trained on `features`. A feature that is not among them starts with no weight."""
        columns = [features.index(name) if name in features else -1 for name in self.config.features]
        self.load_state_dict(
            {
                name: nn.functional.pad(weight, (0, 1))[:, columns] if name.endswith("alone.0.weight") else weight
                for name, weight in weights.items()
            }
        )
