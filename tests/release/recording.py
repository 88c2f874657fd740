"""What a saved model answered when it was made, and whether it still does."""

import json
from pathlib import Path

from transformers import AutoModel, pipeline

FOLDER = Path(__file__).with_name("checkpoints")
ANSWERS = "answers.jsonl"


def checkpoints(pattern="*"):
    return sorted(path.parent for path in FOLDER.glob(f"{pattern}/{ANSWERS}"))


def answer(coder, text, options):
    """Give each code as [label, system, score, rank score, spans], and on a claim its sequence too."""
    return [
        [
            code["label"],
            code["system"],
            *(float(f"{value:.6g}") for value in (code["score"], code.get("rank_score", 0))),
            [[span["start"], span["end"]] for span in code["evidence"]],
            *([code["sequence"]] if "sequence" in code else []),
        ]
        for code in coder(text, **options)
    ]


def recorded(folder):
    """Give the calls, each with its `text`, `config` overrides, `options` and `codes`."""
    return [json.loads(line) for line in (folder / ANSWERS).read_text(encoding="utf-8").splitlines()]


def load(source, config=None):
    return pipeline("icd-coding", model=AutoModel.from_pretrained(source, **(config or {})))


def changed(coder, calls):
    """Yield the calls that now give other codes, evidence, scores or order."""
    return (call for call in calls if not _same(answer(coder, call["text"], call["options"]), call["codes"]))


def changes(folder, source=None):
    """Yield the calls recorded in `folder` that its model, or the one in `source`, now answers differently."""
    calls = recorded(folder)
    for config in {str(call["config"]): call["config"] for call in calls}.values():
        yield from changed(load(source or folder, config), [call for call in calls if call["config"] == config])


def _same(new, old):
    before = {code[0]: code for code in old}
    if {code[0] for code in new} != before.keys():
        return False
    for code, in_its_place in zip(new, old, strict=True):
        _, system, score, rank, *spans = before[code[0]]
        by = 3 if rank else 2
        is_in_order = _close(before[code[0]][by], in_its_place[by])  # Codes that tie may swap.
        if not (is_in_order and (system, spans) == (code[1], code[4:]) and _close(score, code[2])):
            return False
        if not _close(rank, code[3]):
            return False
    return True


def _close(one, other):
    """Within 1e-4, and closer for small scores, where 1e-4 would hide any change."""
    return abs(one - other) <= min(1e-4, 0.01 * max(one, other))
