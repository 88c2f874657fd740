"""`hf-icd train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd
from hf_icd.cli.options import (
    CodesColumn,
    Data,
    EncounterColumn,
    IdColumn,
    Labels,
    PatientColumn,
    TextColumn,
    one_or_all,
)


def train(
    data: Data,
    output: Annotated[Path, Option(help="The folder for the model.")],
    eval_data: Annotated[
        list[str] | None, Option(help="Notes to evaluate on, in place of a held-out tenth. Repeatable.")
    ] = None,
    task: Annotated[str | None, Option(help="diagnosis (default), procedure or all.")] = None,
    code_system: Annotated[
        str | None,
        Option(
            help="icd10cm (default), icd10pcs, icd10 for WHO and national editions, icd9cm, or other for any labels."
        ),
    ] = None,
    language: Annotated[str | None, Option(help="The notes' language: en by default, but es for CodiEsp.")] = None,
    model: Annotated[
        str | None, Option(help="evidence (default), caml, dr-caml, mvc-lda, mvc-rlda or encoder.")
    ] = None,
    encoder: Annotated[str | None, Option(help="For --model encoder: a pretrained one's Hub id or folder.")] = None,
    recipe: Annotated[str, Option(help="best, or paper for the paper's text handling and 50 codes.")] = "best",
    hierarchical: Annotated[bool, Option("--hierarchical", help="Stack a model for each level of the tree.")] = False,
    hierarchy_weight: Annotated[float | None, Option(help="λ of the hierarchical loss, from 0 to below 1.")] = None,
    train_splits: Annotated[str, Option(help="train, or train,validation with a tenth held out.")] = "train",
    catalog: Annotated[list[Path] | None, Option(help="A code list, in place of the default. Repeatable.")] = None,
    base_model: Annotated[str | None, Option(help="Fine-tune this model (a folder or Hub id).")] = None,
    epochs: Annotated[int | None, Option(help="In place of the recipe's.")] = None,
    seed: int = 0,
    labels: Labels = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    codes_column: CodesColumn = None,
    encounter_column: EncounterColumn = None,
    patient_column: PatientColumn = None,
    min_notes: Annotated[int, Option(help="Keep no phrase or count from fewer notes, or patients, than this.")] = 1,
    target_precision: Annotated[
        float | None, Option(help="Mark the results that are this precise, such as 0.95, as confident.")
    ] = None,
    workers: Annotated[int, Option(help="Processes that share the reading of the notes, a core each.")] = 1,
) -> None:
    """Train a model. If it is interrupted, the same command goes on from its last epoch."""
    from hf_icd.data.notes.coded import as_paths
    from hf_icd.data.notes.columns import Columns
    from hf_icd.data.notes.reading import check_files

    check_files(
        [*as_paths(data), *as_paths(eval_data)], Columns(text_column, id_column, None, encounter_column, patient_column)
    )
    hf_icd.train(
        one_or_all(data),
        output,
        eval_data=one_or_all(eval_data),
        task=task,
        code_system=code_system,
        language=language,
        model=model,
        encoder=encoder,
        recipe=recipe,
        hierarchical=hierarchical,
        hierarchy_weight=hierarchy_weight,
        train_splits=train_splits,
        catalog=catalog or (),
        base_model=base_model,
        epochs=epochs,
        seed=seed,
        labels=labels,
        text_column=text_column,
        id_column=id_column,
        codes_column=codes_column,
        encounter_column=encounter_column,
        patient_column=patient_column,
        min_notes=min_notes,
        target_precision=target_precision,
        workers=workers,
    )
