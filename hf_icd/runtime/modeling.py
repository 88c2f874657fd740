"""The base of every model: it carries its processor, catalogue and card, and saves and loads them with its weights."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import CONFIG_NAME, cached_file, logging

from .catalog import CATALOG_FILE, Catalog
from .configuration import IcdConfig
from .errors import IcdError
from .interface import Fetch, IcdProcessor, NoteScores, length_buckets
from .pipeline import IcdCodingPipeline

CARD_FILE = "README.md"
_HUB_ARGUMENTS = ("cache_dir", "force_download", "proxies", "token", "revision", "local_files_only", "subfolder")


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
        self.card: str | None = None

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

    def save_pretrained(self, save_directory: str | os.PathLike, is_main_process: bool = True, **kwargs: Any) -> None:
        """Save a complete model. Files move into place only when all are written, so a failure changes nothing."""
        if not self.should_save_on_this_rank(is_main_process):
            return
        folder = Path(save_directory)
        if folder.is_file():
            raise IcdError(f"{folder} is a file: give a folder to save the model in.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
            staging = Path(name)
            self._write(staging, **kwargs)
            for path in sorted(staging.iterdir(), key=lambda path: path.name == CONFIG_NAME):
                path.replace(folder / path.name)

    def _write(self, folder: Path, **kwargs: Any) -> None:
        self.config.auto_map = {"AutoConfig": _reference(self.config)} | dict.fromkeys(
            self.auto_classes, _reference(self)
        )
        custom_object_save(self, folder)
        (folder / CATALOG_FILE).write_bytes(self.catalog.packed)
        if self.processor is not None:
            self.processor.save(folder)
        if self.card is not None:
            (folder / CARD_FILE).write_text(self.card, encoding="utf-8")
        with _no_progress_bars():
            super().save_pretrained(folder, **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a model with its processor, catalogue and card, from a folder or the Hub."""
        fetch = _fetcher(pretrained_model_name_or_path, kwargs)
        with _no_progress_bars():
            loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model.processor = cls.processor_class.load(model.config, fetch)
        if catalog := fetch(CATALOG_FILE):
            model.catalog = Catalog.unpack(catalog.read_bytes())
        if card := fetch(CARD_FILE):
            model.card = card.read_text(encoding="utf-8", errors="replace")
        return loaded

    @staticmethod
    def stored_config(name: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Read a checkpoint's config as it was saved, given `from_pretrained`'s arguments."""
        path = _fetcher(name, kwargs)(CONFIG_NAME)
        return json.loads(path.read_bytes()) if path else {}


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    """Reading or writing these weights takes a moment, and a bar for it would break up the trainer's."""
    previous = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)


def _reference(instance: object) -> str:
    return f"{type(instance).__module__.rpartition('.')[2]}.{type(instance).__name__}"


def _fetcher(name: Any, kwargs: dict[str, Any]) -> Fetch:
    hub = {key: kwargs[key] for key in _HUB_ARGUMENTS if kwargs.get(key) is not None}

    def fetch(filename: str) -> Path | None:
        path = cached_file(name, filename, _raise_exceptions_for_missing_entries=False, **hub)
        return Path(path) if path else None

    return fetch
