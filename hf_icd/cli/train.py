"""`hf-icd train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd


def train(
    data: Annotated[str, Option(help="codiesp.")],
    output: Annotated[Path, Option(help="The folder for the model.")],
    task: Annotated[str, Option(help="diagnosis, procedure or all.")] = "diagnosis",
    language: Annotated[str | None, Option(help="The notes' language. CodiEsp has es, its default, and en.")] = None,
    model: Annotated[str | None, Option(help="evidence (default), caml, dr-caml, mvc-lda or mvc-rlda.")] = None,
    recipe: Annotated[str, Option(help="best, or paper for the paper's text handling and 50 codes.")] = "best",
    hierarchical: Annotated[bool, Option("--hierarchical", help="Stack a model for each level of the tree.")] = False,
    hierarchy_weight: Annotated[float | None, Option(help="λ of the hierarchical loss, from 0 to below 1.")] = None,
    train_splits: Annotated[str, Option(help="train, or train,validation with a tenth held out.")] = "train",
    catalog: Annotated[list[Path] | None, Option(help="A code list, in place of the default. Repeatable.")] = None,
    base_model: Annotated[str | None, Option(help="Fine-tune this model (a folder or Hub id).")] = None,
    epochs: Annotated[int | None, Option(help="In place of the recipe's.")] = None,
    seed: int = 0,
) -> None:
    """Train a model. If it is interrupted, the same command goes on from its last epoch."""
    hf_icd.train(
        data,
        output,
        task=task,
        language=language,
        model=model,
        recipe=recipe,
        hierarchical=hierarchical,
        hierarchy_weight=hierarchy_weight,
        train_splits=train_splits,
        catalog=catalog or (),
        base_model=base_model,
        epochs=epochs,
        seed=seed,
    )
