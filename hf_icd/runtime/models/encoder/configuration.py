"""The settings of a pretrained encoder under label attention."""

from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.labels.configuration import FixedLabelConfig


class EncoderConfig(FixedLabelConfig):
    """Any `transformers` text encoder under the label attention (the PLM-ICD design).

    Args:
        encoder_config: the encoder's own config, which is saved with the model.
        encoder_name: the Hub id that the encoder came from, for the card.
        segment_tokens: how many tokens the encoder reads at once, its special ones included.
        context_tokens: how many of those, on each side, only give context to the others.
        prefix_ids: the special tokens that open a segment, such as `[CLS]`.
        suffix_ids: those that close it.
    """

    model_type = "icd-encoder"
    sub_configs: ClassVar[dict] = {"encoder_config": AutoConfig}  # `sub_configs_defaults` needs transformers 5.20.

    encoder_config: Any = None
    encoder_name: str | None = None
    pad_token_id: int = 0
    segment_tokens: int = 128
    context_tokens: int = 4
    prefix_ids: list[int] = field(default_factory=list)
    suffix_ids: list[int] = field(default_factory=list)
    dropout: float = 0.1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.encoder_config is None or isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**{"model_type": "bert"} | (self.encoder_config or {}))
        super().__post_init__(**kwargs)
        if self.hierarchical:
            raise IcdError("An encoder is not stacked: leave out --hierarchical. --hierarchy-weight works alone.")
        if self.stride < 1:
            raise IcdError(
                f"segment_tokens={self.segment_tokens} leaves no room beside the context and special tokens."
            )

    @property
    def stride(self) -> int:
        """How many tokens get their hidden state from one segment."""
        return self.segment_tokens - len(self.prefix_ids) - len(self.suffix_ids) - 2 * self.context_tokens
