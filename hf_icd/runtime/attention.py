"""Label attention: each label is a query over a note's tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Rows = Tensor | slice


class LabelAttention(nn.Module):
    """One attention vector, output vector and bias for each output.

    With `tied`, the attention vector is added to the output vector, so what a label looks for also counts for it.
    """

    def __init__(self, outputs: int, width: int, tied: bool = False) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.empty(outputs, width))
        self.output = nn.Parameter(torch.empty(outputs, width))
        self.bias = nn.Parameter(torch.empty(outputs))
        self.tied = tied

    def forward(self, hidden: Tensor, mask: Tensor, rows: Rows = slice(None)) -> Tensor:
        """[notes, tokens, width] and [notes, tokens] → logits [notes, rows]. No labels × tokens matrix is built."""
        query = self.query[rows]
        output = self.output[rows] + query if self.tied else self.output[rows]
        keys = hidden.contiguous()[:, None]  # One head. The fused kernel needs four dimensions, the last one dense.
        pooled = functional.scaled_dot_product_attention(
            query.to(keys.dtype).expand(len(keys), 1, -1, -1), keys, keys, attn_mask=mask[:, None, None], scale=1.0
        )
        return (pooled[:, 0] * output).sum(dim=-1) + self.bias[rows]

    def log_weights(self, hidden: Tensor, mask: Tensor, rows: Tensor) -> Tensor:
        """The log-attention of a few outputs a note: rows [notes, few] → [notes, few, tokens]."""
        scores = (self.query[rows].to(hidden.dtype) @ hidden.transpose(1, 2)).float()
        return scores.masked_fill(~mask[:, None], -1e9).log_softmax(dim=-1)
