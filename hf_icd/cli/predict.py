"""`hf-icd predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hf_icd
from hf_icd.cli.options import HeuristicName, Model


def predict(
    paths: Annotated[list[Path] | None, Argument(help="Text files, or folders of them.")] = None,
    text: Annotated[str | None, Option(help="A note to code.")] = None,
    model: Model = None,
    top_k: Annotated[int | None, Option(help="Give up to this many codes, whatever the threshold.")] = None,
    threshold: Annotated[float | None, Option(help="In place of the model's tuned threshold.")] = None,
    heuristic: HeuristicName = None,
    format: Annotated[str, Option(help="table, jsonl, codiesp or codiesp-x.")] = "table",
    output: Annotated[Path | None, Option(help="A file, in place of standard output.")] = None,
) -> None:
    """Suggest codes for notes, each with its evidence, for a person to review."""
    hf_icd.predict(
        paths or [],
        text=text,
        model=model,
        top_k=top_k,
        threshold=threshold,
        heuristic=heuristic,
        format=format,
        output=output,
    )
