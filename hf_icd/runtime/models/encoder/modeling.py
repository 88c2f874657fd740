"""A pretrained encoder under label attention. It reads a note of any length in overlapping segments."""

from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, PreTrainedTokenizerFast

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.encoder.configuration import EncoderConfig
from hf_icd.runtime.models.labels.modeling import FixedLabelModel

_SEGMENTS_AT_ONCE = 32


class EncoderForIcdCoding(FixedLabelModel):
    """The saved model holds the encoder's config, weights and tokenizer, and loads without the original."""

    config_class = EncoderConfig
    _supports_sdpa = True

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__(config, config.encoder_config.hidden_size)
        self.encoder = AutoModel.from_config(config.encoder_config)
        self.dropout = nn.Dropout(config.dropout)
        self.post_init()

    def attach_tokenizer(self, tokenizer: Any) -> None:
        """Keep a copy that cuts nothing and adds no special tokens: `read` adds them to each segment."""
        if not tokenizer.is_fast or tokenizer.pad_token is None:
            raise IcdError("The encoder needs a fast tokenizer with a padding token, since evidence needs offsets.")
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        backend.post_processor = None
        if "NFC" not in repr(backend.normalizer):  # A byte-level tokenizer would tell composed accents from others.
            backend.normalizer = normalizers.Sequence([normalizers.NFC(), *filter(None, [backend.normalizer])])
        backend.no_truncation()
        backend.no_padding()
        plain = PreTrainedTokenizerFast(
            tokenizer_object=backend,
            pad_token=tokenizer.pad_token,
            split_special_tokens=True,
            model_input_names=["input_ids", "attention_mask"],
        )
        super().attach_tokenizer(plain)

    def read(self, input_ids: Tensor, mask: Tensor) -> list[Tensor]:
        config = self.config
        prefix, suffix = input_ids.new_tensor(config.prefix_ids), input_ids.new_tensor(config.suffix_ids)
        segments, owned = [], []  # `owned` is the part of a segment whose hidden states are kept.
        for ids, real in zip(input_ids, mask, strict=True):
            note = ids[real]
            for first in range(0, len(note), config.stride):
                start = max(first - config.context_tokens, 0)
                segments.append(
                    torch.cat([prefix, note[start : first + config.stride + config.context_tokens], suffix])
                )
                offset = len(prefix) + first - start
                owned.append(slice(offset, offset + min(config.stride, len(note) - first)))
        if not segments:  # No note has a token, but distributed training needs the encoder in the graph.
            segments, owned = [input_ids[0, :1]], [slice(0)]
        kept = torch.cat([states[part] for states, part in zip(self._encode(segments), owned, strict=True)])
        hidden = kept.new_zeros(*mask.shape, kept.shape[-1]).masked_scatter(mask[..., None], kept)
        return [self.dropout(hidden)]

    def _encode(self, segments: list[Tensor]) -> list[Tensor]:
        states: list[Tensor] = []
        for first in range(0, len(segments), _SEGMENTS_AT_ONCE):
            some = segments[first : first + _SEGMENTS_AT_ONCE]
            ids = pad_sequence(some, batch_first=True, padding_value=self.config.pad_token_id)
            mask = pad_sequence([torch.ones_like(segment) for segment in some], batch_first=True)
            states += self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.unbind()
        return states
