"""CAML, DR-CAML, MVC-LDA and MVC-RLDA, flat or stacked."""

from functools import cached_property, reduce
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from hf_icd.runtime.models.conv.configuration import CamlConfig, ConvConfig, MvcConfig
from hf_icd.runtime.models.labels.losses import description_loss
from hf_icd.runtime.models.labels.modeling import FixedLabelModel
from hf_icd.runtime.terminology.systems import system_of
from hf_icd.runtime.terminology.taxonomy import LEVELS


class WordEmbedding(nn.Module):
    """A vector for each word, or the mean of its subwords' vectors, which rare words share with common ones."""

    subwords: Tensor | None

    def __init__(self, config: ConvConfig) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(config.subword_buckets or config.vocab_size, config.embedding_dim))
        # [words, subwords] rows of `weight`; 0 fills the unused places.
        table = torch.empty(config.vocab_size, config.subwords_per_word, dtype=torch.int32)
        self.register_buffer("subwords", table if config.subword_buckets else None)

    def forward(self, input_ids: Tensor) -> Tensor:
        if self.subwords is None:
            return functional.embedding(input_ids, self.weight)
        words, positions = input_ids.unique(return_inverse=True)
        rows = self.subwords[words]
        used = rows > 0
        counts = used.sum(dim=1, dtype=torch.int32)
        vectors = functional.embedding_bag(rows[used], self.weight, (counts.cumsum(0) - counts).int(), mode="mean")
        return functional.embedding(positions, vectors)


class MultiViewConvolution(nn.Module):
    """Parallel convolutions merged by their element-wise maximum, then tanh. CAML's has one view."""

    def __init__(self, channels: int, filters: int, kernel_sizes: list[int]) -> None:
        super().__init__()
        self.views = nn.ModuleList(nn.Conv1d(channels, filters, size, padding=size // 2) for size in kernel_sizes)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """[notes, tokens, channels] → [notes, tokens, filters]."""
        # Padding is zeroed so that a note's last tokens see what they would see alone.
        # As a channels-last image of height 1, the input needs no transposed copy on the way in or out.
        image = (inputs * mask[..., None])[:, None].permute(0, 3, 1, 2)
        outputs = [self._convolve(view, image)[:, : mask.shape[1]] for view in self.views]
        return reduce(torch.maximum, outputs).tanh()  # The slice drops the extra position of an even kernel.

    @staticmethod
    def _convolve(view: Any, image: Tensor) -> Tensor:
        result = functional.conv2d(image, view.weight[:, :, None], view.bias, padding=(0, view.padding[0]))
        return result[:, :, 0].transpose(1, 2)


class ConvForIcdCoding(FixedLabelModel):
    """Embedding, dropout, convolution and label attention."""

    def __init__(self, config: ConvConfig) -> None:
        super().__init__(config, config.num_filters)
        width, filters = config.embedding_dim, config.num_filters
        self.embedding = WordEmbedding(config)
        self.dropout = nn.Dropout(config.dropout)
        self.copies = nn.ModuleList(
            MultiViewConvolution(width + (filters if index else 0), filters, config.kernel_sizes)
            for index in range(LEVELS if config.hierarchical else 1)
        )
        if config.description_weight:
            self.description_convolution = MultiViewConvolution(width, filters, [max(config.kernel_sizes)])
            self.description_projection = nn.Linear(filters, filters)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Conv1d | nn.Linear):
            initialization.xavier_uniform_(module.weight)
            initialization.zeros_(module.bias)
        elif isinstance(module, WordEmbedding):
            initialization.normal_(module.weight, std=self.config.embedding_dim**-0.5)
            if module.subwords is not None:
                initialization.zeros_(module.subwords)

    def read(self, input_ids: Tensor, mask: Tensor) -> list[Tensor]:
        words = self.dropout(self.embedding(input_ids))
        hidden = [self.copies[0](words, mask)]
        for copy in list(self.copies)[1:]:
            hidden.append(copy(torch.cat([words, hidden[-1]], dim=-1), mask))
        return hidden

    def regularisation(self, labels: Tensor) -> Tensor | float:
        if not self.config.description_weight:
            return 0.0
        rows = labels.any(dim=0).nonzero()[:, 0]
        if not len(rows):  # Distributed training needs every parameter in the graph, gold codes or not.
            rows = rows.new_zeros(1)
        ids = self.description_ids.to(rows.device)[rows]
        mask = ids != self.config.pad_token_id
        hidden = self.description_convolution(self.embedding(ids), mask)
        descriptions = self.description_projection(hidden.masked_fill(~mask[..., None], -1).amax(dim=1))
        vectors = self.attention.output if self.config.description_target == "output" else self.attention.query
        described = labels[:, rows] * mask.any(dim=1)
        return self.config.description_weight * description_loss(vectors[rows], descriptions, described)

    @cached_property
    def description_ids(self) -> Tensor:
        """[labels, tokens] of the catalogue's descriptions. A label without one is all padding, and has no loss."""
        ids = torch.full((len(self.labels), self.config.description_tokens), self.config.pad_token_id)
        for row, label in enumerate(self.labels):
            if description := self.catalog.describe(label, system_of(label, self.config.code_systems).name):
                tokens = self.processor.encode(description).input_ids[: ids.shape[1]]
                ids[row, : len(tokens)] = torch.from_numpy(tokens)
        return ids


class CamlForIcdCoding(ConvForIcdCoding):
    """CAML and DR-CAML."""

    config_class = CamlConfig


class MvcForIcdCoding(ConvForIcdCoding):
    """MVC-LDA and MVC-RLDA."""

    config_class = MvcConfig
