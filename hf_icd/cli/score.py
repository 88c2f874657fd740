"""`hf-icd score`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd
from hf_icd.cli.options import AsJson, print_metrics


def score(
    gold: Annotated[Path, Option(help="A CodiEsp D, P or X gold file.")],
    run: Annotated[Path, Option(help="A run in the codiesp or codiesp-x format.")],
    valid_codes: Annotated[Path | None, Option(help="Drop codes outside this list (TSV, zip or folder).")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a run file by CodiEsp's official rules."""
    print_metrics(hf_icd.score(gold, run, valid_codes), as_json)
