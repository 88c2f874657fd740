"""Writing a card over an earlier one without losing what a person wrote in either.

A card is a list of parts: the keys of its metadata, and its paragraphs. A comment at its end holds the checksums of
the parts that were generated, and of the edits that the last save brought along. Any other part was written in place.
"""

import hashlib
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import yaml

from hf_icd.runtime.core.errors import IcdError, IcdWarning

CARD_FILE = "README.md"

_RECORD = "<!-- hf_icd card 1. Keep this line: it tells your edits from generated text. generated:{} brought:{} -->"
_RECORD_PATTERN = re.compile(r"<!-- hf_icd card 1\b.*? generated:([\w ]*) brought:([\w ]*) -->")
_METADATA = re.compile(r"\s*---\n(.*?)^---$", re.DOTALL | re.MULTILINE)
_KEY_START = re.compile(r"\n(?=[^\s#-])")
_SOURCE_LINE = re.compile(r'^source = "[^"\n]*"', re.MULTILINE)  # Where the usage snippet loads from.


@dataclass
class _Card:
    metadata: list[str]
    paragraphs: list[str]
    generated: list[str]
    brought: list[str]

    @classmethod
    def parse(cls, text: str) -> "_Card":
        record = _RECORD_PATTERN.search(text)
        generated, brought = record.groups() if record else ("", "")
        text = _RECORD_PATTERN.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n"))
        head = _METADATA.match(text)
        metadata = _KEY_START.split(head[1].strip()) if head else []
        paragraphs = text[head.end() if head else 0 :].strip("\n").split("\n\n")
        return cls([*filter(str.strip, metadata)], [*filter(str.strip, paragraphs)], generated.split(), brought.split())

    def checksums(self) -> list[str]:
        return [_checksum(part) for part in (*self.metadata, *self.paragraphs)]

    def edits(self) -> list[str]:
        return [checksum for checksum in self.checksums() if checksum not in self.generated]

    def __str__(self) -> str:
        head = ["\n".join(["---", *self.metadata, "---"])] if self.metadata else []
        record = _RECORD.format(" ".join(self.generated), " ".join(self.brought))
        return "\n\n".join([*head, *self.paragraphs, record]) + "\n"


def as_generated(text: str) -> str:
    """Mark a whole card as generated, so that later edits can be told from it."""
    card = _Card.parse(text)
    card.generated = card.checksums()
    return str(card)


def with_source(text: str, source: str) -> str:
    """Make the usage snippet load from `source`."""
    return _SOURCE_LINE.sub(f'source = "{source}"', text)


def with_metadata(text: str, values: dict[str, Any]) -> str:
    """Set metadata as a person would, so that it outlasts retraining. `tags` are added to those already there."""
    card = _Card.parse(text)
    parts = {_key(part): part for part in card.metadata}
    for key, value in values.items():
        if key == "tags":
            try:
                present = yaml.safe_load(parts.get(key, "tags:"))[key]
            except yaml.YAMLError as error:
                raise IcdError(f"The tags in {CARD_FILE} are not valid YAML: correct them.") from error
            value = list(dict.fromkeys([*as_list(present), *as_list(value)]))
        parts[key] = yaml.safe_dump({key: value}, allow_unicode=True).strip()
    card.metadata = list(parts.values())
    return str(card)


def as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def merge_cards(new_text: str | None, old_text: str | None, loaded_text: str | None = None) -> str | None:
    """Give the card to write where `old_text` lies. `loaded_text` is the card that the model got from that place.

    The result has the new card's generated parts, less those that a person removed, and the edits of both cards.
    """
    if not new_text and not old_text:
        return None
    if new_text == old_text:
        return old_text
    new, old = _Card.parse(new_text or ""), _Card.parse(old_text or "")
    if old.paragraphs and not old.generated and (new.generated or not new_text):
        if new.generated:
            message = f"The {CARD_FILE} already there is not a generated card, and was kept: delete it to get one."
            warnings.warn(message, IcdWarning, stacklevel=2)
        return old_text

    in_old, in_new, new_edits = set(old.checksums()), set(new.checksums()), new.edits()
    loaded = set(_Card.parse(loaded_text or "").edits()) if new.generated == old.generated else set()
    removed = {*old.generated, *old.brought, *loaded} - in_old
    # An edit that the new card lacks was taken back only if that card is a later state of the one that brought it.
    taken_back = old.brought if new_edits and new.generated == old.generated else []
    outdated = {*old.generated, *taken_back, *loaded} - in_new
    if set(old.generated) - in_old - set(new.generated) and old.edits():
        message = f"You edited a part of {CARD_FILE} that was now generated anew. Your text is kept: check its facts."
        warnings.warn(message, IcdWarning, stacklevel=2)

    metadata = {_key(part): "" if _checksum(part) in outdated else part for part in old.metadata}
    for part in new.metadata:
        if _checksum(part) not in removed and (not metadata.get(_key(part)) or _checksum(part) in new_edits):
            metadata[_key(part)] = part
    paragraphs = _interleave(old.paragraphs, new.paragraphs, outdated, removed | in_old)
    return str(_Card([*filter(None, metadata.values())], list(paragraphs), new.generated, new_edits))


def _interleave(old: list[str], new: list[str], skip_old: set[str], skip_new: set[str]) -> Iterator[str]:
    matcher = SequenceMatcher(None, [*map(_checksum, old)], [*map(_checksum, new)], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield from (part for part in new[new_start:new_end] if _checksum(part) not in skip_new)
        yield from (part for part in old[old_start:old_end] if _checksum(part) not in skip_old)


def _key(part: str) -> str:
    return part.partition(":")[0]


def _checksum(part: str) -> str:
    content = _SOURCE_LINE.sub("", part).strip()
    if re.match(r"[a-z_-]+:", content):  # The Hub's metadata editor lays out every key anew.
        with suppress(yaml.YAMLError, TypeError, ValueError):
            content = json.dumps(yaml.safe_load(content), sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:8]
