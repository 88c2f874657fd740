"""Registers every kind of model with the Auto classes and `pipeline()`."""

from functools import cache
from typing import NoReturn

import transformers
from transformers.pipelines import PIPELINE_REGISTRY

from hf_icd.runtime.core.configuration import TASK
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.ensemble.modeling import EnsembleForIcdCoding
from hf_icd.runtime.models.kinds import TRAINED_CLASSES
from hf_icd.runtime.pipeline import IcdCodingPipeline

MODEL_CLASSES = (*TRAINED_CLASSES, EnsembleForIcdCoding)


class _NoDefault(dict):
    """The task's default model, which `pipeline()` looks up when it is given none."""

    def __getitem__(self, key: str) -> NoReturn:
        raise IcdError(f'pipeline("{TASK}") needs a model=. For the built-in coder, call hf_icd.load_coder().')


@cache
def register() -> None:
    for model_class in MODEL_CLASSES:
        config_class = model_class.config_class
        transformers.AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        for auto_class in model_class.auto_classes:
            getattr(transformers, auto_class).register(config_class, model_class, exist_ok=True)
    PIPELINE_REGISTRY.register_pipeline(
        TASK, IcdCodingPipeline, pt_model=transformers.AutoModel, type="text", default=_NoDefault(model=None)
    )
