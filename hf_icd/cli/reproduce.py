"""`hf-icd reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd


def reproduce(
    output: Annotated[Path, Option(help="The folder for the tables, plots and models.")] = Path("runs/paper"),
    split: Annotated[str, Option(help="test, as in the paper, or validation.")] = "test",
    epochs: Annotated[int | None, Option(help="In place of the paper recipe's.", min=1)] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Rerun tables 1 to 3 of Moons and Moens (2020). If it is stopped, the same command goes on."""
    print(hf_icd.reproduce(output, split=split, epochs=epochs, seed=seed), end="")
