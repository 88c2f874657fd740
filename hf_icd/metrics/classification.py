"""Metrics of selected codes, and AUC."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

Codes = Sequence[Collection[str]]  # one collection a note


def from_counts(right: float, predicted: float, gold: float) -> dict[str, float]:
    return {
        "precision": right / predicted if predicted else 0.0,
        "recall": right / gold if gold else 0.0,
        "f1": 2 * right / (predicted + gold) if right else 0.0,
    }


def note_counts(predictions: Codes, golds: Codes) -> np.ndarray:
    """Give [notes, 3]: each note's right, predicted and gold codes."""
    pairs = [(set(predicted), set(gold)) for predicted, gold in zip(predictions, golds, strict=True)]
    return np.array([(len(predicted & gold), len(predicted), len(gold)) for predicted, gold in pairs]).reshape(-1, 3)


def micro(predictions: Codes, golds: Codes) -> dict[str, float]:
    """Precision, recall and F1 over all (note, code) pairs."""
    return from_counts(*note_counts(predictions, golds).sum(axis=0).tolist())


def macro(predictions: Codes, golds: Codes) -> dict[str, float]:
    """The means of each code's precision, recall and F1, over the codes present in the gold."""
    predicted = Counter(code for codes in predictions for code in set(codes))
    present = Counter(code for codes in golds for code in set(codes))
    right = Counter(code for codes, gold in zip(predictions, golds, strict=True) for code in set(codes) & set(gold))
    per_code = [from_counts(right[code], predicted[code], present[code]) for code in sorted(present)]
    return {
        f"macro_{name}": sum(scores[name] for scores in per_code) / max(len(per_code), 1)
        for name in ("precision", "recall", "f1")
    }


def auc(scores: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """ROC AUC of [notes, codes] scores: over all pairs, and the mean over the codes that have both outcomes.

    A figure that is undefined, for want of both outcomes, is left out.
    """
    truth = truth.astype(bool)
    mixed = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    result = {}
    if truth.any() and not truth.all():
        result["micro_auc"] = _auc(scores, truth)
    if len(mixed):
        result["macro_auc"] = float(np.mean([_auc(scores[:, code], truth[:, code]) for code in mixed]))
    return result


def _auc(scores: np.ndarray, truth: np.ndarray) -> float:
    """The share of (positive, negative) pairs in the right order. A tie counts half."""
    negatives, positives = np.sort(scores[~truth]), scores[truth]
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / (2 * len(negatives)))
