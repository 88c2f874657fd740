"""What training and evaluation need from a source of coded notes."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hf_icd.data.corpora import codiesp
from hf_icd.data.notes.scanning import CODIESP
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

SYSTEM_TASKS = {systems: task for task, systems in TASK_SYSTEMS.items()}
HELD_OUT_SHARE = 0.1
HELD_OUT = "held-out"  # The name of notes that were split off from the training notes.


@dataclass
class Corpus:
    """Notes to learn from, and notes held out to choose the epoch and the threshold."""

    name: str
    language: str
    systems: tuple[str, ...]
    catalog: Catalog
    train: list[Record]
    held_out: list[Record]
    train_name: str = "train"
    held_out_name: str = "validation"
    unlabelled: Callable[[], list[str]] = list
    credit: str | None = None  # None for users' own data.


def is_codiesp(data: object) -> bool:
    return isinstance(data, str) and data == CODIESP


def codiesp_corpus(task: str, language: str, train_splits: Sequence[str] = ("train",), seed: int = 0) -> Corpus:
    """Hold out `validation` or, if that is trained on, a seeded tenth of the training notes."""
    codiesp.check_subset(task, language)
    splits = list(dict.fromkeys(train_splits))
    if not splits:
        raise IcdError("No training split was given: choose from train, validation.")
    for split in splits:
        check_choice("training split", split, ("train", "validation"))
    train = [record for split in splits for record in codiesp.read_split(split, task, language)]
    if "validation" in splits:
        (train, held_out), held_out_name = hold_out(train, seed), HELD_OUT
    else:
        held_out, held_out_name = list(codiesp.read_split("validation", task, language)), "validation"
    return Corpus(
        name=codiesp.NAME,
        language=language,
        systems=TASK_SYSTEMS[task],
        catalog=codiesp.read_code_lists(language, TASK_SYSTEMS[task]),
        train=train,
        held_out=held_out,
        train_name=" and ".join(splits),
        held_out_name=held_out_name,
        unlabelled=lambda: [record["text"] for record in codiesp.read_split("background", task, language)],
        credit=codiesp.CREDIT,
    )


def hold_out(records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Split off a seeded tenth of the notes."""
    if len(records) < 2:
        raise IcdError("Training needs at least two notes, since some are held out to tune the threshold.")
    held = set(random.Random(seed).sample(range(len(records)), max(round(HELD_OUT_SHARE * len(records)), 1)))
    return [r for i, r in enumerate(records) if i not in held], [r for i, r in enumerate(records) if i in held]
