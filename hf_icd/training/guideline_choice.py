"""Whether a trained model should apply the guidelines by default."""

import logging
from collections.abc import Sequence
from typing import Any

from hf_icd.evaluation.measuring import main_metrics
from hf_icd.evaluation.predictions import Prediction
from hf_icd.runtime.core.interface import AUTO, MENTIONS, Record
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.guidelines.book import Book, unpack_book
from hf_icd.runtime.guidelines.stage import Approach
from hf_icd.runtime.stages import decide, prepare, rank

logger = logging.getLogger(__name__)

_SHARES = (0.0, 0.4, 0.75)  # Of the book's own scores. With 0, its rules only act on the model's codes.
_MOST_NOTES = 200
_LEAST_GAIN = 0.005


def choose_guidelines(model: Any, held_out: Sequence[Record], coded: Sequence[str]) -> None:
    """Turn the guidelines on if they raise F1 on the held-out notes, and say what was found.

    `coded` is the training notes' codes. The edition is the one that fits them best.
    """
    if not model.guidelines or not held_out:
        return
    book, records, config = unpack_book(model.guidelines), held_out[:_MOST_NOTES], model.config
    year = _edition_of(book, coded)
    approaches = [Approach(), *(Approach(AUTO, book, year, share) for share in (_SHARES if book.terms else (0.0,)))]
    predictions: list[list[Prediction]] = [[] for _ in approaches]
    for record in records:
        (ranked,) = rank(model, [prepare(model, record["text"], approach=Approach())], 1)
        for own, approach in zip(predictions, approaches, strict=True):
            own.append(Prediction.of(decide(model, {**ranked, "approach": approach}, Selection())))
    without, *tried = (main_metrics(own, records, config.threshold)["f1"] for own in predictions)
    best = max(tried)
    if best >= without + _LEAST_GAIN:
        config.setting, config.edition, config.guideline_share = AUTO, year, approaches[1 + tried.index(best)].share
        logger.info(
            "The guidelines are on: they raise held-out F1 from %.3f to %.3f. --setting %s turns them off.",
            *(without, best, MENTIONS),
        )
    else:
        logger.info("The guidelines are off: held-out F1 is %.3f without them and %.3f with them.", without, best)


def _edition_of(book: Book, coded: Sequence[str]) -> int:
    """Give the newest edition in which the most of these codes are final."""
    differing = [label for label in coded if label in book.differing]
    return max(book.years, key=lambda year: (sum(map(book.tabular(year).is_final, differing)), year))
