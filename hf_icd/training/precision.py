"""`--target-precision`: the score from which a code is so often right that it could skip review."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import beta

from hf_icd.evaluation.predictions import Prediction
from hf_icd.runtime.core.interface import Record

logger = logging.getLogger(__name__)

CONFIDENCE = 0.95
_SHARES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.2)  # Of the returned codes, the best so many are tried.
_RISK = (1 - CONFIDENCE) / len(_SHARES)  # Each try takes its part of the risk, so the best of them may be kept.


def confident_score(scores: np.ndarray, hits: np.ndarray, target: float) -> float | None:
    """Give the lowest of a few scores from which the Clopper-Pearson bound on precision reaches the target."""
    ordered = np.sort(scores)[::-1]
    for share in _SHARES if len(scores) else ():
        least = float(ordered[math.ceil(share * len(scores)) - 1])
        right, kept = int(hits[scores >= least].sum()), int((scores >= least).sum())
        if right and beta.ppf(_RISK, right, kept - right + 1) >= target:
            return least
    return None


def set_confident_score(
    config: Any, predictions: Sequence[Prediction], records: Sequence[Record], target: float
) -> None:
    """Store the score in the config, and say what it would spare."""
    returned = [own.scores >= config.threshold for own in predictions]
    scores = [own.scores[kept].astype(np.float64) for own, kept in zip(predictions, returned, strict=True)]
    hits = [own.hits(record["codes"])[kept] for own, record, kept in zip(predictions, records, returned, strict=True)]
    every, right = np.concatenate(scores), np.concatenate(hits)
    config.target_precision, config.confident_from = target, confident_score(every, right, target)
    needed = math.ceil(math.log(_RISK) / math.log(target))
    if (least := config.confident_from) is None:
        most = min(len(every), needed)
        if len(every) < needed or right[np.argsort(-every)[:most]].mean() >= target:
            cause = f"there are too few notes to tell. The held-out ones gave {len(every):,} codes, and it takes"
            logger.info("No result is marked confident: %s at least %s right ones in a row.", cause, f"{needed:,}")
        else:
            logger.info("No result is marked confident: no score has a held-out precision of %g.", target)
        return
    whole = [index for index, own in enumerate(scores) if len(own) and own.min() >= least]
    exact = sum(bool(hits[index].all()) and len(hits[index]) == len(set(records[index]["codes"])) for index in whole)
    logger.info(
        "From a score of %.3f, precision is at least %g with 95%% confidence, and results are marked confident. "
        "%s of %s held-out codes could skip review. So could %s of %s whole notes, "
        "of which %s had exactly their codes.",
        *(
            least,
            target,
            *(f"{count:,}" for count in (int((every >= least).sum()), len(every), len(whole), len(records), exact)),
        ),
    )
