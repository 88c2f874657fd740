"""All that the guidelines stage knows, as plain data. It is one file of a checkpoint."""

import gzip
import json
import re
import zlib
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, lru_cache
from typing import Any

from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.guidelines.network import Network
from hf_icd.runtime.guidelines.procedures.manual import Manual
from hf_icd.runtime.guidelines.terms import TermIndex
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.editions import changed
from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.pieces import Phrases
from hf_icd.runtime.text.clinical.reader import Reader
from hf_icd.runtime.text.clinical.scanning import Patterns
from hf_icd.runtime.text.clinical.usage import Usage

GUIDELINES_FILE = "guidelines.json.gz"
# Raise this when the code of `guidelines/` or `text/clinical/` codes any note differently, and keep the old way for
# the old version. Version 2 added procedures and glossed languages, which a book without their data does not run.
# Version 3 added `prepared`, and its reader evens out spaces and accents.
GUIDELINES_VERSION = 3
_NOT_A_LETTER = re.compile(r"[\W_]+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


@dataclass(eq=False)
class Book:
    """Treat it as frozen once it is in use.

    Attributes:
        usage: the language's `Usage`, as a dict. With an empty one, only the rules between codes apply.
        descriptions, changes, excludes, code_first, code_also, ages, sexes: see `Terminology` and `Catalog`.
        frequencies: label → the reports of it and of all below it.
        terms: a `TermIndex`, packed.
        optional: label → the stems that its index entries allow but don't need.
        sites: the stems of the parts of the body.
        links: label → [stems of another condition, the code for the two together], from "with" and "in".
        titles: a checksum of a description's words → its label.
        drugs: name → [the start of its code in the drug table, its code for long-term use or ""].
        tables: the code lists of the rules, from `rules.toml`.
        networks: name → the weights of a `Network`.
        procedures: what a `Manual` is made from.
        learned: in a book that training has fitted to a user's notes, the phrases that it added → their codes.
        prepared: what `Tabular.prepare` gave, where all editions agree. It only saves time.
    """

    version: int = GUIDELINES_VERSION
    usage: dict[str, Any] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    changes: dict[str, dict[str, str | None]] = field(default_factory=dict)
    excludes: dict[str, list[str]] = field(default_factory=dict)
    code_first: dict[str, list[str]] = field(default_factory=dict)
    code_also: dict[str, list[str]] = field(default_factory=dict)
    ages: dict[str, list[int]] = field(default_factory=dict)
    sexes: dict[str, str] = field(default_factory=dict)
    frequencies: dict[str, int] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    optional: dict[str, str] = field(default_factory=dict)
    sites: str = ""
    links: dict[str, list[list[str]]] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    drugs: dict[str, list[str]] = field(default_factory=dict)
    tables: dict[str, Any] = field(default_factory=dict)
    networks: dict[str, Any] = field(default_factory=dict)
    procedures: dict[str, Any] = field(default_factory=dict)
    learned: dict[str, list[str]] | None = None
    prepared: dict[str, dict[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tabular, self.stems, self.network = cache(self._tabular), cache(self._stems), cache(self._network)
        self.optional_stems, self.edits = cache(self._optional_stems), cache(self._edits)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Its caches can't be sent to another process."""
        return type(self), tuple(getattr(self, column.name) for column in fields(self))

    def __repr__(self) -> str:
        return f"Book(version={self.version}, editions={self.years})"

    @property
    def years(self) -> list[int]:
        return sorted(map(int, self.changes))

    @cached_property
    def differing(self) -> frozenset[str]:
        """The codes that are not final in the same way in all editions."""
        differing = {label for own in self.changes.values() for label in own if label not in self.descriptions}
        differing |= {code for label in differing for code in lineage(label) if self._is_leaf(code)}
        return frozenset(differing | {label for own in self.changes.values() for label in own if own[label] is None})

    def _is_leaf(self, label: str) -> bool:
        return any(self.tabular(year).is_final(label) for year in self.years)

    @cached_property
    def reader(self) -> Reader:
        return Reader(Usage.from_dict(self.usage), evens_text=self.version >= 3)

    @cached_property
    def signals(self) -> Patterns:
        """The language's patterns. They are searched for in `Case.lower`."""
        return Patterns(self.reader.usage.signals)

    @cached_property
    def index(self) -> TermIndex:
        return TermIndex(self.terms)

    @cached_property
    def site_stems(self) -> frozenset[str]:
        return frozenset(self.sites.split())

    @cached_property
    def drug_names(self) -> Phrases[list[str]]:
        return Phrases(self.drugs.items())

    @cached_property
    def manual(self) -> Manual:
        return Manual(self.procedures)

    @cached_property
    def sides_follow(self) -> bool:
        """Whether the language puts a side after its noun."""
        return "side" in self.reader.usage.listed("after_noun")

    def pattern(self, name: str) -> re.Pattern[str]:
        return self.signals.compiled(name)

    def _optional_stems(self, label: str) -> frozenset[str]:
        return frozenset(self.optional.get(label, "").split())

    def _edits(self, label: str) -> list[tuple[str | None, list[int] | None]]:
        """Give the sex and the ages that a code, or a heading above it, is limited to."""
        limits = ((self.sexes.get(code), self.ages.get(code)) for code in lineage(label))
        return [own for own in limits if any(own)]

    def _tabular(self, year: int) -> Tabular:
        base = Catalog({ICD10CM: self.descriptions}, None, self.excludes, {}, self.code_first, self.code_also)
        stemming = self.reader.stemming
        return Tabular(changed(base, self.changes[str(year)], year), self.frequencies, stemming, self.prepared)

    def _stems(self, name: str) -> frozenset[str]:
        """Give the stems of one of the code book's lists of words."""
        stemming = self.reader.stemming
        return frozenset(stem for word in stemming.usage.listed(name) for stem in stemming.of_name(word))

    def _network(self, name: str) -> Network:
        return Network(self.networks[name])

    def pack(self) -> bytes:
        content = {column.name: getattr(self, column.name) for column in fields(self)}
        return gzip.compress(json.dumps(content, separators=(",", ":")).encode(), compresslevel=5, mtime=0)


@lru_cache(maxsize=3)
@collector_paused(is_loading=True)
def unpack_book(packed: bytes) -> Book:
    """A model keeps its book packed, so that it pays only when it uses it, and models with the same one share it."""
    try:
        content = json.loads(gzip.decompress(packed))
        if content["version"] > GUIDELINES_VERSION:
            raise IcdError(
                f"This model has guidelines of version {content['version']} and this hf_icd has up to "
                f"{GUIDELINES_VERSION}: upgrade hf_icd."
            )
        return Book(**content)
    except IcdError:
        raise
    except (OSError, EOFError, ValueError, LookupError, TypeError, zlib.error):
        raise IcdError(f"This model's {GUIDELINES_FILE} is damaged: copy it again.") from None


def title_key(text: str) -> str:
    """Name a description, or a line that may be one, by its letters and digits."""
    if text.isascii():  # The same, ten times as quick.
        joined = text.lower().encode().translate(None, _ASCII_MARKS)
    else:
        joined = _NOT_A_LETTER.sub("", text.lower()).encode(errors="replace")
    return f"{zlib.crc32(joined):08x}{len(joined):x}"
