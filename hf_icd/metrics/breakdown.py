"""Where a model is right and wrong: by group of codes, by code, and by score."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

CALIBRATION_FLOOR = 0.05  # Nearly every code of a catalogue scores about 0 and is wrong, which would hide the rest.
_CURVE_POINTS = 400

Key = TypeVar("Key")


@dataclass
class Tally:
    """Counts of (note, code) pairs. A share of nothing is None."""

    right: int = 0
    predicted: int = 0
    gold: int = 0

    @property
    def precision(self) -> float | None:
        return self.right / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.right / self.gold if self.gold else None

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.predicted + self.gold, 1)


class Mistake(NamedTuple):
    label: str
    wrong: int
    total: int


class Bin(NamedTuple):
    score: float
    right: float
    size: int


def tally_by(
    key: Callable[[str], Key], selected: Sequence[Collection[str]], golds: Sequence[Collection[str]]
) -> dict[Key, Tally]:
    """Count for each group of codes, as `key` names them."""
    tallies: dict[Key, Tally] = defaultdict(Tally)
    for predicted, gold in zip(selected, golds, strict=True):
        for code in {*predicted, *gold}:
            tally = tallies[key(code)]
            tally.right += code in predicted and code in gold
            tally.predicted += code in predicted
            tally.gold += code in gold
    return dict(tallies)


def commonest_absent(given: Sequence[Collection[str]], others: Sequence[Collection[str]], most: int) -> list[Mistake]:
    """List the codes most often in a note's `given` and not in its `others`: misses, or reversed, false alarms."""
    totals = Counter(code for codes in given for code in set(codes))
    wrong = Counter(code for codes, other in zip(given, others, strict=True) for code in set(codes) - set(other))
    return [Mistake(code, wrong[code], totals[code]) for code in sorted(wrong, key=lambda c: (-wrong[c], c))[:most]]


def precision_recall_curve(scores: np.ndarray, hits: np.ndarray, gold: int) -> list[tuple[float, float]]:
    """Give (recall, precision) as the threshold falls. `gold` counts the codes that got no score too."""
    order = np.argsort(-scores, kind="stable")
    right = hits[order].cumsum()
    ends = np.flatnonzero(np.diff(scores[order], append=-1) < 0)  # No threshold separates equal scores.
    if len(ends) > _CURVE_POINTS:
        by_recall = np.searchsorted(right[ends], np.linspace(0, right[-1], _CURVE_POINTS))
        ends = ends[np.unique(by_recall)]
    return [(float(right[end] / max(gold, 1)), float(right[end] / (end + 1))) for end in ends]


def calibration_bins(scores: np.ndarray, hits: np.ndarray) -> list[Bin]:
    """Give the mean score and the share that is right in each tenth of the scale, from the floor up."""
    kept = scores >= CALIBRATION_FLOOR
    scores, hits = scores[kept].astype(np.float64), hits[kept]
    tenths = np.minimum((scores * 10).astype(int), 9)
    members = (tenths == tenth for tenth in np.unique(tenths))
    return [Bin(float(scores[inside].mean()), float(hits[inside].mean()), int(inside.sum())) for inside in members]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The gap between score and share right, averaged over the scores."""
    return sum(abs(part.score - part.right) * part.size for part in bins) / max(sum(part.size for part in bins), 1)
