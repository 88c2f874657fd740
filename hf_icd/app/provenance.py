"""Naming the model behind a review, so that an audit can tell it from a later one in the same folder."""

import hashlib
import os
from typing import Any

import torch

import hf_icd
from hf_icd.app.review import ModelInfo


def describe_model(model: Any, source: object) -> ModelInfo:
    """Describe a loaded model. `source` is what the user asked for: a name, a model, or None for the built-in one."""
    digest = hashlib.sha256()
    for _, weights in sorted(model.state_dict().items()):
        digest.update(weights.cpu().reshape(-1).contiguous().view(torch.uint8).numpy())
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else model.name_or_path or "unsaved"
    return ModelInfo(
        name="built-in" if source is None else name,
        type=model.config.model_type,
        weights_sha256=digest.hexdigest(),
        threshold=model.config.threshold,
        catalog_edition=model.config.catalog_edition,
        hf_icd_version=hf_icd.__version__,
        language=model.config.language,
        code_systems=list(model.config.code_systems),
    )
