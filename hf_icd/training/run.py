"""`hf_icd.train`: from the user's choices to a corpus, and on to `fit`."""

import os
from collections.abc import Sequence
from pathlib import Path

from hf_icd.data.catalogs import read_catalog
from hf_icd.data.corpus import CODIESP, codiesp_corpus
from hf_icd.runtime.errors import IcdError, check_choice
from hf_icd.runtime.loading import ModelLike, load_model
from hf_icd.runtime.modeling import IcdPreTrainedModel
from hf_icd.training.fit import fit
from hf_icd.training.recipe import ModelOptions
from hf_icd.training.registry import DEFAULT_MODEL, RECIPES


def train(
    data: str,
    output: str | os.PathLike,
    *,
    task: str = "diagnosis",
    language: str | None = None,
    model: str | None = None,
    recipe: str = "best",
    hierarchical: bool = False,
    hierarchy_weight: float | None = None,
    train_splits: str | Sequence[str] = ("train",),
    catalog: str | os.PathLike | Sequence[str | os.PathLike] = (),
    base_model: ModelLike | None = None,
    epochs: int | None = None,
    seed: int = 0,
) -> IcdPreTrainedModel:
    """Train a model, save it in `output` and return it. The arguments are the flags of `hf-icd train`.

    If a run is interrupted, the same call goes on from its last epoch. A model already in `output` is replaced only
    when the new one is complete.

    Example:
        >>> train("codiesp", "runs/caml", model="caml", task="procedure")
    """
    base = None if base_model is None else load_model(base_model)
    if model is None:
        model = DEFAULT_MODEL if base is None else getattr(base.config, "trained_as", DEFAULT_MODEL)
    check_choice("model", model, RECIPES)
    check_choice("recipe", recipe, ("best", "paper"))
    check_choice("data", data, [CODIESP])
    if epochs is not None and epochs < 1:
        raise IcdError(f"epochs must be 1 or more, not {epochs}.")
    if not 0 <= seed < 2**32:
        raise IcdError(f"seed must be from 0 to {2**32 - 1}, not {seed}.")
    if isinstance(train_splits, str):
        train_splits = [split.strip() for split in train_splits.split(",")]
    corpus = codiesp_corpus(task, language or "es", train_splits, seed)
    if catalog:
        paths = [catalog] if isinstance(catalog, str | os.PathLike) else catalog
        corpus.catalog = read_catalog(paths, corpus.language, corpus.systems)
    return fit(corpus, ModelOptions(model, recipe, hierarchical, hierarchy_weight, seed), Path(output), epochs, base)
