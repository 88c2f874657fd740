"""Greek and Latin word parts, so that "nephrectomy" and "gonalgia" can match descriptions in plain words."""

import re
from collections.abc import Mapping

from hf_icd.runtime.text.language import Language

# Spellings that differ between languages and their variants: "haemorrhage", "hemorrhage", "hemorragia".
_RESPELLINGS = {"ph": "f", "th": "t", "ch": "c", "qu": "c", "k": "c", "y": "i", "ae": "e", "oe": "e", "rh": "r"}
_RESPELL = re.compile("|".join(_RESPELLINGS))
_DOUBLED = re.compile(r"(.)\1")


def respell(word: str) -> str:
    """Spell a folded word in a way that its cognates share."""
    return _DOUBLED.sub(r"\1", _RESPELL.sub(lambda match: _RESPELLINGS[match[0]], word))


class Roots:
    """A language's word parts. A root opens a word, or follows a joining "o" or a prefix."""

    def __init__(self, language: Language) -> None:
        self._roots, self._suffixes = _by_part(language.roots), _by_part(language.suffixes)
        self._root = re.compile(rf"(?:^|(?<=...o)|(?<=intra)|(?<=peri)|(?<=para))({_any_of(self._roots)})")
        self._suffix = re.compile(rf"({_any_of(self._suffixes)})[a-z]{{0,4}}$")

    def plain_words(self, word: str) -> str:
        """Say a folded word's parts plainly: "gastralgia" gives "stomach pain"."""
        spelled = respell(word)
        found = [self._roots[root] for root in self._root.findall(spelled)]
        suffix = self._suffix.search(spelled)
        return " ".join([*found, self._suffixes[suffix[1]]] if suffix else found)


def _by_part(meanings: Mapping[str, str]) -> dict[str, str]:
    return {respell(part): meaning for parts, meaning in meanings.items() for part in parts.split()}


def _any_of(parts: Mapping[str, str]) -> str:
    return "|".join(map(re.escape, sorted(parts, key=len, reverse=True))) or "(?!)"
