"""The settings of models that score a fixed label set by label attention."""

from typing import Any

from hf_icd.runtime.core.configuration import IcdConfig
from hf_icd.runtime.core.errors import IcdError


class FixedLabelConfig(IcdConfig):
    """Base of the label-attention configs. The labels are `id2label`.

    Args:
        hierarchical: stack one copy of the model for each level of the ICD tree.
        ancestor_outputs: also score the labels' ancestors, as the hierarchical loss needs. `hierarchical` implies it.
        evidence_weight: the weight of the loss that draws attention to gold mentions.
        tie_attention: add each label's attention vector to its output vector.
        hard_labels: train the attention on only this many labels a note, those with the largest errors.
        initial_bias: the output bias before training.
        max_tokens: cut notes here, with a warning. None reads them whole.
        window_tokens: attend to a longer note in windows of this size and keep each label's best, so that a finding
            is not drowned in more text than training ever showed. None attends to the whole note at once.
    """

    hierarchical: bool = False
    ancestor_outputs: bool = False
    evidence_weight: float = 0.0
    tie_attention: bool = False
    hard_labels: int | None = None
    initial_bias: float = 0.0
    dropout: float = 0.2
    max_tokens: int | None = None
    window_tokens: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.problem_type = "multi_label_classification"
        self.ancestor_outputs = self.ancestor_outputs or self.hierarchical
        self.label2id = {label: index for index, label in self.id2label.items()}
        self._check_positive("num_labels")
        if len(self.label2id) != self.num_labels:
            raise IcdError("id2label names a label twice: give each label one index.")
        if not 0 <= self.dropout < 1:
            raise IcdError(f"dropout must be from 0 to below 1, not {self.dropout}.")

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.id2label[index] for index in range(self.num_labels))
