"""The processor of models that read a sequence of tokens and score a fixed label set."""

import shutil
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerFast

from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.core.interface import Fetch, IcdProcessor, Record
from hf_icd.runtime.hub.scratch import scratch_folder
from hf_icd.runtime.models.labels.tokenization import without_surrogates

_DAMAGED = "This model's tokenizer.json or tokenizer_config.json is damaged: copy or train it again."


@dataclass
class Tokens:
    """An encoded note and, for training, its gold."""

    text: str
    input_ids: np.ndarray  # [tokens]
    offsets: np.ndarray  # [tokens, 2]
    labels: list[int] = field(default_factory=list)
    mentions: dict[int, list[int]] = field(default_factory=dict)  # label → positions of its mentions' tokens

    def __len__(self) -> int:
        return len(self.input_ids)


class TokenProcessor(IcdProcessor):
    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.tokenizer = tokenizer
        self.config = config

    def encode(self, text: str) -> Tokens:
        readable = without_surrogates(text) if any(map(str.isalpha, text)) else ""
        encoding = self.tokenizer(readable, add_special_tokens=False, verbose=False).encodings[0]
        limit = self.config.max_tokens
        if limit and len(encoding) > limit:
            message = f"This model reads a note's first {limit:,} tokens, as the paper does, and a longer one was cut."
            warnings.warn(message, IcdWarning, stacklevel=2)
        offsets = np.array(encoding.offsets[:limit], dtype=np.int32).reshape(-1, 2)
        return Tokens(text, np.array(encoding.ids[:limit], dtype=np.int64), offsets)

    def examples(self, records: Sequence[Record]) -> list[Tokens]:
        return [self._example(record) for record in records]

    def _example(self, record: Record) -> Tokens:
        example, index_of = self.encode(record["text"]), self.config.label2id
        example.labels = [index_of[code] for code in record["codes"] if code in index_of]
        starts, ends = example.offsets.T
        positions: dict[int, set[int]] = defaultdict(set)
        for mention in record["evidence"] if self.config.evidence_weight else []:
            if index_of.get(mention["code"]) in example.labels:
                for span in mention["spans"]:
                    inside = np.flatnonzero((starts < span["end"]) & (ends > span["start"]))
                    positions[index_of[mention["code"]]].update(inside.tolist())
        example.mentions = {label: sorted(tokens) for label, tokens in positions.items() if tokens}
        return example

    def pad(self, notes: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        ids = [torch.from_numpy(note.input_ids) for note in notes]
        input_ids = pad_sequence(ids, batch_first=True, padding_value=self.tokenizer.pad_token_id)
        lengths = torch.tensor([len(note) for note in notes])
        return {"input_ids": input_ids, "attention_mask": torch.arange(input_ids.shape[1]) < lengths[:, None]}

    def collate(self, examples: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        batch = self.pad(examples)
        batch["labels"] = torch.zeros(len(examples), self.config.num_labels)
        for row, example in enumerate(examples):
            batch["labels"][row, example.labels] = 1
        if width := max(len(example.mentions) for example in examples):
            labels = np.zeros((len(examples), width), dtype=np.int64)
            mask = np.zeros((*labels.shape, batch["input_ids"].shape[1]), dtype=bool)
            for row, example in enumerate(examples):
                for column, (label, positions) in enumerate(example.mentions.items()):
                    labels[row, column] = label
                    mask[row, column, positions] = True
            batch |= {"mention_labels": torch.from_numpy(labels), "mention_mask": torch.from_numpy(mask)}
        return batch

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)

    @classmethod
    def load(cls, config: Any, fetch: Fetch) -> "TokenProcessor | None":
        tokenizer, settings = fetch("tokenizer.json"), fetch("tokenizer_config.json")
        if tokenizer is None or settings is None:
            return None
        with scratch_folder() as folder:  # The files may have been stored under other names.
            shutil.copyfile(tokenizer, folder / "tokenizer.json")
            shutil.copyfile(settings, folder / "tokenizer_config.json")
            try:
                loaded = PreTrainedTokenizerFast.from_pretrained(str(folder))
            except Exception as error:  # `tokenizers` raises no narrower kind.
                raise IcdError(_DAMAGED) from error
        if not isinstance(loaded.model_max_length, int | float):
            raise IcdError(_DAMAGED)
        return cls(loaded, config)
