"""The words of a note that may tell who it is about. None of them may become a term."""

import re
from collections.abc import Container

import numpy as np

from hf_icd.runtime.text.passage import Passage
from hf_icd.runtime.text.tokens import fold

_LABELS = (
    r"patient|pt|(?:patient|pt|full|last|first|family)(?:'s)? ?name|name|surname|mrn|mr ?#|medical record"
    r"|record|account|acct|fin|csn|ssn|dob|(?:date of )?birth(?: ?date)?|address|phone|tel|e-?mail|attending"
    r"|provider|physician|surgeon|author|signed|dictated|transcribed|referred|pcp|guardian|next of kin"
    r"|contact|employer|insurance|member|paciente|nombre|apellidos?|nhc|dni|cip|nass|domicilio|direcci[oó]n|tel[eé]fono"
    r"|m[eé]dico|fdo|firmado|remitido"
)
_TITLE = r"(?:mr|mrs|ms|miss|dr|dra|sr|sra|dña|jr|st)"
_NAMINGS = tuple(
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # "Patient: Mr. John Q. Public", with any emphasis, and with the name on the next line too.
        rf"(?:^[^\w\r\n]{{0,12}}|(?<=[|,;.] )|(?<=  )|(?<=\t))(?:{_LABELS}|id(?=\W{{1,4}}\w{{0,4}}\d))"
        r"(?: (?:by|no\.?|number|#|id|por))?[.*_]{0,3} ?[:#][*_]{0,2}[ \t]{0,40}(?:\r?\n[ \t]{0,40})?"
        rf"(?=((?:\b(?:{_TITLE}|[a-z])\.|[^\r\n.]){{1,80}}))",
        r"^[ \t]{0,12}((?-i:[A-Z][\w'-]{1,30}, ?[A-Z][\w'. -]{1,30}?))"  # "DOE, JANE  00471100"
        r"[\W_]{1,12}(?:\w{1,4}\W{1,3})?[a-z]{0,3}[\d/-]{6}",
        rf"\b{_TITLE}\b\.? ((?-i:(?:[A-ZÁÉÍÓÚÑ][\w'-]{{0,30}}(?:(?<=\b[A-Z])\.)? ?){{1,3}}))",
    )
)
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"(?:\d\D*){4}")
_CAPITALISED_NOUNS = ("de", "lb")  # Languages in which a capital tells no name.


def named_words(text: str) -> set[str]:
    """Give the folded words of header lines and of titled names. They count as identifiers all through the note."""
    values = (found[1] for naming in _NAMINGS for found in naming.finditer(text))
    return {fold(word) for value in values for word in _WORD.findall(value) if len(word) > 1}


def has_identifier(phrase: str, named: Container[str]) -> bool:
    return any(_is_identifier(word, named) for word in _WORD.findall(phrase))


def _is_identifier(word: str, named: Container[str]) -> bool:
    return fold(word) in named or bool(_NUMBER.search(word))


def may_identify(text: str, passage: Passage, named: set[str], known: Container[str], language: str) -> np.ndarray:
    """Tell for each word whether it is an identifier, or is written as a name is.

    `known` are the catalogue's stems. One of them is no name at the start of a sentence, unless a capital follows.
    """
    written = [text[start:end] for start, end in zip(passage.starts.tolist(), passage.ends.tolist(), strict=True)]
    flags = np.array([_is_identifier(word, named) for word in passage.words], dtype=bool)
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
