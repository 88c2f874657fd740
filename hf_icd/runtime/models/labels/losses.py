"""The terms of a fixed-label model's own loss. Each is summed within a note, then averaged over the notes."""

from torch import Tensor
from torch.nn import functional


def summed_bce(logits: Tensor, targets: Tensor) -> Tensor:
    """Eq. 2. Both are [notes, outputs]."""
    return functional.binary_cross_entropy_with_logits(logits.float(), targets.float(), reduction="sum") / len(logits)


def description_loss(vectors: Tensor, descriptions: Tensor, gold: Tensor) -> Tensor:
    """Eq. 3: the L2 distance from a label's vector to its description's, averaged over a note's gold codes.

    `vectors` and `descriptions` are [labels, width]; `gold` is [notes, labels].
    """
    distances = (vectors.float() - descriptions.float()).norm(dim=-1)
    return ((gold * distances).sum(dim=1) / gold.sum(dim=1).clamp(min=1)).mean()


def evidence_loss(log_weights: Tensor, mention_mask: Tensor) -> Tensor:
    """Minus the mean log-attention over each gold code's mentions. Both are [notes, codes, tokens]."""
    per_code = log_weights.masked_fill(~mention_mask, 0).sum(dim=-1) / mention_mask.sum(dim=-1).clamp(min=1)
    return -per_code.sum() / len(log_weights)
