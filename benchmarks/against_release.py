"""Compare this checkout with an earlier release on CodiEsp dev: the same answers, and notes a second.

    git worktree add ../release COMMIT
    python benchmarks/against_release.py ../release MODEL|builtin ...

Give models that the release trained. Each side runs in a process of its own, in turns, and its best time counts. The
answers compared are each note's best 100 codes with their evidence. Run it on an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROUNDS = 3
TOLERANCE = 1e-4
# It uses public names only, so that it runs under any release.
SIDE = """
import json, sys, time, hf_icd
coder = hf_icd.load_coder(None if sys.argv[1] == "builtin" else sys.argv[1])
texts = list(hf_icd.load_codiesp(language=coder.model.config.language)["validation"]["text"])
coder("fever")
start = time.perf_counter()
coder(texts)
speed = len(texts) / (time.perf_counter() - start)
print(json.dumps({"source": hf_icd.__file__, "speed": speed, "answers": coder(texts, top_k=int(sys.argv[2]))}))
"""


def run(checkout: Path, model: str, top_k: int, cache: Path) -> dict[str, Any]:
    environment = os.environ | {"HF_ICD_CACHE": str(cache), "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
    command = [sys.executable, "-c", SIDE, model, str(top_k)]
    result = json.loads(subprocess.check_output(command, cwd=checkout, env=environment))
    if not Path(result["source"]).resolve().is_relative_to(checkout):
        raise SystemExit(f"{checkout} holds no hf_icd package.")
    return result


def compare(old: list[list[dict]], new: list[list[dict]]) -> tuple[int, float]:
    """Give the number of notes whose codes, order or evidence differ, and the largest difference of a score."""
    differing, largest = 0, 0.0
    for before, after in zip(old, new, strict=True):
        kept = [{key: code[key] for key in was if key != "score"} for was, code in zip(before, after, strict=False)]
        scores = [abs(was.pop("score") - code["score"]) for was, code in zip(before, after, strict=False)]
        differing += len(before) != len(after) or before != kept
        largest = max([largest, *scores])
    return differing, largest


def main(release: str, *models: str) -> int:
    checkouts = [Path(release).resolve(), Path(__file__).resolve().parents[1]]
    print("| Model | Notes that differ | Largest change of a score | Speed against the release |\n|---|---|---|---|")
    is_same = True
    with tempfile.TemporaryDirectory() as caches:
        for name in models:
            model = name if name == "builtin" else str(Path(name).resolve())
            old, new = [], []
            for number in range(ROUNDS):
                top_k = 1 if number else 100
                old.append(run(checkouts[0], model, top_k, Path(caches, "old")))
                new.append(run(checkouts[1], model, top_k, Path(caches, "new")))
            differing, largest = compare(old[0]["answers"], new[0]["answers"])
            ratio = max(side["speed"] for side in new) / max(side["speed"] for side in old)
            print(f"| {Path(name).name} | {differing} of {len(old[0]['answers'])} | {largest:.1g} | {ratio:.2f}× |")
            is_same = is_same and not differing and largest <= TOLERANCE
    return 0 if is_same else 1


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
