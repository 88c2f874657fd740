"""Compare this checkout with an earlier release on CodiEsp dev: the same answers, and speed.

    git worktree add ../release COMMIT
    python benchmarks/against_release.py ../release MODEL|builtin ...

Give models that the release trained. Each side runs in a process of its own. They take turns over a few notes at a
time, so that a change in the machine's speed hits both. The answers compared are each note's best 100 codes with their
evidence, and the exit status is 1 if a model's differ. Run it on an idle machine.

With `builtin`, each side makes its own coder, and that is meant to improve between releases. So the notes that differ
are counted, which shows whether a change kept its answers, but they don't fail the run. `builtin_speed.py` measures
its accuracy and its loading.
"""

import sys
import tempfile
from pathlib import Path

from sides import FOLDER, Side, checkout_side, in_turns

from hf_icd.data.corpora.codiesp import read_split

BUILTIN = "builtin"
NOTES_PER_TURN = 2
LOADS = 7
TOLERANCE = 1e-4
FIRST_NOTE = {"text": "fever"}


def compare(old: list[list[dict]], new: list[list[dict]]) -> tuple[int, float]:
    """Give the number of notes whose codes, order or evidence differ, and the largest change of a code's score."""
    differing, largest = 0, 0.0
    for before, after in zip(old, new, strict=True):
        pairs = list(zip(before, after, strict=False))
        is_kept = all(code[key] == value for was, code in pairs for key, value in was.items() if key != "score")
        differing += len(before) != len(after) or not is_kept
        scores = {code["label"]: code["score"] for code in after}
        largest = max([largest, *(abs(was["score"] - scores.get(was["label"], was["score"])) for was in before)])
    return differing, largest


def loading_speed(old: Side, new: Side) -> float:
    loads = [(old("load", FIRST_NOTE).seconds, new("load", FIRST_NOTE).seconds) for _ in range(LOADS)]
    return sum(was for was, _ in loads) / sum(now for _, now in loads)


def main(release: str, *models: str) -> int:
    print("| Model | Notes that differ | Largest change of a score | Notes a second | Loading and a first note |")
    print("|---" * 5 + "|")
    is_same = True
    for name in models:
        with (
            tempfile.TemporaryDirectory() as caches,
            checkout_side(Path(release), name, Path(caches, "old")) as old,
            checkout_side(FOLDER.parent, name, Path(caches, "new")) as new,
        ):
            old("load", FIRST_NOTE)
            language = new("load", FIRST_NOTE).answer
            loading = "" if name == BUILTIN else f"{loading_speed(old, new):.2f}×"
            texts = [record["text"] for record in read_split("validation", "diagnosis", language)]
            was, now = in_turns([old, new], "results", texts, NOTES_PER_TURN)
            differing, largest = compare(*(side("results", texts, top_k=100).answer for side in (old, new)))
        speed = was.seconds / now.seconds
        print(f"| {Path(name).name} | {differing} of {len(texts)} | {largest:.1g} | {speed:.2f}× | {loading} |")
        is_same = is_same and (name == BUILTIN or (not differing and largest <= TOLERANCE))
    return 0 if is_same else 1


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
