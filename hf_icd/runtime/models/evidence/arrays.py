"""Array steps that stand in for loops."""

import numpy as np

_SECOND_BITS = 20  # A passage has far fewer words than this holds.
_SECOND_MASK = (1 << _SECOND_BITS) - 1


def pair(first: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Join each index with a position in a passage, as one number that sorts and compares as the pair would."""
    return first.astype(np.int64, copy=False) << _SECOND_BITS | position


def unpair(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pairs >> _SECOND_BITS, pairs & _SECOND_MASK


def expand(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the members of many ranges, as (index of the range, member)."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]


def best_of_each(groups: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """Give the indices of each group's `most` highest values, by group and then best first."""
    order = np.lexsort((-values, groups))
    ordered = groups[order]
    is_kept = np.ones(len(order), dtype=bool)
    is_kept[most:] = ordered[most:] != ordered[:-most]
    return order[is_kept]
