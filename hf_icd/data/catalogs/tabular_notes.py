"""Read the codes that a note of the tabular list names, in the form of `runtime/terminology/references.py`."""

import re
from collections.abc import Iterator

CODE = r"[A-Z][0-9A][0-9A-Z](?:\.[0-9A-Z]{1,4})?"
_REFERENCE = re.compile(rf"\b({CODE})\b(?:\.?-?\s*(?:-|to)\s*({CODE})\b)?")
_PLACES = {"4th": 4, "fourth": 4, "5th": 5, "fifth": 5, "6th": 6, "sixth": 6, "7th": 7, "seventh": 7}
_PLACE = "|".join(_PLACES)
_QUALIFIER = re.compile(
    rf"with\s+(?:(?P<endings>(?:\.\d+-?(?:,\s*|\s+or\s+)?)+)|final\s+characters?\s+-?(?P<final>\d+)"
    rf"|(?P<places>(?:{_PLACE})(?:\s+or\s+(?:{_PLACE}))?)[\s-]+characters?\s+"
    r"(?P<values>[0-9A-Z]\b(?:(?:-|,\s*|,?\s+or\s+)[0-9A-Z]\b)*))"
)


def references(note: str) -> list[str]:
    """List the codes and ranges of a note, bracketed or not. "With …" narrows those that stand before it."""
    found, start = [], 0
    for qualifier in _QUALIFIER.finditer(note):
        spans = list(_spans(note[start : qualifier.start()]))
        found += [f"{span} {mask}" for span in spans for mask in _masks(qualifier)]
        start = qualifier.end()
    return [*found, *_spans(note[start:])]


def _spans(text: str) -> Iterator[str]:
    """Where a note has codes in brackets, anything like a code outside them is part of a name: "vitamin B12"."""
    bracketed = [part for part in re.findall(r"\(([^()]*)(?:\)|$)", text) if _REFERENCE.search(part)]
    for part in bracketed or [re.sub(r"(?i)vitamin \w+", "", text)]:
        for first, last in _REFERENCE.findall(part):
            yield f"{first}-{last}" if last else first


def _masks(qualifier: re.Match[str]) -> list[str]:
    if qualifier["endings"]:
        return [f"???{ending}*" for ending in re.findall(r"\d+", qualifier["endings"])]
    if qualifier["final"]:
        return [f"*{qualifier['final']}"]
    values = "".join(re.findall(r"[0-9A-Z-]", qualifier["values"]))
    places = [_PLACES[place] for place in re.findall(_PLACE, qualifier["places"])]
    # Of "fifth or sixth", the fifth counts only in the codes that have no sixth.
    return [f"{'?' * (place - 1)}[{values}]{'X' * (place < places[-1])}*" for place in places]
