"""What the best recipes of the fixed-label models train on, and how their label vectors start."""

import random
import re
from collections import Counter
from collections.abc import Sequence, Sized
from typing import Any

import torch
from torch.nn import functional

from hf_icd.builtin.word_lists import listed_names
from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.labels.modeling import FixedLabelModel
from hf_icd.runtime.terminology.systems import system_of
from hf_icd.training.weak_evidence import with_weak_evidence

SUPERVISED_CONFIG = {"evidence_weight": 2.0, "tie_attention": True, "initial_bias": -6.0, "hard_labels": 96}
_SMALLEST_WINDOW = 256
_ASIDE = re.compile(r"\s*(\([^)]*\)|\[[^\]]*\])")
_NAMES_PER_NOTE = 20


def labels_by_frequency(records: Sequence[Record]) -> list[str]:
    counts = Counter(code for record in records for code in record["codes"])
    return sorted(counts, key=lambda code: (-counts[code], code))


def descriptions(corpus: Corpus, labels: Sequence[str]) -> dict[str, str]:
    return {label: corpus.catalog.describe(label, system_of(label, corpus.systems).name) for label in labels}


def supervised_notes(corpus: Corpus, labels: Sequence[str]) -> list[Record]:
    """Give the training notes, each gold code with its evidence or, failing that, with guessed evidence."""
    return with_weak_evidence(corpus.train, descriptions(corpus, labels))


def name_notes(corpus: Corpus, labels: Sequence[str], seed: int, description_repeats: int) -> list[Record]:
    """Give notes that list descriptions, usual names and gold mentions. They are a rare code's examples."""
    names = [(label, _ASIDE.sub("", name)) for label, name in descriptions(corpus, labels).items() if name]
    for system in corpus.systems:
        usual = listed_names(corpus.catalog, system, corpus.language)
        names += [(label, name) for label in labels for name in usual.get(label, ())]
    names = names * description_repeats + [
        (mention["code"], " ".join(record["text"][span["start"] : span["end"]] for span in mention["spans"]))
        for record in corpus.train
        for mention in record["evidence"]
    ]
    random.Random(seed).shuffle(names)
    notes = []
    for first in range(0, len(names), _NAMES_PER_NOTE):
        note: Record = {"id": f"names-{first}", "text": "", "codes": [], "evidence": []}
        for label, name in names[first : first + _NAMES_PER_NOTE]:
            start = len(note["text"]) + 1
            note["text"] += f" {name}.\n"  # To a byte-level tokenizer, a word without its space is another word.
            note["evidence"].append({"code": label, "spans": [{"start": start, "end": start + len(name)}]})
        note["codes"] = list(dict.fromkeys(mention["code"] for mention in note["evidence"]))
        notes.append(note)
    return notes


def window_for(examples: Sequence[Sized]) -> int:
    """Give the `window_tokens` that holds any training note whole."""
    return max(_SMALLEST_WINDOW, *map(len, examples))


@torch.no_grad()
def aim_at_mentions(model: FixedLabelModel, examples: Sequence[Any], norm: float) -> None:
    """Start each label's attention vector as what sets its mentions apart from the rest of their notes."""
    directions = torch.zeros_like(model.attention.query[: len(model.labels)])
    for example in (example for example in examples if example.mentions):
        hidden = model.eval().read(*(tensor.to(model.device) for tensor in model.processor.pad([example]).values()))
        centred = [states[0] - states[0].mean(dim=0) for states in hidden]
        for label, positions in example.mentions.items():
            directions[label] += centred[model.output_copies[label]][positions].mean(dim=0)
    found = directions.any(dim=1).nonzero()[:, 0]
    model.attention.query[found] = norm * functional.normalize(directions[found], dim=1)
