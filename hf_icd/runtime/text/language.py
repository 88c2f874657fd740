"""A language as data: all that the analyser knows of it. A checkpoint stores its own.

Words are lower case and without accents (but ñ stays). An underscore joins the words of a phrase.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from hf_icd.runtime.core.errors import IcdError, check_choice

# Found in every sentence. Where two kinds have the same phrase, the earlier wins.
MARKED_CUES = (
    "negation",  # Denies the first item after it: "no".
    "denial",  # Denies the whole list after it: "denies".
    "exclusion",  # Denies what stands before it, or else what follows: "ruled out".
    "absence",  # Follows a finding, and only informs the ranker: "normal".
    "prefix",  # Denies the next word: "non".
    "inert",  # Looks like a negation and is none: "not ruled out".
    "turn",  # Ends the reach of every cue: "but".
    "and",
    "or",
    "relative",  # "mother"
    "family",  # "family history"
    "informant",  # After a relative, returns to the patient: "noticed".
    "hypothesis",  # "possible"
    "history",  # "previous"
    "left",
    "right",
    "both",
)
# Single words that a rule looks up where it needs them.
HELPER_CUES = (
    "answer",  # Closes a finding and denies it: "HIV *negative*".
    "marker",  # What can be negative in a condition that the patient has: "HER2".
    "aside",  # A denied item that opens no list: "no *allergies*, diabetes, asthma".
    "qualifier",  # A denied item that is part of a name: "COPD without *exacerbation*".
    "plural",  # Makes an exclusion cover two items: "*were* ruled out".
    "affected",  # "her mother *had*"
    "whose",  # "gout *in* her mother"
    "escort",  # "brought *by* her mother"
)
CUE_KINDS = (*MARKED_CUES, *HELPER_CUES)
SIDES = ("left", "right", "both")
_NEVER = "(?!)"


@dataclass(frozen=True)
class Language:
    """Every field may be left out. With none, matching is language-neutral.

    A checkpoint lacks the fields that were added after it, so a field's default must always mean "no such rule".

    Attributes:
        code: its ISO 639 code. A pack has this from the name of its folder.
        stemmer: the name or language code of a Snowball stemmer.
        stems_folded: stem words without their accents, which notes often leave out, and leave short words whole.
        numerals: word → digit.
        stop: words that no term needs.
        name_stop: more such words, in the names of codes only.
        bridges: words that may stand between a cue and what it governs: "no *evidence of* fever".
        cues: kind → phrases.
        has_bare_lists: whether "no fever, chills, nausea" denies all three. Spanish would say "ni".
        graded: words whose number tells codes apart: "type 1".
        roots, suffixes: Greek and Latin word parts → their plain words, so that "gonalgia" can match "pain in knee".
        filler: a verbose pattern for the parts of a description that a note would not say.
        unspecified, other: patterns that mark the two kinds of residual code.
    """

    code: str = ""
    stemmer: str = ""
    stems_folded: bool = False
    numerals: dict[str, str] = field(default_factory=dict)
    stop: frozenset[str] = frozenset()
    name_stop: frozenset[str] = frozenset()
    bridges: frozenset[str] = frozenset()
    cues: dict[str, frozenset[str]] = field(default_factory=dict)
    has_bare_lists: bool = False
    graded: frozenset[str] = frozenset()
    roots: dict[str, str] = field(default_factory=dict)
    suffixes: dict[str, str] = field(default_factory=dict)
    filler: str = _NEVER
    unspecified: str = _NEVER
    other: str = _NEVER

    def cue(self, kind: str) -> frozenset[str]:
        return self.cues.get(kind, frozenset())

    def stemming_like(self, other: "Language") -> "Language":
        """Give this language with another's stems."""
        return replace(self, stemmer=other.stemmer, stems_folded=other.stems_folded, numerals=other.numerals)

    def to_dict(self) -> dict[str, Any]:
        """Give the form of a pack's file and of a checkpoint, in which a set of words is one string."""
        return {column.name: _stored(getattr(self, column.name)) for column in fields(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Language":
        blank, values = vars(cls()), dict(stored)
        for name, value in stored.items():
            check_choice("entry of a language pack", name, blank)
            if type(value) is not (wanted := type(_stored(blank[name]))):
                raise IcdError(f"The entry {name!r} of a language pack must be of type {wanted.__name__}.")
            if isinstance(value, dict) and not all(isinstance(words, str) for words in value.values()):
                raise IcdError(f"Under {name!r} in a language pack, write each entry's words as one string.")
            if isinstance(blank[name], frozenset):
                values[name] = frozenset(value.split())
        for kind in stored.get("cues", ()):
            check_choice("kind of cue", kind, CUE_KINDS)
        values["cues"] = {kind: frozenset(words.split()) for kind, words in stored.get("cues", {}).items()}
        return cls(**values)


def _stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _stored(item) for key, item in value.items()}
    return " ".join(sorted(value)) if isinstance(value, set | frozenset) else value
