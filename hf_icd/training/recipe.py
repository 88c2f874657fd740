"""What a recipe is given and what it gives back. A recipe is a function from a corpus and options to a plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.modeling import IcdPreTrainedModel


@dataclass(frozen=True)
class ModelOptions:
    """The user's choices about the model. A `hierarchy_weight` of None leaves it to the recipe."""

    model: str
    recipe: str = "best"
    hierarchical: bool = False
    hierarchy_weight: float | None = None
    seed: int = 0
    encoder: str | None = None
    min_notes: int = 1
    target_precision: float | None = None
    workers: int = 1


@dataclass
class Plan:
    """An untrained model, with its processor, and how to train it.

    Attributes:
        train: the records for the trainer, which a recipe may have added to.
        arguments: fields of `IcdTrainingArguments`.
        finish: a last step on the trained model, after it is measured on the held-out notes and before it is saved.
        settle: chooses the threshold and the guidelines' say, given the trainer, in place of the usual way.
        watched: the held-out notes that the trainer measures each epoch on, if not all.
    """

    model: IcdPreTrainedModel
    train: list[Record]
    arguments: dict[str, Any] = field(default_factory=dict)
    finish: Callable[[IcdPreTrainedModel], None] | None = None
    settle: Callable[[IcdPreTrainedModel, Any], None] | None = None
    watched: list[Record] | None = None


# The third argument is a model to fine-tune, or None. The recipe takes its sizes and calls `inherit`.
Recipe = Callable[[Corpus, ModelOptions, Any], Plan]


def shared_settings(corpus: Corpus) -> dict[str, Any]:
    """Give the fields of `IcdConfig` that follow from the corpus."""
    return {
        "language": corpus.language,
        "code_systems": list(corpus.systems),
        "catalog_edition": corpus.catalog.edition,
    }
