"""Models that score a fixed label set: some encoder, then label attention."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from hf_icd.runtime.core.interface import NoteScores, Span
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.models.labels.attention import LabelAttention
from hf_icd.runtime.models.labels.attention_spans import span_around_peak
from hf_icd.runtime.models.labels.configuration import FixedLabelConfig
from hf_icd.runtime.models.labels.losses import evidence_loss, summed_bce
from hf_icd.runtime.models.labels.processing import TokenProcessor, Tokens
from hf_icd.runtime.terminology.taxonomy import LEVELS, Taxonomy

_WEIGHTS_AT_ONCE = 4_000_000  # Bounds the labels × tokens weights held while evidence is located.


@dataclass
class IcdOutput(ModelOutput):
    """`logits` is [notes, labels]. `ancestor_logits`, in `Taxonomy.ancestors` order, comes only with `labels`."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    ancestor_logits: Tensor | None = None


class FixedLabelModel(IcdPreTrainedModel):
    """A subclass builds its encoder and implements `read`."""

    processor_class = TokenProcessor
    auto_classes = ("AutoModel", "AutoModelForSequenceClassification")

    def __init__(self, config: FixedLabelConfig, width: int) -> None:
        super().__init__(config)
        self.labels = config.labels
        self.taxonomy = Taxonomy(self.labels, config.code_systems)
        self.output_names = [*self.labels, *(self.taxonomy.ancestors if config.ancestor_outputs else [])]
        # The copy of the stack that scores each output. The first one scores the longest codes.
        self.output_copies = (LEVELS - self.taxonomy.depths[: len(self.output_names)]) * config.hierarchical
        self.attention = LabelAttention(len(self.output_names), width, config.tie_attention, config.hard_labels)

    def read(self, input_ids: Tensor, mask: Tensor) -> list[Tensor]:
        """Give each copy's hidden sequence, [notes, tokens, width]. A flat model has one."""
        raise NotImplementedError

    def regularisation(self, labels: Tensor) -> Tensor | float:
        """Give what the subclass adds to the loss."""
        return 0.0

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, LabelAttention):
            initialization.xavier_uniform_(module.query)
            initialization.xavier_uniform_(module.output)
            initialization.constant_(module.bias, self.config.initial_bias)

    def attach_tokenizer(self, tokenizer: Any) -> None:
        self.processor = self.processor_class(tokenizer, self.config)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        mention_labels: Tensor | None = None,
        mention_mask: Tensor | None = None,
        **unused: Any,
    ) -> IcdOutput:
        """Score [notes, tokens] ids; with multi-hot `labels` [notes, labels], give the loss too.

        `mention_mask` [notes, codes, tokens] marks the gold mentions of the codes in `mention_labels` [notes, codes].
        """
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        if not input_ids.shape[1]:  # Notes without a word.
            input_ids = functional.pad(input_ids.long(), (0, 1), value=self.config.pad_token_id)
            mask = functional.pad(mask, (0, 1))
        if labels is None:
            input_ids, mask = input_ids[:, : self.config.max_tokens], mask[:, : self.config.max_tokens]
            return IcdOutput(logits=self._logits(self.read(input_ids, mask), mask, len(self.labels)))

        hidden, targets = self.read(input_ids, mask), self._with_ancestors(labels.float())
        logits = self._logits(hidden, mask, len(self.output_names), targets)
        loss = summed_bce(logits, targets) + self.regularisation(labels.float())
        if mention_labels is not None and mention_mask is not None:
            log_weights = self._log_weights(hidden, mask, mention_labels)
            loss = loss + self.config.evidence_weight * evidence_loss(log_weights, mention_mask)
        ancestor_logits = logits[:, len(self.labels) :] if self.config.ancestor_outputs else None
        return IcdOutput(loss=loss, logits=logits[:, : len(self.labels)], ancestor_logits=ancestor_logits)

    def _logits(self, hidden: list[Tensor], mask: Tensor, outputs: int, targets: Tensor | None = None) -> Tensor:
        if (size := self.config.window_tokens) and mask.shape[1] > size:
            best = self._logits([states[:, :size] for states in hidden], mask[:, :size], outputs, targets)
            for window in (slice(first, first + size) for first in range(size, mask.shape[1], size)):
                logits = self._logits([states[:, window] for states in hidden], mask[:, window], outputs, targets)
                best = torch.where(mask[:, window].any(dim=1, keepdim=True), best.maximum(logits), best)
            return best
        if len(hidden) == 1:
            return self.attention(hidden[0], mask, slice(outputs), targets)
        copies = torch.as_tensor(self.output_copies[:outputs], device=mask.device)
        rows = [torch.where(copies == index)[0] for index in range(len(hidden))]
        parts = [self.attention(h, mask, own, targets) for h, own in zip(hidden, rows, strict=True) if len(own)]
        return torch.cat(parts, dim=1)[:, torch.cat(rows).argsort()]

    def _log_weights(self, hidden: list[Tensor], mask: Tensor, rows: Tensor) -> Tensor:
        copies = torch.as_tensor(self.output_copies, device=mask.device)[rows, None]
        result = self.attention.log_weights(hidden[0], mask, rows)
        for index, states in enumerate(hidden[1:], start=1):
            result = torch.where(copies == index, self.attention.log_weights(states, mask, rows), result)
        return result

    def _with_ancestors(self, labels: Tensor) -> Tensor:
        """An ancestor is true when any label under it is."""
        if not self.config.ancestor_outputs:
            return labels
        parents = torch.as_tensor(self.taxonomy.parents, device=labels.device)
        targets = functional.pad(labels, (0, len(self.taxonomy.ancestors)))
        notes, outputs = labels.nonzero(as_tuple=True)
        while len(outputs):
            has_parent = parents[outputs] >= 0
            notes, outputs = notes[has_parent], parents[outputs[has_parent]]
            targets[notes, outputs] = 1
        return targets

    def score(self, notes: Sequence[Tokens], ancestors: bool = False) -> list[NoteScores]:
        input_ids, mask = (tensor.to(self.device) for tensor in self.processor.pad(notes).values())
        hidden, count = self.read(input_ids, mask), len(self.labels)
        ancestors = ancestors and self.config.ancestor_outputs
        logits = self._logits(hidden, mask, len(self.output_names) if ancestors else count)
        scores = logits.float().sigmoid().cpu().numpy()
        return [
            NoteScores(
                self.labels,
                scores[row, :count],
                partial(self._locate, note, [states[row : row + 1, : len(note)] for states in hidden]),
                scores[row, count:] if ancestors else None,
            )
            for row, note in enumerate(notes)
        ]

    @torch.no_grad()
    def _locate(self, note: Tokens, hidden: list[Tensor], indices: Sequence[int]) -> list[list[Span]]:
        mask = torch.ones(1, len(note), dtype=torch.bool, device=self.device)
        step = max(_WEIGHTS_AT_ONCE // len(note), 1)
        spans = []
        for first in range(0, len(indices), step):
            rows = torch.tensor([indices[first : first + step]], device=self.device)
            weights = np.exp(self._log_weights(hidden, mask, rows)[0].cpu().numpy())
            spans += [[span_around_peak(row, note.offsets, note.text)] for row in weights]
        return spans

    @torch.no_grad()
    def inherit(self, base: "FixedLabelModel") -> None:
        """Copy the encoder, and the vectors of the codes that both models know. A vocabulary may have grown."""
        known = {name: row for row, name in enumerate(base.output_names)}
        rows = [row for row, name in enumerate(self.output_names) if name in known]
        base_rows = [known[self.output_names[row]] for row in rows]
        base_state = base.state_dict()
        for name, tensor in self.state_dict().items():
            if name.startswith("attention."):
                tensor[rows] = base_state[name][base_rows].to(tensor)
            elif name in base_state:
                tensor[: len(base_state[name])] = base_state[name]

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a model. With a new `id2label`, the codes that it already knew keep their weights."""
        id2label = kwargs.pop("id2label", None)
        if id2label is not None:
            kwargs = {key: value for key, value in kwargs.items() if key not in ("label2id", "num_labels")}
        config = kwargs.get("config")
        if isinstance(config, FixedLabelConfig):  # The Auto classes have already put any new labels in here.
            stored = cls.stored_config(pretrained_model_name_or_path, kwargs).get("id2label", {})
            if stored and tuple(stored[str(index)] for index in range(len(stored))) != config.labels:
                id2label, kwargs["config"] = config.id2label, _relabelled(config, stored)
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        if id2label is None:
            return loaded
        base = loaded[0] if isinstance(loaded, tuple) else loaded
        model = type(base)(_relabelled(base.config, id2label)).to(base.device, base.dtype).eval()
        model.catalog = base.catalog
        if base.processor is not None:
            model.attach_tokenizer(base.processor.tokenizer)
        model.inherit(base)
        return (model, *loaded[1:]) if isinstance(loaded, tuple) else model


def _relabelled(config: FixedLabelConfig, id2label: dict[Any, str]) -> FixedLabelConfig:
    config = copy.deepcopy(config)
    for outdated in {"training_run", "label_counts"} & vars(config).keys():
        delattr(config, outdated)
    config.id2label = {int(index): label for index, label in id2label.items()}
    config.label2id = {label: index for index, label in config.id2label.items()}
    return config
