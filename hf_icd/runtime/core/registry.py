"""Registers every kind of model with the Auto classes and `pipeline()`."""

from collections.abc import Callable
from functools import cache

import transformers
from transformers.pipelines import PIPELINE_REGISTRY

from hf_icd.runtime.core.configuration import TASK
from hf_icd.runtime.models.ensemble.modeling import EnsembleForIcdCoding
from hf_icd.runtime.models.kinds import TRAINED_CLASSES
from hf_icd.runtime.pipeline import IcdCodingPipeline

MODEL_CLASSES = (*TRAINED_CLASSES, EnsembleForIcdCoding)


@cache
def register() -> None:
    for model_class in MODEL_CLASSES:
        config_class = model_class.config_class
        transformers.AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        for auto_class in model_class.auto_classes:
            getattr(transformers, auto_class).register(config_class, model_class, exist_ok=True)
    PIPELINE_REGISTRY.register_pipeline(TASK, IcdCodingPipeline, pt_model=transformers.AutoModel, type="text")


def register_default(find: Callable[[], tuple[str, str]]) -> None:
    """Give the task a default model. `find` gives its folder and revision, and runs only when `pipeline()` needs it."""
    register()
    PIPELINE_REGISTRY.supported_tasks[TASK]["default"] = _LazyDefault(model=find)


class _LazyDefault(dict):
    """A dict whose values are functions, called on look-up. `pipeline()` takes a default only as a dict."""

    def __getitem__(self, key: str) -> tuple[str, str]:
        return super().__getitem__(key)()
