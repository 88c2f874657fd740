"""The ranker: a small network, shared by all codes, that decides which candidates to believe."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# The columns of the ranker's inputs.
GROUPS = ("code", "subcategory", "category", "branch", "sentence")
PLACES = ("anchor", "first", "last")
TARGETS = ("is_coded", "is_evidence", "is_span")
CODE, _CATEGORY, _ANCHOR = GROUPS.index("code"), GROUPS.index("category"), PLACES.index("anchor")
_STANDINGS = 3  # The numbers that `_standing` gives for each group.
_FIRST_BIAS = -4  # Few candidates are right.
_SIDE_LOSS = 0.3  # The weight of the losses of the first logits and of the spans.
_PER_GOLD = 80  # About how many candidates there are for each gold code.
_MESSAGE = 12  # The numbers that a candidate tells the others of its code, its category and its anchor.
_LOWEST = -30.0  # A logit that stands for "never".


def group_max(values: Tensor, groups: Tensor) -> Tensor:
    """Give each group's highest value. Groups are numbered from 0."""
    return values.new_full((_count(groups),), _LOWEST).scatter_reduce(0, groups, values, "amax")


def group_sum(values: Tensor, groups: Tensor) -> Tensor:
    return values.new_zeros((_count(groups), *values.shape[1:])).index_add(0, groups, values)


def _count(groups: Tensor) -> int:
    """There can be more groups than members: anchors are numbered together with first and last words."""
    return int(groups.max()) + 1 if len(groups) else 0


class Ranker(nn.Module):
    """Scores each candidate alone, then again knowing how its rivals and its kin scored."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        half = max(hidden // 2, 1)
        self.alone = nn.Sequential(nn.Linear(features, hidden), nn.SiLU(), nn.Linear(hidden, half), nn.SiLU())
        self.first = nn.Linear(half, 1)
        self.message = nn.Linear(half, _MESSAGE)
        company = _STANDINGS * (len(GROUPS) + len(PLACES)) + 3 * _MESSAGE  # From three groups.
        self.together = nn.Sequential(nn.Linear(half + company, half), nn.SiLU())
        self.second = nn.Linear(half, 2)

    def forward(self, features: Tensor, groups: Tensor, places: Tensor) -> Tensor:
        """Give [3, candidates] logits: the first, the final, and that the candidate's span is its code's evidence."""
        hidden = self.alone(features)
        first = self.first(hidden).squeeze(-1).float() + _FIRST_BIAS
        belief = first.detach().sigmoid()
        apart = groups * len(GROUPS) + torch.arange(len(GROUPS), device=groups.device)  # No two columns share a number.
        company = [_standing(belief, apart).transpose(1, 2).flatten(1), _standing(belief, places).flatten(1)]
        messages = self.message(hidden).float()
        heard = groups[:, CODE], groups[:, _CATEGORY], places[:, _ANCHOR]
        company += [_hearsay(messages, belief, group) for group in heard]
        change, span = self.second(self.together(torch.cat([hidden, torch.cat(company, 1).to(hidden)], 1))).float().T
        return torch.stack([first, first + change, span])


def _standing(belief: Tensor, groups: Tensor) -> Tensor:
    """For [candidates, k] memberships, give [candidates, 3, k]: the group's best belief, the others', and its share."""
    own = belief[:, None].expand_as(groups)
    values, members = own.flatten(), groups.flatten()
    best, total = (tally(values, members).index_select(0, members).view_as(own) for tally in (group_max, group_sum))
    return torch.stack([2 * best, (total - own).clamp(min=0).log1p(), own / (best + 1e-3)], dim=1)


def _hearsay(messages: Tensor, belief: Tensor, groups: Tensor) -> Tensor:
    """Give the mean message of the others in each candidate's group, weighted by belief."""
    own = torch.cat([messages * belief[:, None], belief[:, None]], dim=1)
    others = group_sum(own, groups).index_select(0, groups) - own
    return others[:, :-1] / (others[:, -1:] + 0.3)


def ranker_loss(logits: Tensor, codes: Tensor, targets: Tensor) -> Tensor:
    """Sum three losses. They are scaled by the candidates: by the gold codes, the scores would come out too low.

    A code's score is its best candidate's. The first logits learn where the evidence is, and the span logits which of
    a gold code's candidates has the right span.
    """
    (first, final, span), (is_coded, is_evidence, is_span) = logits, targets.T
    gold = group_max(is_coded, codes).clamp(min=0)
    by_code = functional.binary_cross_entropy_with_logits(group_max(final, codes), gold, reduction="sum")
    is_certain = (is_coded == is_evidence).float()  # Another mention of a gold code is neither right nor wrong.
    by_candidate = functional.binary_cross_entropy_with_logits(first, is_evidence, is_certain, reduction="sum")
    weights = (span - group_max(span.detach(), codes)[codes]).exp()
    has_span = group_sum(is_span, codes) > 0
    chosen = group_sum(weights * is_span, codes)[has_span] / group_sum(weights, codes)[has_span]
    by_span = -(chosen + 1e-6).log().sum()
    return (by_code + _SIDE_LOSS * by_candidate + _SIDE_LOSS * by_span) * _PER_GOLD / max(len(codes), _PER_GOLD)
