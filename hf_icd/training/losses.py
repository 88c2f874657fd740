"""The hierarchical loss (eq. 7 and 8)."""

from torch import Tensor


def hierarchical_loss(probabilities: Tensor, parents: Tensor) -> Tensor:
    """Eq. 7, summed over child-parent pairs and averaged over notes.

    `probabilities` is [notes, outputs], and `parents` gives each output's parent, or -1.
    """
    children = parents >= 0
    return (probabilities[:, children] - probabilities[:, parents[children]]).clamp(0, 1).sum(dim=1).mean()


def with_hierarchy(model_loss: Tensor, hierarchy_loss: Tensor, weight: float) -> Tensor:
    """Eq. 8."""
    return (1 - weight) * model_loss + weight * hierarchy_loss
