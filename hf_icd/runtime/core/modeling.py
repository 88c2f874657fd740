"""The base of every model: it carries its processor, catalogue and card, and saves and loads them with its weights."""

import json
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from huggingface_hub import CommitInfo
from torch import distributed
from transformers import PreTrainedModel
from transformers.utils import CONFIG_NAME, logging

from hf_icd.runtime.core.configuration import IcdConfig
from hf_icd.runtime.core.errors import IcdError, IcdWarning, writing
from hf_icd.runtime.core.interface import MENTIONS, IcdProcessor, NoteScores, length_buckets
from hf_icd.runtime.core.placement import on_one_device
from hf_icd.runtime.guidelines.book import GUIDELINES_FILE
from hf_icd.runtime.guidelines.own_terms import TERMS_FILE, OwnTerms
from hf_icd.runtime.hub.bundle import write_code
from hf_icd.runtime.hub.cards import CARD_FILE, as_list, merge_cards, with_metadata
from hf_icd.runtime.hub.checkpoint import check_digests, fetcher, open_checkpoint
from hf_icd.runtime.hub.endpoint import EndpointFiles
from hf_icd.runtime.hub.manifest import read_text, record_files, recorded_files
from hf_icd.runtime.hub.repository import Repository
from hf_icd.runtime.hub.scratch import scratch_folder
from hf_icd.runtime.hub.staging import replacing_model
from hf_icd.runtime.pipeline import IcdCodingPipeline
from hf_icd.runtime.stages import installed_guidelines
from hf_icd.runtime.terminology.catalog import CATALOG_FILE, Catalog

NOTE_WORDS = (
    "The model's vocabulary or term list holds words and phrases from its training notes, which can include names and "
    "other identifiers. Share it only with people who may see those words."
)
_PUSH_ARGUMENTS = ("commit_message", "commit_description", "private", "token", "revision", "create_pr", "tags")


