"""`hf_icd.train`: from the user's choices to a corpus, and on to `fit`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_icd.bulk.ranks import under_torchrun
from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.corpora.code_sets import implied_systems
from hf_icd.data.corpora.corpus import SYSTEM_TASKS, codiesp_corpus, is_codiesp
from hf_icd.data.corpora.own_corpus import own_corpus
from hf_icd.data.notes.coded import (
    CodedNotes,
    Paths,
    as_paths,
    choose_systems,
    read_evaluation_notes,
    refuse_for_codiesp,
)
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.language import language_code
from hf_icd.data.notes.reviews import reviewed_with
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.loading import ModelLike, load_model, with_installed_classes
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.training.fit import fit
from hf_icd.training.recipe import ModelOptions
from hf_icd.training.registry import choose_recipe


def train(
    data: Any,
    output: str | os.PathLike,
    *,
    eval_data: Any = None,
    task: str | None = None,
    code_system: str | None = None,
    language: str | None = None,
    model: str | None = None,
    encoder: str | os.PathLike | None = None,
    recipe: str = "best",
    hierarchical: bool = False,
    hierarchy_weight: float | None = None,
    train_splits: str | Sequence[str] = ("train",),
    catalog: Paths = (),
    base_model: ModelLike | None = None,
    epochs: int | None = None,
    seed: int = 0,
    labels: Paths = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
    min_notes: int = 1,
    target_precision: float | None = None,
    workers: int = 1,
) -> IcdPreTrainedModel:
    """Train a model, save it in `output` and return it. The arguments are the flags of `hf-icd train`.

    `data` is `"codiesp"`, a path, a list of paths, a Hub id, a `Dataset`, a data frame or an iterable of dicts.
    If a run is interrupted, the same call goes on from its last epoch. A model already in `output` is replaced only
    when the new one is complete.

    Example:
        >>> train("codiesp", "runs/caml", model="caml", task="procedure")
        >>> train("export.xlsx", "runs/ours", encounter_column="Admission")
    """
    base = None if base_model is None else with_installed_classes(load_model(base_model))
    model = choose_recipe(model, encoder is not None, base)
    check_choice("recipe", recipe, ("best", "paper"))
    if epochs is not None and epochs < 1:
        raise IcdError(f"epochs must be 1 or more, not {epochs}.")
    if not 0 <= seed < 2**32:
        raise IcdError(f"seed must be from 0 to {2**32 - 1}, not {seed}.")
    _check_extras(model, min_notes, target_precision, workers)
    if encoder is not None and Path(encoder).is_dir() and Path(output).is_dir() and Path(output).samefile(encoder):
        raise IcdError(f"{output} holds the --encoder, which the model would replace: give another --output.")
    if isinstance(train_splits, str):
        train_splits = [split.strip() for split in train_splits.split(",")]
    systems = choose_systems(task, code_system)
    language = None if language is None else language_code(language)
    columns = Columns(text_column, id_column, codes_column, encounter_column, patient_column)

    if is_codiesp(data):
        if systems not in SYSTEM_TASKS:
            raise IcdError("CodiEsp has ICD-10-CM and -PCS codes: leave out --code-system.")
        if eval_data is None:
            refuse_for_codiesp(columns, labels)
        corpus = codiesp_corpus(SYSTEM_TASKS[systems], language or "es", train_splits, seed)
        if eval_data is not None:
            reader = CodedNotes(systems, columns, labels)
            corpus.train += corpus.held_out if "validation" in train_splits else []
            corpus.held_out = [note.record() for note in read_evaluation_notes(eval_data, reader)]
            corpus.held_out_name = "evaluation"
            reader.finish()
        if catalog:
            corpus.catalog = read_catalog(as_paths(catalog), corpus.language, systems, corpus.catalog, corpus.language)
    else:
        language, usual = reviewed_with(data, language) if base is None else (language, base.config.code_systems)
        if code_system is None:
            systems = implied_systems(task, catalog, usual)
        corpus = own_corpus(
            data,
            CodedNotes(systems, columns, labels),
            eval_data=eval_data,
            splits=train_splits,
            language=language,
            catalog=catalog,
            base=None if base is None else (base.config.language, base.catalog),
            seed=seed,
        )
    encoder_name = None if encoder is None else os.fspath(encoder)
    options = ModelOptions(
        model, recipe, hierarchical, hierarchy_weight, seed, encoder_name, min_notes, target_precision, workers
    )
    return fit(corpus, options, Path(output), epochs, base)


def _check_extras(model: str, min_notes: int, target_precision: float | None, workers: int) -> None:
    for name, value in (("min_notes", min_notes), ("workers", workers)):
        if not isinstance(value, int) or value < 1:
            raise IcdError(f"{name} must be a whole number of 1 or more, not {value!r}.")
        if value > 1 and model != "evidence":
            raise IcdError(f"--{name.replace('_', '-')} is for the evidence coder: leave it out, or leave out --model.")
    if target_precision is not None and not 0 < target_precision < 1:
        raise IcdError(f"target_precision must be above 0 and below 1, such as 0.95, not {target_precision}.")
    if workers > 1 and under_torchrun():
        raise IcdError("Under torchrun, use --nproc_per_node in place of --workers.")
