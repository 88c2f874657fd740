"""95% bootstrap intervals over notes.

`values` has one row a note: an average precision, or the counts (right, predicted, gold) behind a micro F1.
"""

import numpy as np

RESAMPLES = 2000


def interval(values: np.ndarray, baseline: np.ndarray | None = None) -> tuple[float, float]:
    """Bound MAP or micro F1; with a `baseline` on the same notes, bound the paired gain over it."""
    generator = np.random.default_rng(0)
    estimates = []
    for _ in range(RESAMPLES):
        notes = generator.integers(len(values), size=len(values))
        estimates.append(_statistic(values[notes]) - (0 if baseline is None else _statistic(baseline[notes])))
    low, high = np.percentile(estimates, [2.5, 97.5])
    return float(low), float(high)


def _statistic(values: np.ndarray) -> float:
    if values.ndim == 1:
        return float(values.mean())
    right, predicted, gold = values.sum(axis=0)
    return float(2 * right / max(predicted + gold, 1))
