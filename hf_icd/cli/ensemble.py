"""`hf-icd ensemble`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hf_icd
from hf_icd.cli import options


def ensemble(
    models: Annotated[list[str], Argument(help="Two or more models' folders or Hub ids.")],
    data: options.Data,
    output: Annotated[Path, Option(help="The folder for the blend.")],
    labels: options.Labels = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    codes_column: options.CodesColumn = None,
    encounter_column: options.EncounterColumn = None,
) -> None:
    """Blend trained models into one. --data chooses the weights: notes that none of them was trained on."""
    hf_icd.ensemble(
        models,
        output,
        options.one_or_all(data),
        labels=labels,
        text_column=text_column,
        id_column=id_column,
        codes_column=codes_column,
        encounter_column=encounter_column,
    )
