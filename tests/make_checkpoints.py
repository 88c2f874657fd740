"""Write the tiny checkpoints in tests/checkpoints, with their expected output: `python -m tests.make_checkpoints`.

Later releases must still open them, so one that exists is left alone unless `--replace` is given. When a released
format changes, add a checkpoint under a new name instead.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from transformers import pipeline

import hf_icd
from hf_icd.runtime.core.configuration import IcdConfig
from hf_icd.training import recipe_evidence
from tests.corpus import write_corpus
from tests.encoders import write_encoder

FOLDER = Path(__file__).with_name("checkpoints")
# name → arguments of `hf_icd.train`, or an ensemble's members
CHECKPOINTS = {
    "caml-1": {"model": "caml"},
    "caml-paper-1": {"model": "caml", "recipe": "paper"},
    "dr-caml-hierarchical-1": {"model": "dr-caml", "hierarchical": True, "hierarchy_weight": 0.3},
    "mvc-rlda-1": {"model": "mvc-rlda"},
    "evidence-1": {"model": "evidence"},
    "encoder-1": {"model": "encoder"},
    "ensemble-1": {"members": ["evidence-1", "caml-1"]},
}
NOTES = [
    "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión.",
    "No presenta fiebre. CONSTA ASMA; pendiente de tomografía y antibióticos.",
]
OPTIONS = [{}, {"top_k": 3, "heuristic": "H7"}]
_LIMITS = {"embedding_dim": 12, "num_filters": 12, "subword_buckets": 512, "hidden_size": 12}


def make(folder, arguments):
    """Train with the real recipe, at sizes that are small enough to commit."""
    finish_config = IcdConfig.__post_init__

    def shrink(config, **options):
        for key, limit in _LIMITS.items():
            if hasattr(config, key):
                setattr(config, key, min(getattr(config, key), limit))
        finish_config(config, **options)

    with (
        tempfile.TemporaryDirectory() as work,
        mock.patch.dict(os.environ, HF_ICD_DATA_DIR=str(write_corpus(Path(work) / "corpus"))),
        mock.patch.object(IcdConfig, "__post_init__", shrink),
        mock.patch.object(recipe_evidence, "_FEW_NOTES", 0),  # The shipped ranker would not fit.
    ):
        model = Path(work) / "model"
        if arguments.get("model") == "encoder":
            arguments = arguments | {"encoder": write_encoder("bert", Path(work) / "corpus", f"{work}/bert", width=16)}
        if "members" in arguments:
            hf_icd.ensemble([FOLDER / name for name in arguments["members"]], model)
        else:
            hf_icd.train("codiesp", model, task="all", epochs=15, **arguments)
        coder = pipeline(model=str(model))
        calls = [{"text": text, "options": each, "codes": coder(text, **each)} for text in NOTES for each in OPTIONS]
        (model / "expected.json").write_text(json.dumps(calls, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        if folder.exists():
            shutil.rmtree(folder)
        shutil.copytree(model, folder, ignore=shutil.ignore_patterns("*.py", "README.md", "requirements.txt"))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(CHECKPOINTS)}")
    parser.add_argument("--replace", action="store_true", help="only for a format that was never released")
    parser.add_argument("--output", type=Path, default=FOLDER)
    options = parser.parse_args(arguments)
    for name in options.names or CHECKPOINTS:
        if name not in CHECKPOINTS:
            parser.error(f"unknown checkpoint {name}")
        if (options.output / name).exists() and not options.replace:
            print(f"{name} exists and was left alone: --replace overwrites it.")
        else:
            make(options.output / name, CHECKPOINTS[name])


if __name__ == "__main__":
    main()
