"""The recipe of the evidence coder."""

import logging
from collections.abc import Sequence
from typing import Any

from hf_icd.builtin.coder import shipped_ranker
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.data.catalogs.shipped import with_builtin_names
from hf_icd.data.corpora.corpus import HELD_OUT, Corpus
from hf_icd.evaluation.predictions import Prediction
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.own_terms import carried_over
from hf_icd.runtime.models.evidence.advice import Adviser
from hf_icd.runtime.models.evidence.configuration import EvidenceConfig
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, code_set_of, has_free_labels
from hf_icd.runtime.text.packs import has_usage
from hf_icd.runtime.text.tokens import Tokeniser
from hf_icd.training.adapting import marked_terms, with_learned_terms, with_own_habits
from hf_icd.training.evidence_fitting import Teacher, affordable
from hf_icd.training.guideline_choice import choose_guidelines, improve_on_builtin
from hf_icd.training.recipe import ModelOptions, Plan, shared_settings
from hf_icd.training.threshold import steady_threshold, temper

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
_WATCHED_CHARACTERS = 700_000  # Of the held-out notes, whose features are kept from epoch to epoch.
_HABIT_CHARACTERS = 1_000_000
_VARIED_STEMS = 3000  # About 50 case reports.
_LEAST_VARIETY = 0.01


def evidence_recipe(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    if options.recipe == "paper" or options.hierarchical or options.hierarchy_weight:
        raise IcdError(
            "--recipe paper, --hierarchical and --hierarchy-weight are for the paper's models: add --model caml."
        )
    logger.info("Learning terms and counts from %s notes and the catalogue.", f"{len(corpus.train):,}")
    teacher = _teacher(corpus, options, base)
    processor = teacher.teach(corpus.train)
    kept = {name: getattr(base.config, name) for name in ("hidden_size", "negation") if base}
    config = EvidenceConfig(features=processor.features, min_notes=options.min_notes, **kept, **shared_settings(corpus))
    model = EvidenceForIcdCoding(config)
    model.processor = processor
    if processor.adviser is not None:
        fitted = base.guidelines if _is_alike(base, corpus, options) else None
        model.guidelines = carried_over(fitted, processor.adviser.packed)
    train, watched = affordable(corpus.train), affordable(corpus.held_out, _WATCHED_CHARACTERS)
    teacher.remember_hints(watched)
    if len(train) < len(corpus.train):
        logger.info("Every note gave its terms and counts. The ranker learns from %s.", f"{len(train):,}")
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

    def adapt(book: Book, year: int) -> Book:
        for sure in (marked_terms(train, options.min_notes), teacher.sure_terms):
            book = with_learned_terms(book, sure, year)
        habitual = affordable(train, _HABIT_CHARACTERS) if ICD10CM in corpus.systems else []
        return with_own_habits(book, habitual, year, options.min_notes)

    def settle(trained: Any, trainer: Any) -> None:
        """The training notes' features come from the other folds, so they can tune the threshold too."""
        notes = [*(trained.processor.encode(record["text"]) for record in watched), *trainer.train_dataset]
        scores, records = trained.score_notes(notes), [*watched, *train]
        predictions = [Prediction(own.labels, own.scores, own.scores) for own in scores]
        tuned = steady_threshold(predictions, [record["codes"] for record in records], trained.config.threshold)
        trained.config.threshold = tuned if threshold is None else temper(tuned, threshold, watched)
        if processor.adviser is None:
            choose_guidelines(trained, watched, list(trained.config.label_counts))
        else:
            improve_on_builtin(trained, list(zip(records, scores, strict=True)), len(watched), adapt)

    def finish(trained: Any) -> None:
        """Notes that were held out only to tune the threshold still have terms to teach."""
        trained.processor.unseen_by = None  # It holds the training notes.
        if corpus.held_out_name == HELD_OUT:
            trained.processor = teacher.teach(corpus.held_out)
            trained.processor.unseen_by = None
        if processor.adviser is not None:
            processor.adviser.remembered = {}

    return Plan(model, train, arguments, finish, settle, watched)


def _variety(records: Sequence[Record], tokeniser: Tokeniser) -> float:
    """Give the share of the learning rate that these notes earn.

    At the full rate, a few short or templated notes teach a good ranker that only their own wording counts.
    """
    stems = {stem for record in records for stem in tokeniser.stems(record["text"])}
    return min(max((len(stems) / _VARIED_STEMS) ** 2, _LEAST_VARIETY), 1.0)


def _is_alike(base: Any, corpus: Corpus, options: ModelOptions) -> bool:
    """A base model's terms carry over if they have the same language and code set, and are as private as is asked."""
    return (
        base is not None
        and base.config.language == corpus.language
        and code_set_of(base.config.code_systems) == code_set_of(corpus.systems)
        and base.config.min_notes >= options.min_notes
    )


def _teacher(corpus: Corpus, options: ModelOptions, base: Any) -> Teacher:
    catalog = with_builtin_names(corpus.catalog, corpus.systems, corpus.language)
    is_advised = has_usage(corpus.language) and set(corpus.systems) <= {ICD10CM, ICD10PCS}
    adviser = Adviser(packed_guidelines(corpus.language), corpus.systems) if is_advised else None
    inherited = base.processor if _is_alike(base, corpus, options) else None
    return Teacher(catalog, corpus.systems, corpus.language, inherited, adviser, options.min_notes, options.workers)
