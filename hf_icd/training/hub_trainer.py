"""How the trainer saves, resumes and shares. The stock methods upload the whole output folder, pickles included."""

import os
import warnings
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from transformers import Trainer
from transformers.trainer_utils import HubStrategy

from hf_icd.export.files import open_output
from hf_icd.export.model_card import attach_card
from hf_icd.runtime.core.errors import IcdError, IcdWarning, writing
from hf_icd.runtime.hub.cards import CARD_FILE, as_list, merge_cards, with_metadata
from hf_icd.runtime.hub.checkpoint import check_digests, fetcher
from hf_icd.runtime.hub.manifest import read_text
from hf_icd.runtime.hub.repository import Repository
from hf_icd.runtime.hub.staging import finish_save

# An argument of the stock `create_model_card` → its key in the card's metadata
_CARD_KEYS = {
    "language": "language",
    "license": "license",
    "tags": "tags",
    "model_name": "model_name",
    "finetuned_from": "base_model",
    "dataset_tags": "datasets",
}


def check_checkpoint(folder: str | os.PathLike) -> None:
    """Refuse a damaged checkpoint, as `from_pretrained` would. The stock trainer reads the weights without it."""
    if Path(folder).is_dir():
        finish_save(Path(folder))
        check_digests(folder, fetcher(folder, {}))


class HubTrainer(Trainer):
    """Saves and uploads through the model, so that what arrives is complete, private by default and nothing more."""

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Open the repository before the training, so that a wrong token or a public name is known at once."""
        if self.args.hub_strategy in (HubStrategy.CHECKPOINT, HubStrategy.ALL_CHECKPOINTS):
            raise IcdError('A checkpoint holds pickles and is never uploaded: use hub_strategy "every_save" or "end".')
        if self.is_world_process_zero():
            self.hub_model_id: str | None = Repository(**self._destination(token, private)).id

    def create_model_card(self, **metadata: Any) -> None:
        """Write the model's card in the output folder, and keep the edits of a card that is there.

        It takes `language`, `license`, `tags`, `model_name`, `finetuned_from` and `dataset_tags`.
        """
        if self.is_world_process_zero():
            path = Path(self.args.output_dir) / CARD_FILE
            self._complete_card(metadata)
            card = merge_cards(self.model.card, read_text(path))
            with open_output(path) as file:
                file.write(card or "")

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **metadata: Any,
    ) -> Any:
        """Save the model in the output folder and upload it. `metadata` is as for `create_model_card`.

        The upload is always over when this returns: `blocking=False` only wraps its result in a future.
        """
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if not self.is_world_process_zero():
            return None
        self._complete_card(metadata)
        destination = self._destination(token, private, revision)
        commit = self.model.save_pretrained(
            self.args.output_dir, push_to_hub=True, commit_message=commit_message, **destination
        )
        if blocking:
            return commit
        future: Future[Any] = Future()
        future.set_result(commit)
        return future

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        self._push_progress(f"Training in progress, step {self.state.global_step}")

    def _push_progress(self, message: str) -> None:
        """Upload the model as it is now. A failure must not cost the training."""
        if self.args.push_to_hub and self.args.hub_strategy != HubStrategy.END:
            try:
                self.push_to_hub(message)
            except IcdError as error:
                warnings.warn(f"{error} The model is saved; `push_to_hub()` tries again.", IcdWarning, stacklevel=2)

    def _destination(self, token: str | None, private: bool | None, revision: str | None = None) -> dict[str, Any]:
        return {
            "repo_id": self.args.hub_model_id or Path(self.args.output_dir).resolve().name,
            "private": self.args.hub_private_repo if private is None else private,
            "token": self.args.hub_token if token is None else token,
            "revision": revision or self.args.hub_revision,
        }

    def _complete_card(self, metadata: dict[str, Any]) -> None:
        if self.model.card is None:
            attach_card(self.model, None)
        given = {name: value for name, value in metadata.items() if value is not None}
        if unknown := [name for name in given if name not in _CARD_KEYS]:
            message = f"The card has no place for {', '.join(unknown)}: it takes {', '.join(_CARD_KEYS)}."
            warnings.warn(message, IcdWarning, stacklevel=3)
        if "dataset_tags" in given:
            given["dataset_tags"] = as_list(given["dataset_tags"])
        if values := {_CARD_KEYS[name]: value for name, value in given.items() if name in _CARD_KEYS}:
            self.model.card = with_metadata(self.model.card, values)

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with writing(f"a checkpoint in {self.args.output_dir}"):
            super()._save_checkpoint(*args, **kwargs)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        check_checkpoint(resume_from_checkpoint)
        super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        check_checkpoint(self.state.best_model_checkpoint)
        super()._load_best_model()

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        """The stock method would add the training arguments as a pickle."""
        if self.args.should_save:
            self._complete_card({})
            self.model.save_pretrained(Path(output_dir or self.args.output_dir), state_dict=state_dict)
