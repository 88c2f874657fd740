"""What bfloat16 does to the dev MAP of CAML with the best recipe. It needs hardware that has bfloat16.

    python benchmarks/conv_precision.py RUNS

Models that RUNS lacks are trained there first.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import torch

import hf_icd
from hf_icd.runtime.loading import load_model
from hf_icd.training.arguments import has_bfloat16


def main(runs: Path) -> None:
    if not has_bfloat16():
        raise SystemExit("This hardware has no bfloat16.")
    print("| Task | Trained in | MAP, run in float32 | MAP, run in bfloat16 |\n|---|---|---|---|")
    for task in ("diagnosis", "procedure"):
        for precision, name in (("float32", "caml-float32"), ("bfloat16", "caml")):
            folder = runs / f"codiesp-{name}-{task}-es"
            if not (folder / "config.json").is_file():
                with patch("hf_icd.training.recipe_conv.has_bfloat16", return_value=precision == "bfloat16"):
                    hf_icd.train("codiesp", folder, model="caml", task=task)
            maps = [
                hf_icd.evaluate(load_model(folder, dtype=dtype))["map"] for dtype in (torch.float32, torch.bfloat16)
            ]
            print(f"| {task} | {precision} | {maps[0]:.4f} | {maps[1]:.4f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
