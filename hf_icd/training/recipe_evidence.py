"""The recipe of the evidence coder."""

import logging
from collections.abc import Sequence
from typing import Any

from hf_icd.builtin.coder import shipped_ranker
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.data.catalogs.shipped import with_builtin_names
from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.advice import Adviser
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, has_free_labels
from hf_icd.runtime.text.packs import has_usage
from hf_icd.runtime.text.tokens import Tokeniser
from hf_icd.training.evidence_fitting import affordable, fit_processor
from hf_icd.training.recipe import ModelOptions, Plan, shared_settings

logger = logging.getLogger(__name__)

ARGUMENTS: dict[str, Any] = {
    "learning_rate": 8e-3,
    "weight_decay": 0.3,
    "max_grad_norm": 5.0,
    "warmup_steps": 0.05,
    "num_train_epochs": 8,
    "load_best_model_at_end": False,  # MAP is flat long before the last epoch, whose scores are the best calibrated.
    "per_device_train_batch_size": 4,
}
_FEW_NOTES = 200  # Too few to train a ranker from nothing, so it starts from the built-in coder's.
_VARIED_STEMS = 3000  # About 50 case reports.
_LEAST_VARIETY = 0.01


def evidence_recipe(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    if options.recipe == "paper" or options.hierarchical or options.hierarchy_weight:
        raise IcdError(
            "--recipe paper, --hierarchical and --hierarchy-weight are for the paper's models: add --model caml."
        )
    logger.info("Learning terms from %d notes and the catalogue.", len(corpus.train))
    adviser = _adviser(corpus)
    processor = _fit(corpus.train, corpus, base, adviser)
    kept = {name: getattr(base.config, name) for name in ("hidden_size", "negation") if base}
    model = EvidenceForIcdCoding(EvidenceConfig(features=processor.features, **kept, **shared_settings(corpus)))
    model.processor = processor
    train = affordable(corpus.train)
    if len(train) < len(corpus.train):
        logger.info("Every note gave its mentions and codes. The counts and the ranker learn from %d.", len(train))
    threshold = None
    if base is not None:
        model.inherit(base)
        threshold = base.config.threshold
    elif len(train) < _FEW_NOTES:
        weights, settings = shipped_ranker()
        model.take_ranker(weights, settings["features"])
        threshold = settings["threshold"]
    arguments = dict(ARGUMENTS)
    if has_free_labels(corpus.systems):  # An inherited ranker knows little of them: there is nothing to protect.
        threshold = None
    elif threshold is not None:
        model.config.threshold = threshold
        arguments["learning_rate"] *= _variety(train, processor.analyser.tokeniser)

    def finish(trained: Any) -> None:
        """Notes that were held out only to tune the threshold still have terms to teach."""
        if corpus.held_out_name == "held-out":
            trained.processor = _fit([*corpus.train, *corpus.held_out], corpus, base, adviser)
        trained.processor.unseen_by = None  # It holds the training notes.
        if adviser is not None:
            adviser.remembered = None

    return Plan(model, train, arguments, finish, threshold)


def _adviser(corpus: Corpus) -> Adviser | None:
    if not has_usage(corpus.language) or not set(corpus.systems) <= {ICD10CM, ICD10PCS}:
        return None
    adviser = Adviser(packed_guidelines(corpus.language), corpus.systems)
    adviser.remembered = {}
    return adviser


def _variety(records: Sequence[Record], tokeniser: Tokeniser) -> float:
    """Give the share of the learning rate that these notes earn.

    At the full rate, a few short or templated notes teach a good ranker that only their own wording counts.
    """
    stems = {stem for record in records for stem in tokeniser.stems(record["text"])}
    return min(max((len(stems) / _VARIED_STEMS) ** 2, _LEAST_VARIETY), 1.0)


def _fit(records: Sequence[Record], corpus: Corpus, base: Any, adviser: Adviser | None) -> EvidenceProcessor:
    """A base model's terms carry over if they are in the same language and the same kind of codes."""
    is_alike = (
        base is not None
        and base.config.language == corpus.language
        and has_free_labels(base.config.code_systems) == has_free_labels(corpus.systems)
    )
    catalog = with_builtin_names(corpus.catalog, corpus.systems, corpus.language)
    return fit_processor(
        records, catalog, corpus.systems, corpus.language, base.processor if is_alike else None, adviser
    )
