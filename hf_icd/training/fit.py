"""A whole training run: corpus, recipe, trainer, card, saved model."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import Timeout
from transformers import set_seed
from transformers.trainer_utils import sort_checkpoints

from hf_icd.data.corpora.corpus import HELD_OUT, Corpus
from hf_icd.evaluation.measuring import measure_predictions, predict_records
from hf_icd.export.model_card import Result, TrainingRun, attach_card
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.core.registry import register
from hf_icd.runtime.hub.scratch import claimed, remove
from hf_icd.runtime.hub.staging import TRAINING_PREFIX
from hf_icd.training.arguments import IcdTrainingArguments
from hf_icd.training.evidence_fitting import affordable, count_labels
from hf_icd.training.guideline_choice import choose_guidelines
from hf_icd.training.hub_trainer import check_checkpoint
from hf_icd.training.precision import set_confident_score
from hf_icd.training.recipe import ModelOptions, Plan
from hf_icd.training.registry import KINDS
from hf_icd.training.trainer import IcdTrainer

logger = logging.getLogger(__name__)

_ENOUGH_TO_MEASURE = 30
_MEASURED_CHARACTERS = 8_000_000


def fit(
    corpus: Corpus, options: ModelOptions, output: Path, epochs: int | None = None, base: Any = None
) -> IcdPreTrainedModel:
    """Train on a corpus that is already loaded."""
    if not any(record["codes"] for record in corpus.train):
        raise IcdError("No training note has a code.")
    check_output(output)
    register()
    set_seed(options.seed)
    plan = KINDS[options.model].recipe(corpus, options, base)
    model = plan.model
    model.catalog, model.config.trained_as = corpus.catalog, options.model
    settings: dict[str, Any] = plan.arguments | {"seed": options.seed}
    settings |= {"num_train_epochs": epochs} if epochs else {}
    work = output / f"{TRAINING_PREFIX}{_fingerprint(corpus, options, settings, model)}"
    arguments = IcdTrainingArguments(str(work), disable_tqdm=False, **settings)
    with _in_use(work, arguments.process_index):
        return _train_and_save(plan, arguments, corpus, options, output, base)


@contextmanager
def _in_use(work: Path, rank: int) -> Iterator[None]:
    """Keep other runs from sharing the checkpoints, or from clearing them away as those of a dead run."""
    with ExitStack() as stack:
        try:
            if rank == 0:
                work.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(claimed(work))
        except Timeout:
            raise IcdError(f"The same training is already running in {work.parent}: wait for it.") from None
        yield


def _train_and_save(
    plan: Plan, arguments: IcdTrainingArguments, corpus: Corpus, options: ModelOptions, output: Path, base: Any
) -> IcdPreTrainedModel:
    model, work = plan.model, Path(arguments.output_dir)
    trainer = IcdTrainer(model, arguments, train_dataset=plan.train, eval_dataset=plan.watched or corpus.held_out)
    if checkpoint := _last_checkpoint(work):
        logger.info("Going on from the interrupted run in %s.", output)
    trainer.train(resume_from_checkpoint=checkpoint)
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    trainer.accelerator.wait_for_everyone()

    metrics, measured = {}, affordable(corpus.held_out, _MEASURED_CHARACTERS)  # The other processes wait meanwhile.
    if trainer.is_world_process_zero():
        # Without the notes that the recipe made up.
        model.config.label_counts = dict(count_labels(corpus.train, options.min_notes))
        if plan.settle is not None:
            plan.settle(model, trainer)
        elif options.recipe != "paper":
            choose_guidelines(model, corpus.held_out, list(model.config.label_counts))
        predictions = predict_records(model, measured, None)
        metrics = measure_predictions(model, predictions, measured)
        if options.target_precision is not None:
            set_confident_score(model.config, predictions, measured, options.target_precision)
    card_settings = trainer.card_settings()
    trainer.forget_notes()
    if plan.finish is not None:  # All processes share its work.
        plan.finish(model)
    if trainer.is_world_process_zero():
        run = _record(corpus, {"recipe": options.recipe} | card_settings, metrics)
        run.refitted = plan.finish is not None and corpus.held_out_name == HELD_OUT
        run.fine_tuned, run.base_model = base is not None, base and base.hub_id
        attach_card(model, run)
        model.save_pretrained(output)
        remove(work)
        logger.info(
            "Saved %s. On the %s notes: MAP %.3f, and F1 %.3f at the threshold %.3f.",
            *(output, corpus.held_out_name, metrics["map"], metrics["f1"], model.config.threshold),
        )
        if len(corpus.held_out) < _ENOUGH_TO_MEASURE:
            logger.info("Those figures rest on too few notes to trust: %d.", len(corpus.held_out))
    trainer.accelerator.wait_for_everyone()
    return model


def _record(corpus: Corpus, settings: dict[str, Any], metrics: dict[str, float]) -> TrainingRun:
    """Only a public corpus is named: the names of a user's own come from its files."""
    notes, held_out = len(corpus.train), int(metrics["documents"])
    if corpus.credit is None:
        return TrainingRun(notes, settings, [Result(HELD_OUT, held_out, metrics)])
    results = [Result(corpus.held_out_name, held_out, metrics)]
    return TrainingRun(notes, settings, results, corpus.name, corpus.train_name, corpus.credit)


def check_output(output: str | os.PathLike) -> None:
    """Fail before the training, not after it."""
    existing = next(path for path in (Path(output), *Path(output).absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise IcdError(f"Can't save a model in {output}: {existing} is not a folder that you can write to.")


def _fingerprint(corpus: Corpus, options: ModelOptions, settings: dict[str, Any], model: IcdPreTrainedModel) -> str:
    """Name a run, so that only the same run resumes from its checkpoints."""
    content = [
        asdict(replace(options, workers=1)),
        settings,
        model.config.to_json_string(),
        corpus.train,
        corpus.held_out,
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _last_checkpoint(work: Path) -> str | None:
    """Give the newest checkpoint that is whole. One whose state doesn't parse was cut short: that is written last."""
    for checkpoint in reversed(sort_checkpoints(str(work))):
        try:
            json.loads((Path(checkpoint) / "trainer_state.json").read_bytes())
            check_checkpoint(checkpoint)
        except (OSError, ValueError):
            continue
        return checkpoint
    return None
