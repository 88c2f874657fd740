"""Fit the built-in coder's book to a hospital's notes: add its own terms, and shift the scores to its habits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, sparse, special

from hf_icd.runtime.core.interface import AUTO, OUTPATIENT, Record
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import OUTPATIENT_THRESHOLD, SCORE, open_case, weigh
from hf_icd.runtime.guidelines.network import Inputs
from hf_icd.runtime.guidelines.own_terms import OwnTerms, with_learned
from hf_icd.runtime.guidelines.procedures.coding import find_procedures
from hf_icd.runtime.terminology.pcs_tables import values_of
from hf_icd.training.evidence_fitting import SureTerms, source_of
from hf_icd.training.evidence_mining import SURE_NOTES, SURE_PRECISION
from hf_icd.training.identifiers import has_identifier, named_words

_SAFE_KEYS = ("c:", "l:", "s:", "t:")  # These name codes and terms of the book. The others hold a note's words.
_PRIOR, _KEY_PRIOR = 12.0, 1.0  # How strongly the shipped weights hold.
_FOLDS = 4
_LONGEST_PHRASE = 5  # Words.
_LEAST_GAIN = 0.005  # In F1, across the folds.
_DIGITS = 4


def marked_terms(records: Sequence[Record], min_notes: int) -> SureTerms:
    """Give the phrases that people marked as evidence, if nearly every note that has one has its code."""
    marked: dict[tuple[str, str], dict[str, Record]] = defaultdict(dict)
    for record in records:
        named = named_words(record["text"]) if record["evidence"] else set()
        for code, (span,) in ((own["code"], own["spans"]) for own in record["evidence"] if len(own["spans"]) == 1):
            phrase = " ".join(record["text"][span["start"] : span["end"]].split())
            if phrase[:1].isalnum() and phrase.count(" ") < _LONGEST_PHRASE and not has_identifier(phrase, named):
                marked[code, phrase][source_of(record)] = record
    marked = {key: sources for key, sources in marked.items() if len(sources) >= max(min_notes, SURE_NOTES)}
    finder, having = OwnTerms({phrase: [phrase] for _, phrase in marked}), defaultdict(list)
    for record in records if marked else ():
        for phrase in {found.labels[0] for found in finder.find(record["text"])}:
            having[phrase].append(record["codes"])
    sure: SureTerms = defaultdict(dict)
    for (code, phrase), sources in marked.items():
        if sum(code in codes for codes in having[phrase]) >= max(SURE_PRECISION * len(having[phrase]), SURE_NOTES):
            sure[code][phrase] = list(sources.values())[:SURE_NOTES]
    return sure


def with_learned_terms(book: Book, sure: SureTerms, year: int) -> Book:
    """Add the phrases that prove a code which the book doesn't find in their notes, if no right code is lost by it.

    A phrase replaces the book's own reading of its words.
    """
    before: dict[str, set[str]] = {}
    labels: dict[str, list[str]] = defaultdict(list)
    notes: dict[str, list[Record]] = defaultdict(list)
    for label, phrases in sure.items():
        is_valid = book.tabular(year).is_final(label) or values_of(book.manual.tables(year), label)
        for phrase, records in phrases.items() if is_valid else ():
            before |= {own["text"]: _found(book, own, year) for own in records if own["text"] not in before}
            if not any(label in before[own["text"]] for own in records):
                labels[phrase].append(label)
                notes[phrase] += records
    taught = with_learned(book, labels)
    losing = {phrase for phrase in labels for own in notes[phrase] if before[own["text"]] - _found(taught, own, year)}
    kept = {phrase: own for phrase, own in labels.items() if phrase not in losing}
    return book if not kept else with_learned(book, kept) if losing else taught


def _found(book: Book, record: Record, year: int) -> set[str]:
    """Give those of a note's codes that the book has a candidate for."""
    case = open_case(book, record["text"], AUTO, year)
    problems = [*weigh(case)[0], *find_procedures(Case(case.reading, book, case.tabular), year)]
    return {own.label for own in problems}.intersection(record["codes"])


def with_own_habits(book: Book, records: Sequence[Record], year: int, min_notes: int) -> Book:
    """Add to the score network's linear part, if that raises F1 on notes that the addition did not see."""

    def rows_of(record: Record) -> list[tuple[Inputs, float, bool]]:
        case = open_case(book, record["text"], AUTO, year)
        problems, rows = weigh(case)
        logits = book.network(SCORE).logits(rows) - special.logit(OUTPATIENT_THRESHOLD) * (case.setting == OUTPATIENT)
        return list(zip(rows, logits.tolist(), (own.label in record["codes"] for own in problems), strict=True))

    by_note = list(map(rows_of, records))
    if not any(by_note):
        return book
    rows, logits, targets = zip(*(row for own in by_note for row in own), strict=True)
    notes = np.repeat(np.arange(len(records)), [len(own) for own in by_note])
    stored, sources = book.networks[SCORE], defaultdict(set)
    for row, note in zip(rows, notes.tolist(), strict=True):
        for key in row.keys:
            sources[key].add(source_of(records[note]))
    keys = sorted(key for key, own in sources.items() if key.startswith(_SAFE_KEYS) and len(own) >= max(min_notes, 2))
    inputs, given, right = _matrix(rows, stored["names"], keys), np.array(logits), np.array(targets)
    priors = np.repeat([_PRIOR, _KEY_PRIOR], [len(stored["names"]) + 1, len(keys)])

    unseen = given.copy()
    for fold in range(_FOLDS):
        is_out = notes % _FOLDS == fold
        unseen[is_out] += inputs[is_out] @ _shifts(inputs[~is_out], given[~is_out], right[~is_out], priors)
    gold = sum(len(record["codes"]) for record in records)
    before, after = (2 * right[own >= 0].sum() / max((own >= 0).sum() + gold, 1) for own in (given, unseen))
    if after < before + _LEAST_GAIN:
        return book
    *linear, offset = (shifts := _shifts(inputs, given, right, priors))[: len(stored["names"]) + 1]
    shifted = {
        key: stored["keys"].get(key, 0.0) + own for key, own in zip(keys, shifts[len(linear) + 1 :], strict=True)
    }
    network = stored | {
        "linear": np.round(np.add(stored["linear"], linear), _DIGITS).tolist(),
        "offset": round(stored["offset"] + float(offset), _DIGITS),
        "keys": stored["keys"] | {key: round(float(own), _DIGITS) for key, own in shifted.items()},
    }
    return replace(book, networks=book.networks | {SCORE: network}, learned=book.learned or {})


def _matrix(rows: Sequence[Inputs], names: Sequence[str], keys: Sequence[str]) -> sparse.csr_matrix:
    """Give [rows, names + 1 + keys]: the numbers, a column of ones, and whether a row has each key."""
    columns = {name: column for column, name in enumerate([*names, "", *keys])}
    entries = [
        (float(value), number, columns[name])
        for number, row in enumerate(rows)
        for name, value in (row.numbers | dict.fromkeys(["", *row.keys], 1)).items()
        if value and name in columns
    ]
    values, numbers, places = zip(*entries, strict=True)
    return sparse.csr_matrix((values, (numbers, places)), shape=(len(rows), len(columns)))


def _shifts(inputs: sparse.csr_matrix, logits: np.ndarray, right: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Fit a logistic regression on top of some logits, with each weight drawn toward 0 by its prior."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shifted = logits + inputs @ weights
        value = np.logaddexp(0, shifted).sum() - shifted[right].sum() + priors @ weights**2 / 2
        return value, inputs.T @ (special.expit(shifted) - right) + priors * weights

    return optimize.minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
