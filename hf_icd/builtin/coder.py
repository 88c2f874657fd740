"""The built-in coders: the guidelines stage for claims and procedures, and an evidence coder for mentions."""

import copy
import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from hf_icd.builtin.cache import cached, fingerprint
from hf_icd.builtin.compiling import RESOURCES
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.builtin.indexing import Indexer
from hf_icd.builtin.progress import building
from hf_icd.builtin.shipped_book import shipped_names
from hf_icd.builtin.term_files import read_own_terms
from hf_icd.data.catalogs.shipped import builtin_catalog, with_builtin_names
from hf_icd.data.corpora import codiesp
from hf_icd.data.notes.coded import Paths, as_paths
from hf_icd.data.notes.language import language_code
from hf_icd.runtime.core.configuration import TASK
from hf_icd.runtime.core.errors import IcdError, IcdWarning, check_choice
from hf_icd.runtime.core.interface import AUTO
from hf_icd.runtime.core.loading import ModelLike, load_model, load_pipeline
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.own_terms import carried_over
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.runtime.pipeline import IcdCodingPipeline
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.editions import TODAY
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, TASK_SYSTEMS, code_set_of
from hf_icd.runtime.text.packs import language_of, names_in

RANKER_FILE = RESOURCES / "builtin_ranker.safetensors"
SETTINGS_FILE = RESOURCES / "builtin_settings.json"
LANGUAGES = ("en", "es")


def load_coder(
    model: ModelLike | None = None,
    *,
    language: str | None = None,
    task: str | None = None,
    terms: Paths = None,
    catalog: Paths = None,
    **pipeline_kwargs: Any,
) -> IcdCodingPipeline:
    """Give the `icd-coding` pipeline over a folder, a Hub id or a model, or else over a built-in coder.

    Args:
        language: of the built-in coder, `"en"` (the default) or `"es"`.
        task: of the built-in coder, `"diagnosis"` (the default), `"procedure"` or `"all"`.
        terms: a table of `code` and `term`. Each term means its code at once, in place of any other meaning.
        catalog: the official ICD-10-CM or ICD-10-PCS files of a year that is not shipped.
        pipeline_kwargs: the pipeline's. Those of a call, such as `setting`, become its defaults.

    Example:
        >>> [code["label"] for code in load_coder()("Type 2 diabetes. No fever or cough.")]
        ['E11.9']
        >>> [code["label"] for code in load_coder(task="procedure")("Laparoscopic cholecystectomy.")]
        ['0FT44ZZ']
    """
    if task == TASK:  # The pipeline's own argument of that name.
        task, pipeline_kwargs["task"] = None, task
    language = language and language_code(language)
    if model is None:
        coder = load_pipeline(builtin_model(language or "en", task or DIAGNOSIS), **pipeline_kwargs)
    else:
        coder = load_pipeline(model, **pipeline_kwargs)
        _check_choice_of(coder.model.config, language, task)
    official, own = as_paths(catalog), as_paths(terms)
    if official or own:
        coder.model = _changed(coder.model, official, own)
    return coder


def _changed(model: Any, official: Sequence[Any], terms: Sequence[Any]) -> Any:
    """Give a copy, so that the caller's own model stays as it is."""
    model = copy.copy(model)
    if official:
        if code_set_of(model.config.code_systems) != ICD10CM:
            raise IcdError("--catalog adds an edition of ICD-10-CM, which this model does not code: leave it out.")
        model.guidelines = carried_over(model.guidelines, packed_guidelines(model.config.language, official))
    if terms:
        model.own_terms = read_own_terms(terms, model)
    if getattr(model.config, "confident_from", None) is not None:
        model.config = copy.deepcopy(model.config)
        model.config.confident_from = None
        message = "No result is marked confident, since its precision was measured without --terms and --catalog."
        warnings.warn(message, IcdWarning, stacklevel=3)
    return model