class IcdPreTrainedModel(PreTrainedModel):
    """A model that the pipeline and the trainer can use without knowing its kind.

    A subclass names its `config_class` and `processor_class`, and implements `forward` and `score`.
    """

    config_class: ClassVar[Any] = IcdConfig
    processor_class: ClassVar[type[IcdProcessor]]
    auto_classes: ClassVar[tuple[str, ...]] = ("AutoModel",)
    requirements: ClassVar[tuple[str, ...]] = ("torch", "transformers")  # What its remote code needs from pip.
    # Naming the pipeline here makes its file travel with the model's, however the model was loaded.
    pipeline_class: ClassVar[type] = IcdCodingPipeline

    def __init__(self, config: IcdConfig) -> None:
        super().__init__(config)
        self.processor: Any = None
        self.catalog = Catalog()
        self.guidelines: bytes | None = None  # A packed `Book`.
        self.own_terms: OwnTerms | None = None
        self.card: str | None = None
        self._endpoint = EndpointFiles()
        self.hub_id: str | None = None  # The repository that it was loaded from.
        self._loaded_cards: dict[Path | str, str | None] = {}  # Folder or repository → the card as it was there.

    @property
    def privacy(self) -> str:
        """What its files give away of its training notes."""
        return NOTE_WORDS

    def score(self, notes: Sequence[Any], ancestors: bool = False) -> list[NoteScores]:
        """Score one batch of encoded notes, none of them empty. `ancestors` asks for `ancestor_scores` too."""
        raise NotImplementedError

    def inherit(self, base: Any) -> None:
        """Take from a model of the same kind whatever still applies, before fine-tuning."""
        raise NotImplementedError

    @torch.no_grad()
    def score_notes(self, notes: Sequence[Any], batch_size: int = 16, ancestors: bool = False) -> list[NoteScores]:
        """Score encoded notes in batches of like length, and answer in their own order."""
        results = [NoteScores((), np.zeros(0, dtype=np.float32))] * len(notes)
        filled = [index for index, note in enumerate(notes) if len(note)]
        for bucket in length_buckets([len(notes[index]) for index in filled], batch_size):
            indices = [filled[position] for position in bucket]
            for index, scores in zip(indices, self.score([notes[i] for i in indices], ancestors), strict=True):
                results[index] = scores
        return results

    def attach_tokenizer(self, tokenizer: Any) -> None:
        """Use a tokenizer that the caller built."""
        raise IcdError(f"{type(self).__name__} has its own processor and takes no tokenizer.")

    def require_processor(self) -> IcdProcessor:
        if self.processor is None:
            raise IcdError("This model has no tokenizer: pass one, or load a model that was saved with its own.")
        return self.processor

    def save_pretrained(
        self, save_directory: str | os.PathLike, is_main_process: bool = True, push_to_hub: bool = False, **kwargs: Any
    ) -> Any:
        """Save a complete model. After a failure or a kill, the folder holds the earlier model or this one, whole.

        With `push_to_hub=True` it is then uploaded to `repo_id`, by default the folder's name; see `push_to_hub`.
        """
        rank = distributed.get_rank() if distributed.is_available() and distributed.is_initialized() else 0
        if rank or not is_main_process:
            return None
        folder = Path(save_directory).resolve()
        if folder.is_file():
            raise IcdError(f"{save_directory} is a file: give a folder to save the model in.")
        repo_id = kwargs.pop("repo_id", None) or folder.name
        push_arguments = {key: kwargs.pop(key) for key in _PUSH_ARGUMENTS if key in kwargs}
        with writing(f"the model in {save_directory}"), replacing_model(folder) as staging:
            old_card = read_text(folder / CARD_FILE)
            card = merge_cards(self.card, old_card, self._loaded_cards.get(folder))
            self._write(staging, **kwargs)
            record_files(staging)
            if card is not None and card != old_card:
                (staging / CARD_FILE).write_text(card, encoding="utf-8")
            self._endpoint.stage(self.requirements, staging, folder)
        return self._upload(folder, card, repo_id, **push_arguments) if push_to_hub else None

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", **kwargs: Any) -> CommitInfo:
        """Upload the complete model in one commit. Edits that were made to its card on the Hub are kept.

        The repository is private unless `private=False`, without which one that is already public is refused. The
        other arguments are `token`, `revision`, `commit_message`, `commit_description`, `create_pr` and `tags`.
        """
        with scratch_folder() as folder:
            with writing(f"a temporary copy of the model in {folder.parent}"):
                self._write(folder, max_shard_size=max_shard_size)
                record_files(folder)
            return self._upload(folder, self.card, repo_id, **kwargs)

    def _write(self, folder: Path, **kwargs: Any) -> None:
        if self.guidelines or self.config.setting != MENTIONS:
            (folder / GUIDELINES_FILE).write_bytes(self.guidelines or installed_guidelines(self.config.language))
        if self.own_terms:
            (folder / TERMS_FILE).write_bytes(self.own_terms.pack())
        self.config.mark_as_current()
        # Remote classes that are named by different files come from separate copies of the code, and are unrelated.
        module = write_code(self, folder)
        self.config.auto_map = {"AutoConfig": f"{module}.{type(self.config).__name__}"}
        self.config.auto_map |= dict.fromkeys(self.auto_classes, f"{module}.{type(self).__name__}")
        (folder / CATALOG_FILE).write_bytes(self.catalog.packed)
        if self.processor is not None:
            self.processor.save(folder)
        with _no_progress_bars():
            super().save_pretrained(folder, **kwargs)

    def _upload(
        self,
        folder: Path,
        card: str | None,
        repo_id: str,
        *,
        commit_message: str | None = None,
        commit_description: str | None = None,
        private: bool | None = None,
        token: str | bool | None = None,
        revision: str | None = None,
        create_pr: bool = False,
        tags: str | Sequence[str] | None = None,
    ) -> CommitInfo:
        repository = Repository(repo_id, private, token, revision)
        visibility = "private" if repository.info.private else "public"
        warnings.warn(f"Uploading to the {visibility} repository {repository.id}. {self.privacy}", IcdWarning, 3)
        files: dict[str, Path | bytes] = {n: folder / n for n in recorded_files(read_text(folder / CONFIG_NAME))}
        if tags := [*as_list(self.model_tags), *as_list(tags)]:
            card = with_metadata(card or "", {"tags": tags})
        if card := repository.merged_card(card, self._loaded_cards.get(repository.id)):
            files[CARD_FILE] = card.encode()
        files |= self._endpoint.uploads(self.requirements, folder, repository)
        earlier = recorded_files(repository.read(CONFIG_NAME))
        return repository.commit(files, commit_message or "Upload model", commit_description, earlier, create_pr)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing: saving always writes the code and `auto_map`, the same however the model was loaded."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a model with its processor, catalogue and card, from a folder or the Hub."""
        name = pretrained_model_name_or_path
        arguments, fetch = open_checkpoint(name, on_one_device(kwargs))
        check_digests(name, fetch)
        with _no_progress_bars():
            loaded = super().from_pretrained(name, *args, **arguments)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model.processor = cls.processor_class.load(model.config, fetch)
        if catalog := fetch(CATALOG_FILE):
            model.catalog = Catalog.unpack(catalog.read_bytes())
        if guidelines := fetch(GUIDELINES_FILE):
            model.guidelines = guidelines.read_bytes()
        if TERMS_FILE in recorded_files(read_text(fetch(CONFIG_NAME))) and (terms := fetch(TERMS_FILE)):
            model.own_terms = OwnTerms.unpack(terms.read_bytes())
        model.card = read_text(fetch(CARD_FILE))
        if name is not None:
            model.hub_id = None if Path(name).is_dir() else str(name)
            origin = None if kwargs.get("subfolder") else model.hub_id or Path(name).resolve()
            model._loaded_cards = {origin: model.card} if origin else {}
            model._endpoint = EndpointFiles.load(fetch, origin)
        return loaded

    @staticmethod
    def stored_config(name: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Read a checkpoint's config as it was saved, given `from_pretrained`'s arguments."""
        path = fetcher(name, kwargs)(CONFIG_NAME)
        return json.loads(path.read_bytes()) if path else {}


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    """Reading or writing these weights takes a moment, and a bar for it would break up the trainer's."""
    previous = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
