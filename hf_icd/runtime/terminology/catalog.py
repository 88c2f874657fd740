"""The catalogue: each code's description, and whether it is final."""

import gzip
import json
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from hf_icd.runtime.terminology.systems import SYSTEMS

CATALOG_FILE = "catalog.json.gz"

# What the shared head of several descriptions must not end with.
_CONNECTIVE = re.compile(
    ",|a|al|con|de|debid[ao]|del|desde|e|en|mediante|no|o|otr[ao]s?|para|por|y"
    "|and|by|due|for|from|in|into|of|on|or|other|the|to|using|with",
    re.IGNORECASE,
)


@dataclass
class Catalog:
    """The codes of one edition. Treat it as frozen once it is in use: look-ups are cached.

    Attributes:
        descriptions: system → label → description, empty where the source has none.
        edition: a name for the source, such as "ICD-10-CM 2017".
        excludes: diagnosis label → the codes that its Excludes1 notes name; see `references.py`.
        terms: system → label → other names, from inclusion terms or an index. They serve training and are not saved.
        code_first, code_also: like `excludes`, for the notes "code first", and "use additional code" or "code also".
    """

    descriptions: dict[str, dict[str, str]] = field(default_factory=dict)
    edition: str | None = None
    excludes: dict[str, list[str]] = field(default_factory=dict)
    terms: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    code_first: dict[str, list[str]] = field(default_factory=dict)
    code_also: dict[str, list[str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Catalog(edition={self.edition!r}, codes={sum(map(len, self.descriptions.values()))})"

    @cached_property
    def _sorted_labels(self) -> dict[str, list[str]]:
        return {system: sorted(labels) for system, labels in self.descriptions.items()}

    def descendants(self, label: str, system: str) -> list[str]:
        """List the longer codes that start with this one."""
        labels = self._sorted_labels.get(system, []) if SYSTEMS[system].has_tree else []
        return labels[bisect_left(labels, label + "\0") : bisect_left(labels, label + "\uffff")]

    def billable(self, label: str, system: str) -> bool | None:
        """Tell whether a code is final, or None if the catalogue doesn't know it."""
        if not SYSTEMS[system].has_tree:
            return None
        labels = self._sorted_labels.get(system, [])
        if (after := bisect_right(labels, label)) < len(labels) and labels[after].startswith(label):
            return False
        return True if after and labels[after - 1] == label else None

    def describe(self, label: str, system: str) -> str:
        """Give a code's own description, or else what its children's share, or else its parent's."""
        known = self.descriptions.get(system, {})
        while True:
            found = known.get(label) or _shared_head([known[child] for child in self.descendants(label, system)])
            if found or not (parent := SYSTEMS[system].parent(label)):
                return found
            label = parent

    @cached_property
    def packed(self) -> bytes:
        """The content of a checkpoint's catalogue file."""
        content = {"edition": self.edition, "descriptions": self.descriptions, "excludes": self.excludes}
        return gzip.compress(json.dumps(content, ensure_ascii=False).encode(), compresslevel=5, mtime=0)

    @classmethod
    def unpack(cls, packed: bytes) -> "Catalog":
        catalog = cls(**json.loads(gzip.decompress(packed)))
        catalog.__dict__["packed"] = packed
        return catalog


def _shared_head(descriptions: list[str]) -> str:
    columns = zip(*(text.replace(",", " ,").split() for text in descriptions if text), strict=False)
    words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    while words and _CONNECTIVE.fullmatch(words[-1]):
        words.pop()
    return " ".join(words).replace(" ,", ",")