def builtin_model(language: str = "en", task: str = DIAGNOSIS) -> Any:
    """Load a built-in coder from the cache, building it first if need be."""
    check_choice("language of a built-in coder", language, LANGUAGES)
    check_choice("task", task, TASK_SYSTEMS)
    systems = TASK_SYSTEMS[task]
    lists = [codiesp.code_list(system) for system in systems] if language == "es" else []
    name = "-".join(["builtin", *[language] * (language != "en"), *[task] * (task != DIAGNOSIS)])
    build = partial(_build, language, systems)
    return cached(name, fingerprint(lists), load_model, build, EvidenceForIcdCoding.save_pretrained)


def shipped_ranker() -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Give the weights and the config fields that `python -m hf_icd.training.builtin_ranker` made."""
    return load_file(RANKER_FILE), json.loads(SETTINGS_FILE.read_text(encoding="utf-8"))


def untrained_builtin(language: str = "en", **settings: Any) -> EvidenceForIcdCoding:
    """Index the built-in catalogue of diagnoses."""
    catalog = _catalog(language, [ICD10CM])
    return _untrained(_named(catalog, language), catalog, language, settings)


def _named(catalog: Catalog, language: str) -> Indexer:
    systems = list(catalog.descriptions)
    english = shipped_names() if language == "en" else None
    return Indexer(with_builtin_names(catalog, systems, language, english), systems, language_of(language))


def _untrained(indexer: Indexer, catalog: Catalog, language: str, settings: dict[str, Any]) -> EvidenceForIcdCoding:
    processor = indexer.processor()
    processor.features = settings.setdefault("features", processor.features)
    model = EvidenceForIcdCoding(EvidenceConfig(language=language, catalog_edition=catalog.edition, **settings))
    model.processor, model.catalog = processor, catalog
    return model


def _catalog(language: str, systems: Sequence[str]) -> Catalog:
    """Give the newest editions. In Spanish, a code that is newer than CodiEsp's lists keeps its English description."""
    catalog = builtin_catalog(tuple(systems))
    if language == "en":
        return catalog
    spanish = codiesp.read_code_lists(language, systems).descriptions
    described = {
        system: {label: spanish[system].get(label) or english for label, english in own.items()}
        for system, own in catalog.descriptions.items()
    }
    return replace(catalog, descriptions=described, terms={})


def _build(language: str, systems: Sequence[str]) -> EvidenceForIcdCoding:
    guidelines = packed_guidelines(language)
    if len(systems) > 1:  # Its mentions of procedures come from the guidelines, so the one of diagnoses will do.
        model, catalog = builtin_model(language), _catalog(language, systems)
    else:
        weights, settings = shipped_ranker()
        # Both of its jobs share one threshold, so the ranker's scores are moved until its own stands there.
        tuned = settings.pop("threshold")
        weights["ranker.second.bias"][0] -= math.log(tuned / (1 - tuned))
        settings |= {"longest_match": True, "setting": AUTO, "edition": TODAY, "guideline_share": 1.0}
        with building("the built-in coder", 3) as step:
            step("reading the codes")
            catalog = _catalog(language, systems)
            step("gathering their names")
            named = _named(catalog if ICD10CM in systems else _usual_procedures(catalog), language)
            step("indexing the names")
            model = _untrained(named, catalog, language, settings)
        model.load_state_dict(weights)
    model.config.code_systems, model.config.catalog_edition = list(systems), catalog.edition
    model.catalog, model.guidelines = catalog, guidelines
    unpack_book(guidelines)  # The first note needs it, and now the collector catches up only once.
    return model.eval()


def _usual_procedures(catalog: Catalog) -> Catalog:
    """The evidence coder of procedures is asked only after fine-tuning, so it needs no more than these."""
    known = catalog.descriptions[ICD10PCS]
    return Catalog({ICD10PCS: {label: known[label] for label in names_in("en", "procedure_names") if label in known}})


def _check_choice_of(config: Any, language: str | None, task: str | None) -> None:
    """Earlier releases let a task pass beside a model, so this only warns."""
    if language not in (None, config.language) or (task and TASK_SYSTEMS.get(task) != tuple(config.code_systems)):
        message = "--language and --task choose a built-in coder. A --model keeps those that it was trained with."
        warnings.warn(message, IcdWarning, stacklevel=3)
