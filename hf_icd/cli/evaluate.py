"""`hf-icd evaluate`."""

from typing import Annotated

from typer import Option

import hf_icd
from hf_icd.cli.options import AsJson, HeuristicName, Model, print_metrics


def evaluate(
    data: Annotated[str, Option(help="codiesp.")],
    model: Model = None,
    split: Annotated[str, Option(help="train, validation or test.")] = "validation",
    heuristic: HeuristicName = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on coded notes."""
    print_metrics(hf_icd.evaluate(model, data, split=split, heuristic=heuristic), as_json)
