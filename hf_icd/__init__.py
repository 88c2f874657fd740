"""ICD-10 coding of clinical text, with the words behind each code. It suggests codes for a person to review.

Importing this package registers its models with the Auto classes, and the `icd-coding` task with `pipeline()`.
Without a model, that task gives the built-in coder.
"""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Any

from hf_icd.aliases import finder as _aliases

# Public names load on first use: most programs need few of them, and some take seconds to import.
_MODULES = {
    "CamlConfig": "runtime.models.conv.configuration",
    "CamlForIcdCoding": "runtime.models.conv.modeling",
    "EncoderConfig": "runtime.models.encoder.configuration",
    "EncoderForIcdCoding": "runtime.models.encoder.modeling",
    "EvidenceConfig": "runtime.models.evidence.configuration",
    "EvidenceForIcdCoding": "runtime.models.evidence.modeling",
    "Heuristic": "runtime.core.heuristics",
    "IcdCodingPipeline": "runtime.pipeline",
    "IcdError": "runtime.core.errors",
    "IcdTrainer": "training.trainer",
    "IcdTrainingArguments": "training.arguments",
    "IcdWarning": "runtime.core.errors",
    "MvcConfig": "runtime.models.conv.configuration",
    "MvcForIcdCoding": "runtime.models.conv.modeling",
    "audit": "auditing.run",
    "build_tokenizer": "runtime.models.labels.tokenization",
    "ensemble": "training.ensembling",
    "evaluate": "evaluation.run",
    "load_coder": "builtin.coder",
    "load_codiesp": "data.corpora.codiesp_builder",
    "load_notes": "data.notes.coded",
    "predict": "bulk.predict",
    "push": "export.push",
    "reproduce": "paper.reproduce",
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


def _default_model() -> tuple[str, str]:
    return import_module(f"{__name__}.builtin.default").default_folder(), __version__


_aliases.install()
if "hf_icd_launcher" not in sys.modules:  # A command registers the models when it loads one.
    import_module(f"{__name__}.runtime.core.registry").register_default(_default_model)
