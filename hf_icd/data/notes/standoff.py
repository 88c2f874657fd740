"""Parsing brat's `.ann` files into entities, each with all that other lines say of it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hf_icd.data.files.sources import FileFault
from hf_icd.runtime.core.interface import Span

_ENTITY = re.compile(r"(T\w+)\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")
_NOTE = re.compile(r"#\w*\s+\S+ (\S+)\s(.*)")
_REFERENCE = re.compile(r"N\w+\s+\S+ (\S+) (?:([^\s:]+):)?(\S+)(?:\s(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\w*\s+(\S+) ([TE]\w+)(?:\s+(\S+))?")
_EVENT = re.compile(r"(E\w+)\s+[^\s:]+:(T\w+).*")
_RELATION = re.compile(r"R\w*\s+(\S+) \w+:(\w+) \w+:(\w+)")
_OTHER_LINE = re.compile(r"[REAM*#]\w*\s.*")
Pairs = list[tuple[int, int]]


@dataclass
class Entity:
    """`is_broken` marks one whose quoted words run over a line break. An empty one has no `spans`."""

    place: str
    type: str
    spans: list[Span]
    is_broken: bool = False
    references: list[tuple[str, str, str]] = field(default_factory=list)  # database, id, text
    remarks: list[str] = field(default_factory=list)
    attributes: list[tuple[str, str]] = field(default_factory=list)  # name, value
    relations: list[str] = field(default_factory=list)


def read_entities(lines: Iterable[str], text: str, name: str) -> Iterable[Entity]:
    entities: dict[str, Entity] = {}
    links, triggers, note, rest = [], {}, _Text(text), deque[str]()
    for number, line in enumerate(lines, 1):
        place, line = f"{name}, line {number}", line.strip()
        if not line or _goes_on(line.split(), rest):
            continue
        if found := _ENTITY.fullmatch(line):
            spans, words = note.locate(found[3], (found[4] or "").split(), place)
            entities[found[1]], rest = Entity(place, found[2], spans, bool(words)), deque(words)
        elif found := _EVENT.fullmatch(line):
            triggers[found[1]] = found[2]
        elif found := next(filter(None, (p.fullmatch(line) for p in (_REFERENCE, _NOTE, _ATTRIBUTE, _RELATION))), None):
            links.append((place, found))
        elif not _OTHER_LINE.fullmatch(line):
            raise FileFault(place, "It is not a brat annotation: fix or remove the line.")
    named = entities | {event: entities[trigger] for event, trigger in triggers.items() if trigger in entities}
    for place, link in links:
        _attach(link, named, place)
    return entities.values()


def _goes_on(words: list[str], rest: deque[str]) -> bool:
    """Tell whether a line holds the next of an entity's words, and take those off."""
    if rest and all(rest and rest.popleft() == word for word in words):
        return True
    rest.clear()
    return False


def _attach(link: re.Match[str], entities: dict[str, Entity], place: str) -> None:
    if link.re is _ATTRIBUTE:
        if link[2] in entities:
            entities[link[2]].attributes.append((link[1], link[3] or ""))
    elif link.re is _RELATION:
        for end in filter(entities.__contains__, (link[2], link[3])):
            entities[end].relations.append(link[1])
    elif link[1] not in entities:
        if re.fullmatch(r"T\d{1,9}", link[1]):
            raise FileFault(place, f"It refers to {link[1]}, which the file doesn't have: fix or remove the line.")
    elif link.re is _NOTE:
        entities[link[1]].remarks.append(link[2])
    else:
        entities[link[1]].references.append((link[2] or "", link[3], (link[4] or "").strip()))


@dataclass
class _Text:
    text: str

    def locate(self, offsets: str, quoted: list[str], place: str) -> tuple[list[Span], list[str]]:
        """Give an entity's spans, and its words past a line break if the quoted ones stop there."""
        pairs = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
        pairs = [(start, end) for start, end in pairs if start != end]
        for moved in self._placings(pairs) if pairs else [pairs]:
            if all(0 <= start < end <= len(self.text) for start, end in moved):
                covered = " ".join(self.text[start:end] for start, end in moved)
                words, spans = covered.split(), [Span(start=start, end=end) for start, end in moved]
                if not quoted or not pairs or words == quoted:
                    return spans if words else [], words if not quoted and covered[:1] in ("\r", "\n") else []
                if covered.splitlines()[0].split() == quoted:
                    return spans, words[len(quoted) :]
        raise FileFault(place, "Its offsets don't give its words in the .txt file: use the text that was annotated.")

    def _placings(self, pairs: Pairs) -> Iterator[Pairs]:
        """Yield the offsets as they are, then as they would be had the file's line endings or its BOM changed since."""
        yield pairs
        yield [(start - 1, end - 1) for start, end in pairs]
        if all(max(pair) < len(self._positions) for pair in pairs):
            yield [(self._positions[start], self._positions[end]) for start, end in pairs]

    @cached_property
    def _positions(self) -> list[int]:
        if "\r\n" in self.text:
            return [match.start() for match in re.finditer(r"\r\n|.|\Z", self.text, re.DOTALL)]
        return [index for index, letter in enumerate(self.text + " ") for _ in range(1 + (letter == "\n"))]
