"""How clinical notes are written in one language, as data. A checkpoint stores its own."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from hf_icd.runtime.core.errors import check_choice


@dataclass(frozen=True)
class Usage:
    """Every field may be left out, and its default means "no such rule". Phrases are lower case, and `|` parts them.

    Attributes:
        headings: kind of section → its headings.
        cues: kind → the phrases that give words a status or end its reach; see `statuses.py`.
        words: name → words that the code of one step asks for, such as `stop` or `left`.
        signals: name → a pattern for a statement that a rule asks for, such as "weeks". None may be slow on long text.
        suffixes: ending → what replaces it in a stem. The longest that leaves four letters is taken.
        numerals: word → digits.
        grades: word → the grading word that a bare number after it stands for: "diabetes 2".
        rewrites: phrase → the words that are read in its place, in notes and in the names of codes alike.
        shorthand: abbreviation → its meanings, each with the words of which the note must have one, if any. One that
            is written with capitals matches only so.
        same: stem → the stem that stands for it everywhere.
        implies: word → words that it also counts as, in a note only: a calf is part of the lower leg.
        drops_accents: whether headings and signals are written without accents, and match a text that has them.

    A language other than English is glossed, since the code book is English. It has these too:
        english: the `Usage` by which the glosses are stemmed, as a dict.
        glossary: phrase → its English words.
        contractions: word → the word that it counts as in the glossary: "del" is "de".
        respellings: pattern → what replaces it, in turn, so that cognates are spelled alike.
        cognates: a root, so spelled → the English words that have it.
    """

    headings: dict[str, str] = field(default_factory=dict)
    cues: dict[str, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    suffixes: dict[str, str] = field(default_factory=dict)
    numerals: dict[str, str] = field(default_factory=dict)
    grades: dict[str, str] = field(default_factory=dict)
    rewrites: dict[str, str] = field(default_factory=dict)
    shorthand: dict[str, list[list[str]]] = field(default_factory=dict)
    same: dict[str, str] = field(default_factory=dict)
    implies: dict[str, str] = field(default_factory=dict)
    drops_accents: bool = False
    english: dict[str, Any] = field(default_factory=dict)
    glossary: dict[str, str] = field(default_factory=dict)
    contractions: dict[str, str] = field(default_factory=dict)
    respellings: dict[str, str] = field(default_factory=dict)
    cognates: dict[str, str] = field(default_factory=dict)

    def listed(self, name: str) -> frozenset[str]:
        return frozenset(self.words.get(name, "").split())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Usage":
        for name in stored:
            check_choice("entry of a clinical language pack", name, cls.__dataclass_fields__)
        return cls(**stored)


def phrases_of(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split("|") if phrase.strip()]
