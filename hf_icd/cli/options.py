"""Options and output that several commands share."""

import json
from typing import Annotated

from typer import Option

Model = Annotated[str | None, Option(help="A model's folder or Hub id. Without it, the built-in English coder.")]
HeuristicName = Annotated[str | None, Option("--heuristic", help="Reorder the codes by H1 to H7.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def print_metrics(metrics: dict[str, float], as_json: bool) -> None:
    if as_json:
        print(json.dumps(metrics))
        return
    width = max(map(len, metrics))
    for name, value in metrics.items():
        print(f"{name:<{width}}  {value if isinstance(value, int) else format(value, '.4f')}")
