"""Write the cards of the reference models. It trains those that are missing, and scores each on test once.

python model_cards/generate.py [NAME ...] [--runs runs] [--output model_cards]
"""

import argparse
import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME

import hf_icd
from hf_icd.export.files import open_output
from hf_icd.export.model_card import Result, TrainingRun, render_card
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.loading import load_model
from hf_icd.runtime.hub.manifest import read_text, recorded_files

# name → arguments of `hf_icd.train` on CodiEsp
REFERENCE_MODELS: dict[str, dict[str, Any]] = {
    "codiesp-caml-diagnosis-es": {"model": "caml", "task": "diagnosis", "language": "es"},
    "codiesp-caml-procedure-es": {"model": "caml", "task": "procedure", "language": "es"},
    "codiesp-encoder-diagnosis-es": {
        "model": "encoder",
        "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "epochs": 4,
    },
    "codiesp-evidence-all-es": {
        "model": "evidence",
        "task": "all",
        "language": "es",
        "train_splits": "train,validation",
    },
}

_HOW_TO_GET = """
## Getting this model

Its weights are not published. These commands train it and measure it on test:

```sh
hf-icd train --data codiesp --output runs/{name} {flags}
hf-icd evaluate --model runs/{name} --data codiesp --split test
```
"""


def write_card(name: str, runs: Path, output: Path) -> Path:
    folder, arguments = runs / name, REFERENCE_MODELS[name]
    if not (folder / CONFIG_NAME).is_file():
        hf_icd.train("codiesp", folder, **arguments)
    model = load_model(folder)
    run = TrainingRun.of(model)
    if run is None or run.data != "CodiEsp" or getattr(model.config, "trained_as", None) != arguments["model"]:
        raise IcdError(f"{folder} is not this reference model: remove it, and it will be trained.")
    metrics = _test_metrics(model, folder)
    run.results.append(Result("test", metrics["documents"], metrics, tuned_on=False))
    flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in arguments.items())
    with open_output(output / f"{name}.md") as file:
        file.write(render_card(model, run) + _HOW_TO_GET.format(name=name, flags=flags))
    return output / f"{name}.md"


def _test_metrics(model: Any, folder: Path) -> dict[str, Any]:
    """The figures are stored beside the model's folder, and measured again only if its files change."""
    digest = hashlib.sha256()
    for file in sorted(recorded_files(read_text(folder / CONFIG_NAME))):
        digest.update((folder / file).read_bytes())
    path = folder.with_name(f"{folder.name}.test.json")
    stored = json.loads(read_text(path) or "{}")
    if stored.get("model") != digest.hexdigest():
        stored = {"model": digest.hexdigest(), "metrics": hf_icd.evaluate(model, "codiesp", split="test")}
        with open_output(path) as output:
            json.dump(stored, output, indent=2)
    return stored["metrics"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Write the cards of the reference models.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(REFERENCE_MODELS)}")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="the folder of the models' folders")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent, help="the folder for the cards")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in REFERENCE_MODELS]:
        parser.error(f"unknown model {unknown[0]}: choose from {', '.join(REFERENCE_MODELS)}")
    try:
        for name in options.names or REFERENCE_MODELS:
            print(write_card(name, options.runs, options.output))
    except (IcdError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_icd").setLevel(logging.INFO)
    main()
