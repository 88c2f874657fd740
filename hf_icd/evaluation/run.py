"""Measuring a model on coded notes."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_icd.builtin.coder import load_coder
from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.corpus import SYSTEM_TASKS, is_codiesp
from hf_icd.data.corpora.own_corpus import warn_of_unknown_codes
from hf_icd.data.notes.coded import CodedNotes, Paths, as_paths, read_evaluation_notes, refuse_for_codiesp
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.language import warn_of_language
from hf_icd.data.notes.scanning import CODIESP
from hf_icd.evaluation.predictions import Prediction, predict_notes
from hf_icd.export.files import check_not_an_input, open_output, prepare_output
from hf_icd.export.model_card import TrainingRun
from hf_icd.export.report import Outcomes, render_report
from hf_icd.metrics import bootstrap, classification, ranking, spans
from hf_icd.runtime.core.errors import IcdError, IcdWarning, check_choice
from hf_icd.runtime.core.heuristics import HeuristicLike, to_heuristic
from hf_icd.runtime.core.interface import Record, check_note
from hf_icd.runtime.core.loading import ModelLike
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.terminology.systems import system_of


def evaluate(
    model: ModelLike | None = None,
    data: Any = CODIESP,
    *,
    split: str | None = None,
    heuristic: HeuristicLike | None = None,
    report: str | os.PathLike | None = None,
    labels: Paths = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
) -> dict[str, float]:
    """Measure a model on coded notes: MAP over the full ranking, the rest at the model's threshold.

    `data` is what `train` takes, and the other arguments are the flags of `hf-icd evaluate`.

    Example:
        >>> evaluate("runs/codiesp", "codiesp", split="validation")["map"]
        >>> evaluate("runs/ours", "audit.csv", report="report.html")
    """
    chosen = None if heuristic is None else to_heuristic(heuristic)
    columns = Columns(text_column, id_column, codes_column, encounter_column, patient_column)
    if report is not None:
        check_not_an_input(report, [data, *as_paths(labels)])
        prepare_output(report)
    loaded = load_coder(model).model
    records = coded_records(loaded, data, columns, labels, split)
    predictions = _predict(loaded, records, chosen)
    metrics = _measure(loaded, predictions, records)
    if report is not None:
        with open_output(report) as file:
            file.write(_report(loaded, predictions, records, metrics))
    return metrics


def measure(
    model: IcdPreTrainedModel, records: Sequence[Record], heuristic: HeuristicLike | None = None
) -> dict[str, float]:
    """Give every metric. A model of two systems also gets those of each task in the gold, as `diagnosis_map`."""
    return _measure(model, _predict(model, records, heuristic), records)


def coded_records(
    model: IcdPreTrainedModel, data: Any, columns: Columns, labels: Paths, split: str | None = None
) -> list[Record]:
    """Read notes to measure a model on, in its language and code systems."""
    if not is_codiesp(data):
        return _own_records(model, data, CodedNotes(model.config.code_systems, columns, labels), split)
    refuse_for_codiesp(columns, labels)
    return _codiesp_records(model, split or "validation")


def was_trained_on(model: IcdPreTrainedModel, split: str) -> bool:
    """Tell whether a model's record names this split of CodiEsp."""
    run = TrainingRun.of(model)
    return run is not None and run.data == "CodiEsp" and split in (run.splits or "")


def _codiesp_records(model: IcdPreTrainedModel, split: str) -> list[Record]:
    check_choice("split", split, ("train", "validation", "test"))
    systems = tuple(model.config.code_systems)
    if systems not in SYSTEM_TASKS:
        raise IcdError("CodiEsp has ICD-10 codes, and this model has other labels: evaluate it on your own data.")
    if was_trained_on(model, split):
        message = f"This model was trained on CodiEsp's {split} split, so its figures there are far too high."
        warnings.warn(message, IcdWarning, stacklevel=2)
    return list(codiesp.read_split(split, SYSTEM_TASKS[systems], model.config.language or "es"))


def _own_records(model: IcdPreTrainedModel, data: Any, reader: CodedNotes, split: str | None) -> list[Record]:
    notes = read_evaluation_notes(data, reader, split)
    reader.finish()
    fix = "use a --model that was trained in that language"
    warn_of_language((note.text for note in notes), model.config.language, fix)
    warn_of_unknown_codes(notes, model.catalog, model.config.code_systems)
    return [note.record() for note in notes]


def _predict(model: IcdPreTrainedModel, records: Sequence[Record], heuristic: HeuristicLike | None) -> list[Prediction]:
    encode = model.require_processor().encode
    notes = (encode(check_note(record["text"], f"Note {record['id']}")) for record in records)
    with_spans = any(record["evidence"] for record in records)
    return predict_notes(model.eval(), notes, None if heuristic is None else to_heuristic(heuristic), with_spans)


def _report(
    model: IcdPreTrainedModel, predictions: Sequence[Prediction], records: Sequence[Record], metrics: dict[str, float]
) -> str:
    config, golds = model.config, [record["codes"] for record in records]
    outcomes = Outcomes(
        selected=[prediction.selected(config.threshold) for prediction in predictions],
        golds=golds,
        scores=np.concatenate([prediction.scores for prediction in predictions]),
        hits=np.concatenate([prediction.hits(gold) for prediction, gold in zip(predictions, golds, strict=True)]),
    )
    return render_report(metrics, outcomes, config.code_systems, model.catalog, getattr(config, "label_counts", None))


def _measure(
    model: IcdPreTrainedModel, predictions: Sequence[Prediction], records: Sequence[Record]
) -> dict[str, float]:
    systems, threshold = model.config.code_systems, model.config.threshold
    metrics = {"documents": len(records), "threshold": threshold, **all_metrics(predictions, records, threshold)}
    for system in systems if len(systems) > 1 else ():
        pairs = [_only(system, systems, *pair) for pair in zip(predictions, records, strict=True)]
        if any(gold["codes"] for _, gold in pairs):
            own = all_metrics([pair[0] for pair in pairs], [pair[1] for pair in pairs], threshold)
            metrics |= {f"{SYSTEM_TASKS[system,]}_{name}": value for name, value in own.items()}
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
