"""Compare this checkout with an earlier release on CodiEsp dev: the same answers, and speed.

    git worktree add ../release COMMIT
    python benchmarks/against_release.py ../release MODEL|builtin ...

Give models that the release trained. Each side runs in a process of its own. They take turns over a few notes at a
time, so that a change in the machine's speed hits both. The answers compared are each note's best 100 codes with their
evidence. Run it on an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hf_icd.data.corpora.codiesp import read_split

NOTES_PER_TURN = 2
LOADS = 7
TOLERANCE = 1e-4
# It uses public names only, so that it runs under any release.
SIDE = """
import json, sys, time, hf_icd

def load():
    global coder
    coder = hf_icd.load_coder(None if sys.argv[1] == "builtin" else sys.argv[1])
    coder("fever")
    return [hf_icd.__file__, coder.model.config.language]

for line in sys.stdin:
    texts, options = json.loads(line)
    start = time.perf_counter()
    answer = load() if texts is None else coder(texts, **options)
    print(json.dumps([time.perf_counter() - start, answer]), flush=True)
"""


@contextmanager
def side(checkout: Path, model: str) -> Iterator[Any]:
    """Give a function that has one side load its model, or code texts, and gives the seconds and the answer."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", SIDE, model], os.environ | {"HF_ICD_CACHE": cache}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=checkout, env=environment, **pipes) as process:

            def ask(texts: list[str] | None = None, **options: Any) -> tuple[float, Any]:
                assert process.stdin and process.stdout
                print(json.dumps([texts, options]), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline())

            if not Path(ask()[1][0]).resolve().is_relative_to(checkout):
                raise SystemExit(f"{checkout} holds no hf_icd package.")
            yield ask


def compare(old: list[list[dict]], new: list[list[dict]]) -> tuple[int, float]:
    """Give the number of notes whose codes, order or evidence differ, and the largest difference of a score."""
    differing, largest = 0, 0.0
    for before, after in zip(old, new, strict=True):
        pairs = list(zip(before, after, strict=False))
        is_kept = all(code[key] == value for was, code in pairs for key, value in was.items() if key != "score")
        differing += len(before) != len(after) or not is_kept
        largest = max([largest, *(abs(was["score"] - code["score"]) for was, code in pairs)])
    return differing, largest


def main(release: str, *models: str) -> int:
    print("| Model | Notes that differ | Largest change of a score | Notes a second | Loading and a first note |")
    print("|---" * 5 + "|")
    is_same = True
    for name in models:
        model = name if name == "builtin" else str(Path(name).resolve())
        with side(Path(release).resolve(), model) as old, side(Path(__file__).resolve().parents[1], model) as new:
            loads = [(old()[0], new()[0]) for _ in range(LOADS)]
            old()
            texts = [record["text"] for record in read_split("validation", "diagnosis", new()[1][1])]
            turns = [texts[first : first + NOTES_PER_TURN] for first in range(0, len(texts), NOTES_PER_TURN)]
            coding = [(old(turn)[0], new(turn)[0]) for turn in turns]
            differing, largest = compare(old(texts, top_k=100)[1], new(texts, top_k=100)[1])
        speeds = [sum(was for was, _ in pairs) / sum(now for _, now in pairs) for pairs in (coding, loads)]
        print(
            f"| {Path(name).name} | {differing} of {len(texts)} | {largest:.1g} | {speeds[0]:.2f}× | {speeds[1]:.2f}× |"
        )
        is_same = is_same and not differing and largest <= TOLERANCE
    return 0 if is_same else 1


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
