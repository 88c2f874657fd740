"""Label attention: each label is a query over a note's tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Rows = Tensor | slice


class LabelAttention(nn.Module):
    """One attention vector, output vector and bias for each output.

    With `tied`, the attention vector is added to the output vector, so what a label looks for also counts for it.
    With `hard_labels`, training goes back through the attention of only that many outputs a note, those with the
    largest errors. The rest have almost no gradient and cost most of the time. Logits and the loss are unchanged.
    """

    def __init__(self, outputs: int, width: int, tied: bool = False, hard_labels: int | None = None) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.empty(outputs, width))
        self.output = nn.Parameter(torch.empty(outputs, width))
        self.bias = nn.Parameter(torch.empty(outputs))
        self.tied, self.hard_labels = tied, hard_labels

    def forward(self, hidden: Tensor, mask: Tensor, rows: Rows = slice(None), targets: Tensor | None = None) -> Tensor:
        """[notes, tokens, width] and [notes, tokens] → logits [notes, rows]. `targets` finds the hard labels."""
        query = self.query[rows]
        output = self.output[rows] + query if self.tied else self.output[rows]
        exact = targets is None or self.hard_labels is None or self.hard_labels >= len(query)
        with torch.set_grad_enabled(exact and torch.is_grad_enabled()):
            pooled = _attend(query.expand(len(hidden), -1, -1), hidden, mask)
        logits = (pooled * output).sum(dim=-1) + self.bias[rows]
        if exact or targets is None or self.hard_labels is None:
            return logits
        # Attend again for the hard labels alone, and add a term whose value is 0 and whose gradient is theirs.
        hard = (logits.detach().sigmoid() - targets[:, rows]).abs().topk(self.hard_labels, dim=1).indices
        again = (_attend(functional.embedding(hard, query), hidden, mask) * output.detach()[hard]).sum(dim=-1)
        return logits.scatter_add(1, hard, (again - again.detach()).to(logits.dtype))

    def log_weights(self, hidden: Tensor, mask: Tensor, rows: Tensor) -> Tensor:
        """The log-attention of a few outputs a note: rows [notes, few] → [notes, few, tokens]."""
        scores = (self.query[rows].to(hidden.dtype) @ hidden.transpose(1, 2)).float()
        return scores.masked_fill(~mask[:, None], -1e9).log_softmax(dim=-1)


def _attend(query: Tensor, hidden: Tensor, mask: Tensor) -> Tensor:
    """[notes, labels, width] queries → each label's view of its note. No labels × tokens matrix is built."""
    keys = hidden.contiguous()[:, None]  # One head. The fused kernel needs four dimensions, the last one dense.
    padding = None if mask.all() else mask[:, None, None]
    return functional.scaled_dot_product_attention(query.to(keys.dtype)[:, None], keys, keys, padding, scale=1.0)[:, 0]
