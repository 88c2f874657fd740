"""From a model's predictions to the report: what was measured, and the outcomes of each task."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

import hf_icd
from hf_icd.evaluation.caveats import caveats_of
from hf_icd.evaluation.measuring import by_system
from hf_icd.evaluation.predictions import Prediction
from hf_icd.export.report import Outcomes, Subject, render_report
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.guidelines.stage import Approach
from hf_icd.runtime.stages import is_builtin
from hf_icd.runtime.terminology.systems import SYSTEMS


def subject_of(
    given: Any, model: IcdPreTrainedModel, data: str, codiesp_split: str | None, approaches: Sequence[Approach]
) -> Subject:
    """`given` is the model as the user named it."""
    config, years = model.config, sorted({approach.year for approach in approaches if approach.year})
    kind = getattr(config, "trained_as", config.model_type.removeprefix("icd-"))
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else model.hub_id or config.name_or_path
    name = "The built-in coder" if is_builtin(model) else f"{name or 'An unsaved model'} ({kind})"
    facts = {
        "Model": name + ", with your own terms" * bool(getattr(model, "own_terms", None)),
        "Language": config.language,
        "Codes": " and ".join(SYSTEMS[system].title for system in config.code_systems),
        "Edition": " and ".join(f"FY{year}" for year in years) or model.catalog.edition,
        "Data": data,
        "Setting": ", ".join(sorted({approach.setting for approach in approaches})),
        "Date": f"{date.today().isoformat()}, with hf_icd {hf_icd.__version__}",
    }
    return Subject({name: fact for name, fact in facts.items() if fact}, caveats_of(model, codiesp_split))


def data_name(data: Any, split: str | None) -> str:
    inputs = data if isinstance(data, list | tuple) else [data]
    names = [os.fspath(item) if isinstance(item, str | os.PathLike) else "notes given in Python" for item in inputs]
    names = ["standard input" if name == "-" else name for name in dict.fromkeys(names)]
    return ", ".join(names) + (f", {split} split" if split else "")


def report_page(
    model: IcdPreTrainedModel,
    predictions: Sequence[Prediction],
    records: Sequence[Record],
    metrics: dict[str, float],
    subject: Subject,
) -> str:
    config = model.config
    apart = by_system(config.code_systems, predictions, records)
    return render_report(
        metrics,
        _outcomes(predictions, records, config.threshold),
        config.code_systems,
        model.catalog,
        getattr(config, "label_counts", None),
        subject=subject,
        apart={system: _outcomes(*own, config.threshold) for system, own in apart.items()},
    )


def _outcomes(predictions: Sequence[Prediction], records: Sequence[Record], threshold: float) -> Outcomes:
    golds = [record["codes"] for record in records]
    return Outcomes(
        selected=[prediction.selected(threshold) for prediction in predictions],
        golds=golds,
        scores=np.concatenate([prediction.scores for prediction in predictions]),
        hits=np.concatenate([prediction.hits(gold) for prediction, gold in zip(predictions, golds, strict=True)]),
    )
