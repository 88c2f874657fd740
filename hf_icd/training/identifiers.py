"""The words of a note that may tell who it is about. None of them may become a term."""

import re
from collections.abc import Container

import numpy as np

from hf_icd.runtime.text.passage import Passage
from hf_icd.runtime.text.tokens import fold

_LABELS = (
    r"patient|pt|(?:patient|pt|full|last|first|family)(?:'s)? ?name|name|surname|mrn|mr ?#|medical record"
    r"|record|account|acct|fin|csn|ssn|id|dob|(?:date of )?birth(?: ?date)?|address|phone|tel|e-?mail|attending"
    r"|provider|physician|surgeon|author|signed|dictated|transcribed|referred|pcp|guardian|next of kin"
    r"|contact|employer|insurance|member|paciente|nombre|apellidos?|nhc|dni|cip|nass|domicilio|direcci[oó]n|tel[eé]fono"
    r"|m[eé]dico|fdo|firmado|remitido"
)
_HEADER = re.compile(
    rf"(?:^|(?<=[\t|,;.] )|(?<=  )|(?<=\t))(?:{_LABELS})"
    r"(?: (?:by|no\.?|number|#|id|por))?\.? ?[:#][ \t]*(?P<value>[^\r\n.]{1,80})"
    r"|(?P<turned>^[ \t]*(?-i:[A-Z][\w'-]{1,30}, ?[A-Z][\w'-]{1,30}))(?=[^\r\n]{0,40}\d{4})"  # "DOE, JANE  4711"
    r"|\b(?:mr|mrs|ms|miss|dr|dra|sr|sra|dña)\b\.? (?P<titled>(?-i:(?:[A-ZÁÉÍÓÚÑ][\w'-]{1,30} ?){1,3}))",
    re.IGNORECASE | re.MULTILINE,
)
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d.*\d.*\d")
_CAPITALISED_NOUNS = ("de", "lb")  # Languages in which a capital tells no name.


def named_words(text: str) -> set[str]:
    """Give the folded words of header lines and of titled names. They count as identifiers all through the note."""
    return {fold(word) for found in _HEADER.finditer(text) for word in _WORD.findall(found[found.lastgroup or 0])}


def is_identifier(word: str, named: Container[str]) -> bool:
    return fold(word) in named or bool(_NUMBER.search(word))


def may_identify(text: str, passage: Passage, named: set[str], known: Container[str], language: str) -> np.ndarray:
    """Tell for each word whether it is an identifier, or is written as a name is.

    `known` are the catalogue's stems. One of them is no name at the start of a sentence, unless a capital follows.
    """
    written = [text[start:end] for start, end in zip(passage.starts.tolist(), passage.ends.tolist(), strict=True)]
    flags = np.array([is_identifier(word, named) for word in passage.words], dtype=bool)
    is_known = np.array([stem in known for stem in passage.stems], dtype=bool)
    touches_next = np.append(passage.starts[1:] - passage.ends[:-1] <= len(", "), False)
    is_odd_capitals = passage.is_upper & ~is_known & (passage.ends - passage.starts > 3)
    pairs = is_odd_capitals & np.roll(is_odd_capitals, -1) & touches_next  # "JANE ZORBAS"
    flags |= pairs | np.roll(pairs, 1)
    if language in _CAPITALISED_NOUNS:
        return flags
    is_title = np.array([word.istitle() and len(word) > 1 and word.isalpha() for word in written], dtype=bool)
    opens = np.diff(passage.sentence, prepend=-1) > 0
    return flags | (is_title & ~(opens & is_known & ~(np.roll(is_title, -1) & touches_next)))
