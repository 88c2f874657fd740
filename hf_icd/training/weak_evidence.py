"""Evidence for corpora that have none: the words of a code's description that occur in its note."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from hf_icd.runtime.interface import Mention, Record, Span

_WORD = re.compile(r"[^\W\d_][^\W_]*")
_STEM_LENGTH = 6
_COMMON_SHARE = 0.5  # Words in this share of the notes or more say nothing about a code.
K = {"mine": 0.0, "rare": 0.0}


def with_weak_evidence(records: Sequence[Record], names: Mapping[str, str]) -> list[Record]:
    """Give mentions to the gold codes that have none. `names` holds the words that may name each code."""
    places = [_places(record["text"]) for record in records]
    frequencies = Counter(stem for found in places for stem in found)
    wanted = {
        label: {stem for stem in _places(name) if frequencies[stem] < max(_COMMON_SHARE * len(records), 2)}
        for label, name in names.items()
    }
    if K["mine"]:
        notes = defaultdict(list)
        for record, found in zip(records, places, strict=True):
            for code in record["codes"]:
                notes[code].append(found)
        for code, own in notes.items():
            together = Counter(stem for found in own for stem in found)
            wanted[code] |= {s for s, n in together.items() if n >= 2 and 2 * n / (len(own) + frequencies[s] + 2) >= K["mine"]}
    result = []
    for record, found in zip(records, places, strict=True):
        located = {mention["code"] for mention in record["evidence"]}
        def keep(code):
            stems = sorted(wanted[code] & found.keys())
            if K["rare"] and stems:
                least = min(frequencies[s] for s in stems)
                stems = [s for s in stems if frequencies[s] <= K["rare"] * least]
            return stems
        guessed: list[Mention] = [
            {"code": code, "spans": [span]}
            for code in record["codes"]
            if code not in located
            for stem in keep(code)
            for span in found[stem]
        ]
        result.append({**record, "evidence": record["evidence"] + guessed})
    return result


def _places(text: str) -> dict[str, list[Span]]:
    places: dict[str, list[Span]] = defaultdict(list)
    for match in _WORD.finditer(text):
        word = unicodedata.normalize("NFD", match[0].lower())
        stem = re.sub("[\u0300-\u036f]", "", word).removesuffix("s")[:_STEM_LENGTH]
        places[stem].append({"start": match.start(), "end": match.end()})
    return places
