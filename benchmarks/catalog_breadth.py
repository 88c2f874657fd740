"""Measure how much of the catalogue the built-in coder can reach from its official wording.

    python benchmarks/catalog_breadth.py

A description is given alone, and again inside a sentence, where the coder can't know it for a quoted title. An index
entry is given with its levels turned round, as people say it: "Ulcer, stomach, acute" as "acute stomach ulcer".
"""

import random
import re
from collections.abc import Iterator
from typing import Any

import hf_icd
from hf_icd.data.catalogs.index_entries import INDEX, Entry, with_paths
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.runtime.terminology.systems import ICD10CM

YEAR, DESCRIPTIONS, ENTRIES = 2026, 8000, 2000
_TRAILING = re.compile(r"(with|without|due to|in|of|following|by|complicat\w+|affecting|to|for|from)\b")


def natural(path: tuple[Entry, ...]) -> str:
    """From the first level that opens with a preposition, the levels follow the main term."""
    titles = [re.sub(r"\bNEC\b|\bNOS\b", "", entry.title.partition("Note:")[0]).strip() for entry in path]
    titles = [
        title.split(", ")[0] if len({part[:3].lower() for part in title.split(", ")}) == 1 else title
        for title in titles
    ]
    cut = next((at for at, title in enumerate(titles) if at and _TRAILING.match(title)), len(titles))
    return " ".join([*reversed(titles[:cut]), *titles[cut:]]).capitalize()


def descriptions() -> list[tuple[str, str]]:
    terminology = shipped_terminology()
    catalog, counts = terminology.catalog(YEAR), terminology.frequencies
    final = [
        label for label in sorted(counts, key=counts.__getitem__, reverse=True) if catalog.billable(label, ICD10CM)
    ]
    return [(label, catalog.describe(label, ICD10CM)) for label in final[:DESCRIPTIONS]]


def entries(seed: int) -> list[tuple[str, str]]:
    terminology = shipped_terminology()
    catalog = terminology.catalog(YEAR)
    paths = [
        path
        for path in with_paths(terminology.lists[INDEX])
        if catalog.billable(path[-1].codes[0], ICD10CM) is not None
    ]
    return [
        (path[-1].codes[0], natural(path))
        for path in random.Random(seed).sample([p for p in paths if p[-1].codes[0]], ENTRIES)
    ]


def reached(coder: Any, cases: list[tuple[str, str]]) -> Iterator[bool]:
    """An entry's code may be incomplete, and then any code below it counts."""
    for (label, _), codes in zip(cases, coder([text for _, text in cases]), strict=True):
        yield any(code["label"].startswith(label) for code in codes)


def main() -> None:
    coder, titled = hf_icd.load_coder(edition=YEAR), descriptions()
    runs = {
        "From its description": titled,
        "From its description, in a sentence": [(label, f"Today we see {text}.") for label, text in titled],
        "From its index entry": entries(seed=0),
    }
    for name, cases in runs.items():
        print(f"{name}: {sum(reached(coder, cases)) / len(cases):.3f} of {len(cases):,}")


if __name__ == "__main__":
    main()
