"""The built-in English ICD-10-CM coder: the guidelines stage for claims, and an evidence coder for mentions."""

import copy
import json
import logging
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from hf_icd.builtin.cache import cached, fingerprint
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.builtin.indexing import Indexer
from hf_icd.data.catalogs.shipped import builtin_catalog, with_builtin_names
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import AUTO
from hf_icd.runtime.core.loading import ModelLike, load_model, load_pipeline
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.runtime.pipeline import IcdCodingPipeline
from hf_icd.runtime.terminology.editions import TODAY
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.text.packs import language_of

logger = logging.getLogger(__name__)

RESOURCES = Path(__file__).with_name("resources")
RANKER_FILE = RESOURCES / "builtin_ranker.safetensors"
SETTINGS_FILE = RESOURCES / "builtin_settings.json"
_LANGUAGE = "en"


def load_coder(
    model: ModelLike | None = None,
    *,
    catalog: str | PathLike | Sequence[str | PathLike] | None = None,
    **pipeline_kwargs: Any,
) -> IcdCodingPipeline:
    """Give the `icd-coding` pipeline over a folder, a Hub id or a model, or else over the built-in English coder.

    `catalog` is the official ICD-10-CM files of a year that is not shipped. The other arguments are the pipeline's,
    and those of a call, such as `setting`, become its defaults.

    Example:
        >>> [code["label"] for code in load_coder()("Type 2 diabetes. No fever or cough.")]
        ['E11.9']
    """
    coder = load_pipeline(builtin_model() if model is None else model, **pipeline_kwargs)
    if paths := [catalog] if isinstance(catalog, str | PathLike) else catalog:
        if ICD10CM not in coder.model.config.code_systems:
            raise IcdError("--catalog adds an edition of ICD-10-CM, which this model does not code: leave it out.")
        coder.model = copy.copy(coder.model)  # The caller's own keeps its guidelines.
        coder.model.guidelines = packed_guidelines(coder.model.config.language, paths)
    return coder


def builtin_model() -> Any:
    """Load the built-in coder from the cache, building it first if need be."""
    return cached("builtin", fingerprint(), load_model, _build, EvidenceForIcdCoding.save_pretrained)


def shipped_ranker() -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Give the weights and the config fields that `python -m hf_icd.training.builtin_ranker` made."""
    return load_file(RANKER_FILE), json.loads(SETTINGS_FILE.read_text(encoding="utf-8"))


def untrained_builtin(**settings: Any) -> EvidenceForIcdCoding:
    """Index the built-in catalogue."""
    catalog = builtin_catalog()
    named = with_builtin_names(catalog, [ICD10CM], _LANGUAGE)
    processor = Indexer(named, [ICD10CM], language_of(_LANGUAGE)).processor()
    processor.features = settings.setdefault("features", processor.features)
    model = EvidenceForIcdCoding(EvidenceConfig(language=_LANGUAGE, catalog_edition=catalog.edition, **settings))
    model.processor, model.catalog = processor, catalog
    return model


def _build() -> EvidenceForIcdCoding:
    guidelines = packed_guidelines(_LANGUAGE)
    logger.info("Building the built-in coder. This happens once.")
    weights, settings = shipped_ranker()
    # Both of its jobs share one threshold, so the ranker's scores are moved until its own stands there.
    tuned = settings.pop("threshold")
    weights["ranker.second.bias"][0] -= math.log(tuned / (1 - tuned))
    model = untrained_builtin(longest_match=True, setting=AUTO, edition=TODAY, guideline_share=1.0, **settings)
    model.load_state_dict(weights)
    model.guidelines = guidelines
    return model.eval()
