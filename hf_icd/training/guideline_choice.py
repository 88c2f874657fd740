"""How much say the guidelines should have in a trained model, by default."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hf_icd.evaluation.predictions import Prediction
from hf_icd.metrics import bootstrap, classification
from hf_icd.runtime.core.interface import AUTO, MENTIONS, NoteScores, Record
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.guidelines.book import Book, unpack_book
from hf_icd.runtime.guidelines.stage import Approach
from hf_icd.runtime.stages import decide, prepare, rank

logger = logging.getLogger(__name__)

Scored = tuple[Record, NoteScores]
_SHARES = (0.0, 0.4, 0.75)  # Of the book's own scores. With 0, its rules only act on the model's codes.
_MOST_NOTES, _FIRST_LOOK = 150, 25
_MOST_CHARACTERS = 350_000
_LEAST_GAIN = 0.005
_HOPELESS = 0.06  # So far behind the best F1 at the first look, an approach is not tried further.


def choose_guidelines(model: Any, held_out: Sequence[Record], coded: Sequence[str]) -> None:
    """Turn the guidelines on if they raise F1 on the held-out notes, and say what was found.

    `coded` is the training notes' codes. The edition is the one that fits them best.
    """
    if not model.guidelines or not held_out:
        return
    book = unpack_book(model.guidelines)
    approaches = [Approach(), *_blends(book, _edition_of(book, coded))]
    without, *tried = map(_f1, _outcomes(model, _scored(model, held_out), approaches))
    if (best := max(tried)) >= without + _LEAST_GAIN:
        _adopt(model.config, approaches[1 + tried.index(best)])
        logger.info(
            "The guidelines are on: they raise held-out F1 from %.3f to %.3f. --setting %s turns them off.",
            *(without, best, MENTIONS),
        )
    else:
        logger.info("The guidelines are off: held-out F1 is %.3f without them and %.3f with them.", without, best)


def improve_on_builtin(model: Any, scored: Sequence[Scored], held_out: int, adapt: Callable[[Book, int], Book]) -> None:
    """Start from the built-in coder, and give the model a say only where that is clearly better.

    Args:
        scored: so many `held_out` notes, and then training notes that were scored without what they taught.
        adapt: fits a book to the training notes.
    """
    book, config = unpack_book(model.guidelines), model.config
    year = _edition_of(book, list(config.label_counts))
    notes = scored[: _affordable([record for record, _ in scored])]
    alone, builtin = _outcomes(model, notes[:_FIRST_LOOK], [Approach(), Approach(AUTO, book, year, 1.0)])
    if _f1(alone) - _f1(builtin) < 3 * _HOPELESS:  # Or else these notes are not coded as claims.
        adapted, unseen = adapt(book, year), notes[: min(held_out, 2 * _FIRST_LOOK)]
        pair = [Approach(AUTO, own, year, 1.0) for own in (book, adapted)]
        before, after = (0.0, 0.0) if adapted is book else (_f1(_outcomes(model, unseen, [own])[0]) for own in pair)
        book = adapted if after >= before else book
    approaches = [Approach(AUTO, book, year, 1.0), *_blends(book, year), Approach()]
    first, *others = outcomes = _outcomes(model, notes, approaches)
    best = max(range(len(others)), key=lambda index: (len(others[index]), _f1(others[index])))
    is_better = len(others[best]) == len(first) and bootstrap.interval(others[best], first)[0] > 0
    chosen = best + 1 if is_better else 0
    if chosen < len(others):
        model.guidelines = book.pack()
        _adopt(config, approaches[chosen])
    if not is_better:
        logger.info("The built-in coder, fitted to these notes, makes the claims: no blend was clearly better.")
    else:
        how = f"gives {approaches[chosen].share:.0%} of each score" if chosen < len(others) else "is off"
        figures = _f1(outcomes[chosen]), _f1(first), len(first)
        logger.info("The built-in coder %s: F1 is then %.3f, against its own %.3f, on %d notes.", how, *figures)


def _blends(book: Book, year: int) -> list[Approach]:
    return [Approach(AUTO, book, year, share) for share in (_SHARES if book.terms else (0.0,))]


def _adopt(config: Any, approach: Approach) -> None:
    config.setting, config.edition, config.guideline_share = approach.setting, approach.year, approach.share


def _affordable(records: Sequence[Record]) -> int:
    """Count the first notes that are tried. Each approach reads them all again."""
    characters = np.cumsum([len(record["text"]) for record in records[:_MOST_NOTES]])
    return max(int((characters <= _MOST_CHARACTERS).sum()), 2 * _FIRST_LOOK)


def _scored(model: Any, records: Sequence[Record]) -> list[Scored]:
    prepared = [prepare(model, record["text"], approach=Approach()) for record in records[: _affordable(records)]]
    return [(record, ranked["note"]) for record, ranked in zip(records, rank(model, prepared, 1), strict=False)]


def _outcomes(model: Any, notes: Sequence[Scored], approaches: Sequence[Approach]) -> list[np.ndarray]:
    """Give each approach's counts of right, returned and gold codes, for each note that it was tried on.

    The first is tried on all.
    """
    selected: list[list[list[str]]] = [[] for _ in approaches]
    golds, tried = [record["codes"] for record, _ in notes], list(range(len(approaches)))
    for number, (record, scores) in enumerate(notes):
        if number == _FIRST_LOOK:
            found = [classification.micro(own, golds[:number])["f1"] for own in selected]
            tried = [index for index in tried if not index or found[index] > max(found) - _HOPELESS]
        for index in tried:
            decided = decide(
                model, {"text": record["text"], "note": scores, "approach": approaches[index]}, Selection()
            )
            selected[index].append(Prediction.of(decided).selected(model.config.threshold))
    return [classification.note_counts(own, golds[: len(own)]) for own in selected]


def _f1(counts: np.ndarray) -> float:
    return classification.from_counts(*counts.sum(axis=0))["f1"]


def _edition_of(book: Book, coded: Sequence[str]) -> int:
    """Give the newest edition in which the most of these codes are final."""
    differing = [label for label in coded if label in book.differing]
    return max(book.years, key=lambda year: (sum(map(book.tabular(year).is_final, differing)), year))
