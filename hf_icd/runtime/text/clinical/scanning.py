"""Search one text for many patterns at once.

`re` tries every alternative of a pattern at every character, and a language has over a hundred patterns. So each is
reduced to the words that its matches open with. One pass finds all those words, and a pattern is tried only there.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from hf_icd.runtime.core.memo import remembered

_DIGIT = "0"  # In an opening, it stands for any digit.
_LONGEST_OPENING = 14  # Characters.
_MOST_OPENINGS = 60  # That may still grow. Each choice in a pattern multiplies them.
_ZERO_WIDTH = ("AT", "ASSERT", "ASSERT_NOT")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_ANY_DIGIT = re.compile(r"\d")


def longest_of(choices: Iterable[Sequence[str]]) -> str:
    """Give a pattern for any of some sequences of patterns, the longest first. What they share is tried only once."""
    rests: dict[str, list[Sequence[str]]] = defaultdict(list)
    may_end = False
    for choice in choices:
        if choice:
            rests[choice[0]].append(choice[1:])
        else:
            may_end = True
    if not rests:
        return "" if may_end else "(?!)"
    branches = [head + ("".join(own[0]) if len(own) == 1 else longest_of(own)) for head, own in rests.items()]
    return f"(?:{'|'.join(branches)}{'|' * may_end})" if may_end or len(branches) > 1 else branches[0]


def openings_of(pattern: str) -> frozenset[str] | None:
    """Give strings of which every match opens with one, or None if that would narrow the search too little."""
    parser = getattr(re, "_parser", None)  # It is not public, so a later Python may lack it.
    if parser is None or (parsed := parser.parse(pattern)).state.flags & re.IGNORECASE:
        return None
    whole: set[str] = set()
    openings = _grown({""}, parsed, whole) | whole
    return None if any(len(own) < 2 and own != _DIGIT for own in openings) else frozenset(openings)


def _grown(growing: set[str], steps: Any, whole: set[str]) -> set[str]:
    """Lengthen some openings by the steps of a parsed pattern. Those that can grow no more go to `whole`."""
    for step, value in steps:
        if not growing:
            break
        if step.name in _ZERO_WIDTH:
            continue
        if len(growing) > _MOST_OPENINGS:
            whole |= growing
            growing = set()
        elif step.name == "BRANCH":
            growing = set().union(*(_grown(growing, branch, whole) for branch in value[1]))
        elif step.name == "SUBPATTERN" and not value[1]:
            growing = _grown(growing, value[3], whole)
        elif step.name in _REPEATS:
            least, most, repeated = value
            once = _grown(growing, repeated, whole)
            whole |= once if most > 1 else set()
            growing = (set() if most > 1 else once) | (set() if least else growing)
        else:
            letters = _letters(value if step.name == "IN" else [(step, value)])
            longer = {own + letter for own in growing for letter in letters}
            whole |= {own for own in longer if len(own) == _LONGEST_OPENING} if letters else growing
            growing = {own for own in longer if len(own) < _LONGEST_OPENING}
    return growing


def _letters(members: Any) -> set[str]:
    """Give the characters of a parsed set, or none if they are many."""
    letters = set()
    for kind, value in members:
        if kind.name == "LITERAL":
            letters.add(_DIGIT if chr(value).isdecimal() else chr(value))
        elif str(value) == "CATEGORY_DIGIT" or (kind.name == "RANGE" and ord("0") <= value[0] <= value[1] <= ord("9")):
            letters.add(_DIGIT)
        else:
            return set()
    return letters


class Patterns:
    """Named patterns. One that is unknown matches nothing, and each is compiled when a text first needs it."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = {name: source.replace("\n", "") for name, source in sources.items()}
        self.compiled = cache(self._compiled)
        self.unindexed: set[str] = set()
        self._owners: dict[str, set[str]] = defaultdict(set)
        for name, source in self._sources.items():
            if (openings := openings_of(source)) is None:
                self.unindexed.add(name)
            for opening in openings or ():
                self._owners[opening].add(name)
        steps = ([r"\d" if letter == _DIGIT else re.escape(letter) for letter in own] for own in sorted(self._owners))
        self._opening = re.compile(f"(?=({longest_of(steps)}))")
        self._names = remembered(self._names_of, 20_000)

    def starts(self, text: str) -> dict[str, list[int]]:
        """Give name → the offsets at which its pattern might match, in order."""
        starts = defaultdict(list)
        for found in self._opening.finditer(text):
            start = found.start()
            for name in self._names(found[1]):
                starts[name].append(start)
        return starts

    def _compiled(self, name: str) -> re.Pattern[str]:
        return re.compile(self._sources.get(name, "(?!)"))

    def _names_of(self, longest: str) -> set[str]:
        opening = _ANY_DIGIT.sub(_DIGIT, longest)
        return set().union(*(self._owners.get(opening[:end], ()) for end in range(1, len(opening) + 1)))


class Scan:
    """One text. Its methods give what those of a compiled pattern would, and only `names` can be found in it."""

    def __init__(self, patterns: Patterns, text: str) -> None:
        self._patterns, self._text, self._starts = patterns, text, patterns.starts(text)
        self.names = patterns.unindexed.union(self._starts)

    def finditer(self, name: str) -> Iterator[re.Match[str]]:
        if name in self._patterns.unindexed:
            yield from self._patterns.compiled(name).finditer(self._text)
        elif name in self._starts:
            match, end = self._patterns.compiled(name).match, 0
            for start in self._starts[name]:
                if start >= end and (found := match(self._text, start)):
                    end = found.end()
                    yield found

    def has(self, name: str, start: int, end: int) -> bool:
        """Tell whether `search` finds a pattern between two offsets."""
        if (starts := self._starts.get(name)) is None:
            return name in self._patterns.unindexed and bool(
                self._patterns.compiled(name).search(self._text, start, end)
            )
        index = bisect_left(starts, start)
        while index < len(starts) and starts[index] < end:
            if self._patterns.compiled(name).match(self._text, starts[index], end):
                return True
            index += 1
        return False
