"""The built-in English ICD-10-CM coder: the catalogue of `simple-icd-10-cm`, with a ranker from this package."""

import hashlib
import json
import logging
import shutil
import unicodedata
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from safetensors.torch import load_file
from torch import Tensor

from hf_icd.builtin.indexing import Indexer
from hf_icd.data.catalogs.code_lists import builtin_catalog, builtin_catalog_file
from hf_icd.data.files.download import cache_folder
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.loading import ModelLike, load_model, load_pipeline
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.runtime.pipeline import IcdCodingPipeline
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.text.packs import language_of

logger = logging.getLogger(__name__)

RESOURCES = Path(__file__).with_name("resources")
RANKER_FILE = RESOURCES / "builtin_ranker.safetensors"
SETTINGS_FILE = RESOURCES / "builtin_settings.json"
_LANGUAGE = "en"
_PACKAGE = Path(__file__).parents[1]
_BUILT_FROM = ("runtime", "data", "builtin")  # This folder, and all that it may import to build the coder.
_KEPT_BUILDS = 2  # Two environments can share a cache without rebuilding in turn.


def load_coder(model: ModelLike | None = None, **pipeline_kwargs: Any) -> IcdCodingPipeline:
    """Give the `icd-coding` pipeline over a folder, a Hub id or a model, or else over the built-in English coder.

    Example:
        >>> [code["label"] for code in load_coder()("Type 2 diabetes. No fever or cough.")]
        ['E11.9']
    """
    return load_pipeline(builtin_model() if model is None else model, **pipeline_kwargs)


def builtin_model() -> Any:
    """Load the built-in coder from the cache, building it first if need be. It needs no network."""
    folder = cache_folder() / "builtin" / _fingerprint()
    try:
        return load_model(folder)
    except IcdError:  # Not built yet, or damaged.
        pass
    model = None
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "lock"):
            try:
                return load_model(folder)  # Another process may have built it meanwhile.
            except IcdError:
                model = _build()
            model.save_pretrained(folder)
            builds = sorted(folder.parent.glob("*/"), key=lambda path: path.stat().st_mtime, reverse=True)
            for old in [path for path in builds if path != folder][_KEPT_BUILDS - 1 :]:
                shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        logger.warning("Can't cache the built-in coder (%s): set HF_ICD_CACHE to a writable folder.", error.strerror)
    return model or _build()


def shipped_ranker() -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Give the weights and the config fields that `python -m hf_icd.training.builtin_ranker` made."""
    return load_file(RANKER_FILE), json.loads(SETTINGS_FILE.read_text(encoding="utf-8"))


def untrained_builtin(**settings: Any) -> EvidenceForIcdCoding:
    """Index the built-in catalogue."""
    catalog = builtin_catalog()
    processor = Indexer(catalog, [ICD10CM], language_of(_LANGUAGE)).processor()
    processor.features = settings.setdefault("features", processor.features)
    model = EvidenceForIcdCoding(EvidenceConfig(language=_LANGUAGE, catalog_edition=catalog.edition, **settings))
    model.processor, model.catalog = processor, catalog
    return model


def _build() -> EvidenceForIcdCoding:
    logger.info("Building the built-in coder. This happens once.")
    weights, settings = shipped_ranker()
    model = untrained_builtin(longest_match=True, **settings)
    model.load_state_dict(weights)
    return model.eval()


def _fingerprint() -> str:
    """Name a build after all that it is made from: the catalogue, our code and data, and the text libraries."""
    libraries = [unicodedata.unidata_version, *map(version, ("PyStemmer", "regex"))]
    digest = hashlib.sha256(json.dumps([libraries, language_of(_LANGUAGE).to_dict()]).encode())
    own = (path for folder in _BUILT_FROM for path in (_PACKAGE / folder).rglob("*.*") if path.suffix != ".pyc")
    for path in [builtin_catalog_file(), *sorted(own)]:
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
