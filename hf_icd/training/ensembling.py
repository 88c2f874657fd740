"""Blending trained models, with weights and a threshold chosen on held-out notes."""

import logging
import os
from collections.abc import Sequence
from itertools import product
from typing import Any

from hf_icd.data.catalogs.code_lists import merge_catalogs
from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.corpus import HELD_OUT, is_codiesp
from hf_icd.data.notes.coded import Paths
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.scanning import CODIESP
from hf_icd.evaluation.caveats import was_trained_on
from hf_icd.evaluation.measuring import measure
from hf_icd.evaluation.predictions import Prediction, prepare_records
from hf_icd.evaluation.run import coded_records
from hf_icd.export.model_card import Result, TrainingRun, attach_card
from hf_icd.metrics.ranking import mean_average_precision
from hf_icd.runtime.core.configuration import FILES_KEY
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import NoteScores
from hf_icd.runtime.core.loading import ModelLike, load_pipeline, with_installed_classes
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.models.ensemble.configuration import EnsembleConfig
from hf_icd.runtime.models.ensemble.modeling import EnsembleForIcdCoding, Votes
from hf_icd.runtime.models.ensemble.processing import member_class
from hf_icd.runtime.stages import RankedNote, decide
from hf_icd.training.fit import check_output
from hf_icd.training.guideline_choice import choose_guidelines
from hf_icd.training.threshold import tune_threshold

logger = logging.getLogger(__name__)

_SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98)
_ROUNDS = 2
_BATCH = 8


def ensemble(
    models: Sequence[ModelLike],
    output: str | os.PathLike,
    data: Any = CODIESP,
    *,
    labels: Paths = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
) -> IcdPreTrainedModel:
    """Blend models into one, save it in `output` and return it.

    `data` is notes that no member was trained on; `"codiesp"` means its validation split. The weights are those with
    the best MAP there, and the threshold that with the best F1.

    Example:
        >>> ensemble(["runs/evidence", "runs/caml"], "runs/blend")
    """
    if isinstance(models, str | os.PathLike) or len(models) < 2:
        raise IcdError("An ensemble needs two models or more.")
    check_output(output)
    model = _assemble([with_installed_classes(load_pipeline(member).model) for member in models])
    if is_codiesp(data) and any(was_trained_on(member, "validation") for member in model.members):
        raise IcdError("A member was trained on CodiEsp's validation split, so that can't choose the weights.")
    records = coded_records(model, data, Columns(text_column, id_column, codes_column, encounter_column), labels)
    golds = [record["codes"] for record in records]
    votes: list[Votes] = []
    for first in range(0, len(records), _BATCH):
        notes: list[Any] = [prepared["note"] for prepared in prepare_records(model, records[first : first + _BATCH])]
        votes += map(model.votes, model.ask(notes))

    model.config.weights = choose_weights(votes, golds, len(models))
    blended = [
        RankedNote(
            text=record["text"],
            note=NoteScores(each.labels, each.blend(model.config.weights), objections=each.objections),
        )
        for record, each in zip(records, votes, strict=True)
    ]
    predictions = [Prediction.of(decide(model, note, Selection())) for note in blended]
    model.config.threshold = tune_threshold(predictions, golds, model.config.threshold)
    choose_guidelines(model, records, [code for gold in golds for code in gold])
    metrics = measure(model, records)
    result = Result("validation" if is_codiesp(data) else HELD_OUT, len(records), metrics)
    attach_card(model, _record(model, result, is_codiesp(data)))
    model.save_pretrained(output)
    logger.info(
        "Saved %s with the weights %s. On the held-out notes: MAP %.3f, and F1 %.3f.",
        *(output, ", ".join(f"{weight:.2f}" for weight in model.config.weights), metrics["map"], metrics["f1"]),
    )
    return model


def choose_weights(votes: Sequence[Votes], golds: Sequence[list[str]], members: int) -> list[float]:
    """Try each member's share in turn, and keep a change only if it raises MAP."""

    def quality(weights: list[float]) -> float:
        return mean_average_precision([prediction.ranking() for prediction in _blend(votes, weights)], golds)

    weights = [1 / members] * members
    best = quality(weights)
    turns = [0] if members == 2 else [*range(members)] * _ROUNDS  # Of two members, one's share sets the other's.
    for member, share in product(turns, _SHARES):
        trial = [weight * (1 - share) / (1 - weights[member]) for weight in weights]
        trial[member] = share
        if (found := quality(trial)) > best:
            weights, best = trial, found
    return weights


def _blend(votes: Sequence[Votes], weights: list[float]) -> list[Prediction]:
    blended = [(note.labels, note.blend(weights)) for note in votes]
    return [Prediction(labels, scores, scores) for labels, scores in blended]


def _assemble(members: list[IcdPreTrainedModel]) -> EnsembleForIcdCoding:
    first = members[0].config
    for name in ("language", "code_systems"):
        if len(found := {str(getattr(member.config, name)) for member in members}) > 1:
            raise IcdError(f"The members differ in {name} ({' and '.join(sorted(found))}): blend models of one task.")
    configs = [member.config.to_diff_dict() for member in members]
    for config in configs:
        member_class(config)
        for key in ("auto_map", "custom_pipelines", FILES_KEY):  # These describe a checkpoint of its own.
            config.pop(key, None)
    catalog = merge_catalogs([member.catalog for member in members])
    config = EnsembleConfig(
        members=configs,
        weights=[1 / len(members)] * len(members),
        language=first.language,
        code_systems=first.code_systems,
        catalog_edition=catalog.edition,
        label_counts=getattr(first, "label_counts", None),
    )
    model = EnsembleForIcdCoding(config, members).to(members[0].device).eval()
    model.catalog = catalog
    model.guidelines = next((member.guidelines for member in members if member.guidelines), None)
    return model


def _record(model: EnsembleForIcdCoding, result: Result, public: bool) -> TrainingRun:
    """CodiEsp is credited if any part came from it, and named as the data only if every part did."""
    runs = [TrainingRun.of(member) for member in model.members]
    kinds = [getattr(member.config, "trained_as", member.config.model_type) for member in model.members]
    from_codiesp = [public, *(run is not None and run.data == codiesp.NAME for run in runs)]
    return TrainingRun(
        notes=max(run.notes if run else 0 for run in runs),
        settings={"members": ", ".join(kinds)},
        results=[result],
        data=codiesp.NAME if all(from_codiesp) else None,
        credit=codiesp.CREDIT if any(from_codiesp) else None,
    )
