"""The paper's post-processing heuristics H1 to H7 (eq. 9 to 17), in time and memory linear in the labels."""

import math
from dataclasses import dataclass

import numpy as np

from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.terminology.taxonomy import LEVELS, Taxonomy

SCOPES = ("all", "ancestors", "descendants", "lineage")


@dataclass(frozen=True)
class Heuristic:
    """Rank code i by `Σ_j score_j ** score_exponent / (1 + dist(i, j)) ** distance_exponent`.

    `scope` chooses the codes j: `all`, `ancestors`, `descendants` or `lineage` (both). A code always counts itself
    once. With `include_ancestors`, a hierarchical model's added ancestor outputs join the sum.

    Example:
        >>> coder(note, top_k=10, heuristic=Heuristic(distance_exponent=0.5))
    """

    scope: str = "all"
    score_exponent: float = 1.0
    distance_exponent: float = 1.0
    include_ancestors: bool = False

    def __post_init__(self) -> None:
        check_choice("heuristic scope", self.scope, SCOPES)
        if not (0 < self.score_exponent < math.inf and 0 <= self.distance_exponent < math.inf):
            raise IcdError("A heuristic needs a score exponent above 0 and a distance exponent of 0 or more.")

    def apply(self, scores: np.ndarray, taxonomy: Taxonomy) -> np.ndarray:
        """Rescore the taxonomy's first `len(scores)` outputs: its labels, or its labels and ancestors."""
        values = np.asarray(scores, dtype=np.float64) ** self.score_exponent
        paths, depths = taxonomy.paths[: len(values)], taxonomy.depths[: len(values)]
        levels = np.arange(LEVELS + 1)
        weights = (1.0 + np.arange(2 * LEVELS + 1)) ** -self.distance_exponent

        # mass[node, d]: the sum of the values at depth d in the node's subtree. The last row, node -1, stays zero.
        mass = np.zeros((taxonomy.num_nodes + 1, LEVELS + 1))
        for level in levels:
            np.add.at(mass, (paths[:, level], depths), values)
        mass[-1] = 0

        result = np.zeros(len(values))
        for level in levels:
            # The codes whose lowest common ancestor with i is i's node at this level: [codes, their depth].
            reached = mass[paths[:, level]]
            if level < LEVELS:
                reached -= mass[paths[:, level + 1]]
            distance = np.maximum(depths[:, None] + levels - 2 * level, 0)
            is_ancestor, is_descendant = levels == level, depths[:, None] == level
            in_scope = {
                "all": True,
                "ancestors": is_ancestor,
                "descendants": is_descendant,
                "lineage": is_ancestor | is_descendant,
            }[self.scope]
            result += (reached * weights[distance] * in_scope).sum(axis=1)
        return result


HEURISTICS = {
    "H1": Heuristic(),
    "H2": Heuristic("ancestors"),
    "H3": Heuristic("descendants"),
    "H4": Heuristic("lineage"),
    "H5": Heuristic(distance_exponent=2),
    "H6": Heuristic(score_exponent=2),
    "H7": Heuristic(score_exponent=2, distance_exponent=2),
}

HeuristicLike = str | dict | Heuristic


def to_heuristic(value: HeuristicLike) -> Heuristic:
    """Take a name, a `Heuristic`, or its fields as a dict (for callers who don't have the class)."""
    if isinstance(value, Heuristic):
        return value
    if hasattr(value, "distance_exponent"):  # The same class, loaded a second time as remote code.
        value = vars(value)
    if isinstance(value, dict):
        try:
            return Heuristic(**value)
        except TypeError:
            fields = ", ".join(Heuristic.__dataclass_fields__)
            raise IcdError(f"A heuristic's fields are {fields}, and its exponents are numbers.") from None
    name = str(value).upper()
    check_choice("heuristic", name, HEURISTICS)
    return HEURISTICS[name]
