"""Measuring a model on coded notes."""

from collections.abc import Sequence

import numpy as np

import hf_icd
from hf_icd.data import codiesp
from hf_icd.data.corpus import CODIESP
from hf_icd.metrics import bootstrap, classification, ranking, spans
from hf_icd.runtime.codes import TASK_SYSTEMS, system_of
from hf_icd.runtime.errors import IcdError, check_choice
from hf_icd.runtime.heuristics import HeuristicLike, to_heuristic
from hf_icd.runtime.interface import Record, check_note
from hf_icd.runtime.loading import ModelLike, load_pipeline
from hf_icd.runtime.modeling import IcdPreTrainedModel
from hf_icd.training.predictions import Prediction, predict_notes

_TASKS = {systems: task for task, systems in TASK_SYSTEMS.items()}


def evaluate(
    model: ModelLike | None = None,
    data: str = CODIESP,
    *,
    split: str = "validation",
    heuristic: HeuristicLike | None = None,
) -> dict[str, float]:
    """Measure a model on every note of a split: MAP over the full ranking, the rest at the model's threshold.

    Example:
        >>> evaluate("runs/codiesp", "codiesp", split="validation")["map"]
    """
    check_choice("data", data, [CODIESP])
    check_choice("split", split, ("train", "validation", "test"))
    chosen = None if heuristic is None else to_heuristic(heuristic)
    loaded = (hf_icd.load_coder() if model is None else load_pipeline(model)).model
    systems = tuple(loaded.config.code_systems)
    if systems not in _TASKS:
        raise IcdError("CodiEsp has ICD-10 codes, and this model has other labels: evaluate it on your own data.")
    records = list(codiesp.read_split(split, _TASKS[systems], loaded.config.language or "es"))
    return measure(loaded, records, chosen)


def measure(
    model: IcdPreTrainedModel, records: Sequence[Record], heuristic: HeuristicLike | None = None
) -> dict[str, float]:
    """Give every metric. A model of two systems also gets each task's own, as `diagnosis_map` and so on."""
    encode = model.require_processor().encode
    notes = (encode(check_note(record["text"], f"Note {record['id']}")) for record in records)
    with_spans = any(record["evidence"] for record in records)
    predictions = predict_notes(model.eval(), notes, None if heuristic is None else to_heuristic(heuristic), with_spans)
    systems, threshold = model.config.code_systems, model.config.threshold
    metrics = {"documents": len(records), "threshold": threshold, **all_metrics(predictions, records, threshold)}
    for system in systems if len(systems) > 1 else ():
        pairs = [_only(system, systems, *pair) for pair in zip(predictions, records, strict=True)]
        own = all_metrics([pair[0] for pair in pairs], [pair[1] for pair in pairs], threshold)
        metrics |= {f"{_TASKS[system,]}_{name}": value for name, value in own.items()}
    return metrics


def main_metrics(predictions: Sequence[Prediction], records: Sequence[Record], threshold: float) -> dict[str, float]:
    """MAP, and micro precision, recall and F1."""
    golds = [record["codes"] for record in records]
    return {
        "map": ranking.mean_average_precision([prediction.ranking() for prediction in predictions], golds),
        **classification.micro([prediction.selected(threshold) for prediction in predictions], golds),
    }


def all_metrics(predictions: Sequence[Prediction], records: Sequence[Record], threshold: float) -> dict[str, float]:
    """The main metrics with their 95% intervals, then the others."""
    golds = [record["codes"] for record in records]
    rankings = [prediction.ranking() for prediction in predictions]
    selected = [prediction.selected(threshold) for prediction in predictions]
    metrics = main_metrics(predictions, records, threshold)
    metrics["map_low"], metrics["map_high"] = bootstrap.interval(ranking.average_precisions(rankings, golds))
    metrics["f1_low"], metrics["f1_high"] = bootstrap.interval(classification.note_counts(selected, golds))
    metrics |= classification.macro(selected, golds)
    for k in (5, 8, 15):
        metrics |= ranking.at_k(rankings, golds, k)
    metrics |= classification.auc(*_matrices(predictions, golds))
    if any(record["evidence"] for record in records):
        mentions = [[spans.outer_span(mention) for mention in record["evidence"]] for record in records]
        located = [prediction.spans for prediction in predictions]
        metrics |= {f"x_{name}": value for name, value in spans.span_scores(located, mentions).items()}
        metrics["x_f1_low"], metrics["x_f1_high"] = bootstrap.interval(spans.span_counts(located, mentions))
    return metrics


def _matrices(predictions: Sequence[Prediction], golds: Sequence[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Give scores and truth over the gold's codes, [notes, codes]. A code that the model did not score has 0."""
    columns = {code: column for column, code in enumerate(sorted({code for gold in golds for code in gold}))}
    scores = np.zeros((len(golds), len(columns)), dtype=np.float32)
    truth = np.zeros(scores.shape, dtype=bool)
    for row, (prediction, gold) in enumerate(zip(predictions, golds, strict=True)):
        scored = np.flatnonzero(prediction.hits(columns))
        scores[row, [columns[prediction.labels[index]] for index in scored]] = prediction.scores[scored]
        truth[row, [columns[code] for code in gold]] = True
    return scores, truth


def _only(system: str, systems: Sequence[str], prediction: Prediction, record: Record) -> tuple[Prediction, Record]:
    def belongs(label: str) -> bool:
        return system_of(label, systems) == system

    kept = [index for index, label in enumerate(prediction.labels) if belongs(label)]
    labels = tuple(prediction.labels[index] for index in kept)
    located = [span for span in prediction.spans if belongs(span["code"])]
    gold = record.copy()
    gold["codes"] = list(filter(belongs, record["codes"]))
    gold["evidence"] = [mention for mention in record["evidence"] if belongs(mention["code"])]
    return Prediction(labels, prediction.scores[kept], prediction.ranks[kept], located), gold
