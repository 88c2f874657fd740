"""The `Trainer` for every kind of model."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import PrinterCallback, ProgressCallback

from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.corpus import HELD_OUT, hold_out
from hf_icd.evaluation.measuring import main_metrics
from hf_icd.evaluation.predictions import Prediction, predict_notes, prepare_records
from hf_icd.export.model_card import Result, TrainingRun, attach_card
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Record, check_note
from hf_icd.runtime.stages import PreparedNote
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.training.arguments import IcdTrainingArguments
from hf_icd.training.evidence_fitting import count_labels
from hf_icd.training.hub_trainer import HubTrainer
from hf_icd.training.losses import hierarchical_loss, with_hierarchy
from hf_icd.training.progress import TrainingBar
from hf_icd.training.sampler import LengthBucketSampler
from hf_icd.training.threshold import tune_threshold

logger = logging.getLogger(__name__)

_CARD_SETTINGS = ("num_train_epochs", "learning_rate", "weight_decay", "hierarchy_weight", "seed")


class IcdTrainer(HubTrainer):
    """Trains on rows of `text`, `codes` and, if there is any, `evidence`, with the hierarchical loss.

    It keeps the epoch with the best MAP on `eval_dataset` and stores in the model the threshold with the best F1
    there. Without an `eval_dataset`, a seeded tenth of the training notes is held out for this. Training gives the
    model a new card.

    Example:
        >>> data = load_codiesp()
        >>> trainer = IcdTrainer(model, IcdTrainingArguments("runs/caml"), train_dataset=data["train"],
        ...                      eval_dataset=data["validation"], processing_class=tokenizer)
        >>> trainer.train()
        >>> trainer.save_model()
    """

    def __init__(
        self,
        model: Any,
        args: IcdTrainingArguments | None = None,
        *,
        train_dataset: Iterable[Mapping] | None = None,
        eval_dataset: Iterable[Mapping] | None = None,
        processing_class: Any = None,
        **kwargs: Any,
    ) -> None:
        args = args or IcdTrainingArguments()
        if not isinstance(args, IcdTrainingArguments):
            raise IcdError("IcdTrainer needs IcdTrainingArguments, which take all that TrainingArguments take.")
        if args.hierarchy_weight and not getattr(model.config, "ancestor_outputs", False):
            raise IcdError("The hierarchical loss needs a model whose config has ancestor_outputs=True.")
        if processing_class is not None:
            model.attach_tokenizer(processing_class)
        if ICD10CM in model.config.code_systems and not getattr(model, "guidelines", None):
            model.guidelines = packed_guidelines(model.config.language)
        if getattr(model.config, "guideline_share", 0) == 1:  # The built-in coder: its training must count.
            model.config.guideline_share = 0.5
        train, held_out = _records(train_dataset), _records(eval_dataset)
        self._held_out_name = "validation" if held_out else HELD_OUT
        if train and not held_out and args.eval_strategy != "no":
            train, held_out = hold_out(train, args.seed)
        examples = model.require_processor().examples(train) if train else None
        kwargs.setdefault("data_collator", model.processor.collate if model.processor else _no_collator)
        super().__init__(model, args, train_dataset=examples, eval_dataset=held_out, **kwargs)
        self.model_accepts_loss_kwargs = False  # Our losses are means, so accumulated batches must be averaged.
        self._held_out_notes = self._prepare_share(held_out)
        self._tuned_at: int | None = None  # The step whose weights the threshold suits.
        self._has_own_card = False  # A card that came with the model speaks of another training.
        self._label_counts = dict(count_labels(train, getattr(model.config, "min_notes", 1)))
        self._is_codiesp = getattr(getattr(train_dataset, "info", None), "description", None) == codiesp.CREDIT
        for callback in (PrinterCallback, ProgressCallback):
            self.remove_callback(callback)
        self.add_callback(TrainingBar())

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs)
        loss = outputs.loss
        if self.args.hierarchy_weight:
            probabilities = torch.cat([outputs.logits, outputs.ancestor_logits], dim=1).float().sigmoid()
            parents = torch.as_tensor(self.model.taxonomy.parents, device=probabilities.device)
            loss = with_hierarchy(loss, hierarchical_loss(probabilities, parents), self.args.hierarchy_weight)
        return (loss, outputs) if return_outputs else loss

    def create_optimizer(self, model: Any = None) -> Any:
        is_new, optimizer = self.optimizer is None, super().create_optimizer(model)
        if is_new and self.args.encoder_learning_rate is not None and hasattr(self.model, "encoder"):
            pretrained = set(self.model.encoder.parameters())
            for group in list(optimizer.param_groups):
                own = [weight for weight in group["params"] if weight in pretrained]
                group["params"] = [weight for weight in group["params"] if weight not in pretrained]
                optimizer.add_param_group(group | {"params": own, "lr": self.args.encoder_learning_rate})
        return optimizer

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """Train, or go on from `resume_from_checkpoint`, and tune the threshold of the model that is kept."""
        if idle := self.args.idle_gpus:
            logger.warning("Training on one of %d GPUs. To use them all, start with torchrun.", idle + 1)
        self.model.config.label_counts = self._label_counts
        self.model.config.confident_from = None  # It was measured on the weights as they were.
        self._describe()
        self._tuned_at = None
        result = super().train(*args, **kwargs)
        kept = self.state.best_global_step if self.args.load_best_model_at_end else self.state.global_step
        if self.eval_dataset and (kept is None or kept != self._tuned_at):
            predictions = self._predict(self._held_out_notes)
            self._tune(predictions)
            self._describe(main_metrics(predictions, self.eval_dataset, self.model.config.threshold))
        self._push_progress("End of training")
        return result

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Give MAP, precision, recall and F1. Only a measurement during training changes the threshold."""
        records = self.eval_dataset if eval_dataset is None else _records(eval_dataset)
        if not records:
            raise IcdError("There are no notes to evaluate on: pass an eval_dataset.")
        predictions = self._predict(self._held_out_notes if eval_dataset is None else self._prepare_share(records))
        if self.is_in_train and eval_dataset is None:
            self._tune(predictions)
        measured = main_metrics(predictions, records, self.model.config.threshold)
        if self.is_in_train and eval_dataset is None:
            self._describe(measured)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in measured.items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> list[Prediction]:
        """Give each note's `labels` and their `scores`, in order."""
        return self._predict(self._prepare_share(_records(test_dataset, coded=False)))

    def forget_notes(self) -> None:
        """Free the prepared notes, once there is no more to train or measure."""
        self.train_dataset: Any = None
        self._held_out_notes = []
        self.callback_handler.train_dataloader = None
        self.accelerator.free_memory()

    def card_settings(self) -> dict[str, Any]:
        """Give the arguments that a card lists."""
        batch_size = self.args.train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size
        settings = {name: getattr(self.args, name) for name in _CARD_SETTINGS} | {"batch_size": batch_size}
        return settings | ({"max_steps": self.args.max_steps} if self.args.max_steps > 0 else {})

    def _describe(self, metrics: dict[str, float] | None = None) -> None:
        """Write the card anew, with the figures of the weights as they are now."""
        run = TrainingRun(
            notes=len(self.train_dataset or ()),
            settings=self.card_settings(),
            results=[Result(self._held_out_name, len(self.eval_dataset), metrics)] if metrics else [],
            data=codiesp.NAME if self._is_codiesp else None,
            credit=codiesp.CREDIT if self._is_codiesp else None,
            fine_tuned=bool(self.model.config.name_or_path),
            base_model=self.model.hub_id,
        )
        attach_card(self.model, run, keep_edits=self._has_own_card)
        self._has_own_card = True

    def _prepare_share(self, records: Sequence[Record]) -> list[PreparedNote]:
        """Prepare this process's share of the notes."""
        return list(prepare_records(self.model, records[self.args.process_index :: self.args.world_size]))

    def _predict(self, own_notes: list[PreparedNote]) -> list[Prediction]:
        own = predict_notes(self.model.eval(), own_notes, batch_size=self.args.eval_batch_size)
        shares = gather_object([own])
        return [shares[index % len(shares)][index // len(shares)] for index in range(sum(map(len, shares)))]

    def _tune(self, predictions: list[Prediction]) -> None:
        self._tuned_at = self.state.global_step
        golds = [record["codes"] for record in self.eval_dataset]
        self.model.config.threshold = tune_threshold(predictions, golds, self.model.config.threshold)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        examples = self.train_dataset if train_dataset is None else train_dataset
        if self.args.train_sampling_strategy == "sequential":
            return super()._get_train_sampler(examples)
        batch_size = self.args.train_batch_size * self.args.world_size
        return LengthBucketSampler([len(example) for example in examples], batch_size, self.args.seed)


def _no_collator(examples: Any) -> Any:
    raise IcdError("This model has no tokenizer: pass one as processing_class.")


def _records(rows: Iterable[Mapping] | None, coded: bool = True) -> list[Record]:
    records: list[Record] = []
    for index, row in enumerate(() if rows is None else rows):
        if not isinstance(row, Mapping) or "text" not in row or (coded and not isinstance(row.get("codes"), list)):
            raise IcdError(f"Row {index} needs a `text` and a list of `codes`. The trainer tokenizes them itself.")
        name = str(row.get("id", index))
        text = check_note(row["text"], f"Note {name}")
        records.append({"id": name, "text": text, "codes": row.get("codes", []), "evidence": row.get("evidence") or []})
    return records
