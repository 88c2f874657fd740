"""What an operation's name says of its code, written as a pattern such as `0DB[EKN]8ZZ`.

Each of the seven places is a character, a class whose first member is the usual one, or `?` for any. A body part that
is `?` must be named by the note. In the last three places a lone character is only the usual value. A code after
`=` is exactly that code.
"""

import re
from functools import cache
from typing import NamedTuple

from hf_icd.runtime.terminology.pcs_tables import TABLE

ANY = "?"
_PLACE = re.compile(r"\[(\w+)\]|([\w?])")
_PLACES = len("0DTJ4ZZ")


class Pattern(NamedTuple):
    """Each place is its characters, or "" for any."""

    table: tuple[str, ...]
    part: str
    rest: tuple[str, ...]
    is_exact: bool = False

    def rank_of(self, table: str) -> int | None:
        """Give 0 for the usual table, more for a less usual one, and None for one that doesn't fit."""
        ranks = [place.find(character) if place else 0 for place, character in zip(self.table, table, strict=True)]
        return None if min(ranks) < 0 else sum(ranks)


@cache
def parse(written: str) -> Pattern:
    """A pattern may stop short, as the index's do."""
    places = [(several or one).strip(ANY) for several, one in _PLACE.findall(written)]
    places += [""] * (_PLACES - len(places))
    return Pattern(tuple(places[:TABLE]), places[TABLE], tuple(places[TABLE + 1 :]), written.startswith("="))


def alternatives(target: str) -> list[list[str]]:
    """A space parts the patterns of which one holds, and a `+` those of an operation that takes several codes."""
    return [choice.split("+") for choice in target.split()]
