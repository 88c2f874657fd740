"""Training notes made of the codes' own descriptions, which give a rare code one more example."""

import random
import re
from collections.abc import Sequence

from hf_icd.runtime.interface import Record

_ASIDE = re.compile(r"\s*(\([^)]*\)|\[[^\]]*\])")


def description_notes(names: Sequence[tuple[str, str]], seed: int, _NAMES_PER_NOTE=20) -> list[Record]:
    """Join shuffled (label, name) pairs into notes, each name the evidence of its code."""
    pairs = [(label, _ASIDE.sub("", name)) for label, name in names if name]
    random.Random(seed).shuffle(pairs)
    notes = []
    for first in range(0, len(pairs), _NAMES_PER_NOTE):
        note: Record = {"id": f"descriptions-{first}", "text": "", "codes": [], "evidence": []}
        for label, name in pairs[first : first + _NAMES_PER_NOTE]:
            start = len(note["text"])
            note["text"] += f"{name}.\n"
            note["evidence"].append({"code": label, "spans": [{"start": start, "end": start + len(name)}]})
        note["codes"] = list(dict.fromkeys(mention["code"] for mention in note["evidence"]))
        notes.append(note)
    return notes
