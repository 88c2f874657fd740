"""A side for `sides.py`: the `hf_icd` that PYTHONPATH names. It uses public names only, so any release can run it."""

import sys
from itertools import groupby
from typing import Any

from sides import serve

from hf_icd import load_coder

coder: Any = None


def ready() -> None:
    """Answer once the imports are done."""


def load(note: dict[str, Any]) -> str:
    """Load the model and code a first note. Give the model's language."""
    global coder
    coder = load_coder(None if sys.argv[1] == "builtin" else sys.argv[1])
    labels([note])
    return coder.model.config.language


def results(texts: list[str], **options: Any) -> list[list[dict[str, Any]]]:
    return coder(texts, **options)


def labels(notes: list[dict[str, Any]]) -> list[list[str]]:
    """Code each note's `text` with its other keys as options. 0.1.0 has no settings or editions, and gets none."""
    has_options = hasattr(coder.model.config, "setting")
    groups = groupby(notes, lambda note: {key: note[key] for key in note if key != "text" and has_options})
    coded = (codes for options, own in groups for codes in coder([note["text"] for note in own], **options))
    return [[code["label"] for code in codes] for codes in coded]


if __name__ == "__main__":
    serve(ready, load, results, labels)
