"""The baseline: CAML in its usual dense form, with the full labels × tokens softmax in float32."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class DenseCaml(nn.Module):
    def __init__(self, vocabulary: int, width: int, filters: int, kernel: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width, padding_idx=0)
        self.dropout = nn.Dropout(dropout)
        self.convolution = nn.Conv1d(width, filters, kernel, padding=kernel // 2)
        self.query = nn.Linear(filters, labels, bias=False)
        self.output = nn.Linear(filters, labels)

    def forward(self, input_ids: Tensor) -> Tensor:
        words = self.dropout(self.embedding(input_ids))
        hidden = torch.tanh(self.convolution(words.transpose(1, 2)))  # [notes, filters, tokens]
        weights = torch.softmax(self.query.weight @ hidden, dim=2)  # [notes, labels, tokens]
        pooled = weights @ hidden.transpose(1, 2)
        return (pooled * self.output.weight).sum(dim=2) + self.output.bias

    def loss(self, input_ids: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(input_ids), labels, reduction="sum") / len(labels)
