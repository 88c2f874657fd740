"""ICD-10 coding of clinical text, with the words behind each code. It suggests codes for a person to review.

Importing this package registers its models with the Auto classes, and the `icd-coding` task with `pipeline()`.
"""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Any

# Public names load on first use: most programs need few of them, and some take seconds to import.
_MODULES = {
    "CamlConfig": "runtime.configuration_conv",
    "CamlForIcdCoding": "runtime.modeling_conv",
    "EncoderConfig": "runtime.configuration_encoder",
    "EncoderForIcdCoding": "runtime.modeling_encoder",
    "EvidenceConfig": "runtime.configuration_evidence",
    "EvidenceForIcdCoding": "runtime.modeling_evidence",
    "Heuristic": "runtime.heuristics",
    "IcdCodingPipeline": "runtime.pipeline",
    "IcdError": "runtime.errors",
    "IcdTrainer": "training.trainer",
    "IcdTrainingArguments": "training.arguments",
    "IcdWarning": "runtime.errors",
    "MvcConfig": "runtime.configuration_conv",
    "MvcForIcdCoding": "runtime.modeling_conv",
    "build_tokenizer": "runtime.tokenization",
    "ensemble": "training.ensembling",
    "evaluate": "training.evaluation",
    "load_coder": "training.builtin",
    "load_codiesp": "data.codiesp_builder",
    "load_notes": "data.notes",
    "predict": "bulk.predict",
    "push": "export.push",
    "reproduce": "training.reproduce",
    "score": "metrics.scorer",
    "serve": "app.server",
    "train": "training.run",
}
__all__ = list(_MODULES)
__version__ = version("hf_icd")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if "hf_icd_launcher" not in sys.modules:  # A command registers the models when it loads one.
    import_module(f"{__name__}.runtime.registry").register()
