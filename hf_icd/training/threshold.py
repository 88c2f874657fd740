"""Choosing the threshold."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import expit, logit

from hf_icd.evaluation.predictions import Prediction
from hf_icd.runtime.core.interface import Record

_INHERITED_WORTH = 200  # In held-out gold codes.
_TRIED = np.linspace(0.05, 0.95, 91)
_SOFTNESS = 0.25  # In logits.
_AS_GOOD = 0.997


def tune_threshold(predictions: Sequence[Prediction], golds: Sequence[Collection[str]], default: float) -> float:
    """Give the threshold with the best micro F1, midway between two scores; `default` if no code is ever right."""
    scores = np.concatenate([prediction.scores for prediction in predictions]).astype(np.float64)
    hits = np.concatenate([prediction.hits(gold) for prediction, gold in zip(predictions, golds, strict=True)])
    if not hits.any():
        return default
    order = np.argsort(-scores)
    scores, right = scores[order], hits[order].cumsum()
    following = np.append(scores[1:], 0.0)
    f1 = 2 * right / (np.arange(1, len(scores) + 1) + sum(len(set(gold)) for gold in golds))
    best = np.where(scores > following, f1, -1).argmax()  # No threshold separates equal scores.
    return float((scores[best] + following[best]) / 2)


def steady_threshold(predictions: Sequence[Prediction], golds: Sequence[Collection[str]], default: float) -> float:
    """Give the threshold with the best F1 when each code counts in part, by how far its logit is from it.

    Near its top the plain curve is flat and jagged, so a few codes can move its peak a long way.
    """
    scores = np.concatenate([prediction.scores for prediction in predictions]).astype(np.float64)
    hits = np.concatenate([prediction.hits(gold) for prediction, gold in zip(predictions, golds, strict=True)])
    if not hits.any():
        return default
    is_near = scores > _TRIED[0] / 10
    kept = expit((logit(scores[is_near].clip(max=1 - 1e-9))[:, None] - logit(_TRIED)) / _SOFTNESS)
    f1 = hits[is_near] @ kept / (kept.sum(axis=0) + sum(len(set(gold)) for gold in golds))
    is_best = f1 >= f1.max() * _AS_GOOD
    return float(np.median(_TRIED[is_best]))


def temper(tuned: float, inherited: float, held_out: Sequence[Record]) -> float:
    """Move an inherited threshold toward a tuned one, as far as the number of held-out codes warrants."""
    codes = sum(len(record["codes"]) for record in held_out)
    return (codes * tuned + _INHERITED_WORTH * inherited) / (codes + _INHERITED_WORTH)
