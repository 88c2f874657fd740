"""Noticing that notes are not in the language expected. The word lists are model-written."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse, islice, repeat

from hf_icd.runtime.core.errors import IcdWarning

LANGUAGES = {
    "en": ("English", "the and of with was is to for on has had at she he from were in no a patient"),
    "es": ("Spanish", "el la los las de del y con en que por para una un se sin al su es no a paciente años"),
    "pt": ("Portuguese", "o os de do da dos das e com em que por para uma um se sem ao não no na a foi paciente anos"),
    "ca": ("Catalan", "el la els les de del i amb en que per una un es sense al no a pacient anys"),
    "fr": ("French", "le la les de des du et avec en que pour une un est sans au pas il elle à a patient ans"),
    "it": ("Italian", "il la le di del della e con in che per una un si senza al non è a da paziente anni"),
    "de": ("German", "der die das und mit von bei im in ist wurde eine ein keine nicht zu auf patient"),
    "nl": ("Dutch", "de het een en met van bij in is werd geen niet voor op te patiënt"),
}
_WORDS = {code: words.split() for code, (_, words) in LANGUAGES.items()}
_SPANISH_SPELLING = re.compile(r"ñ|ción$|sión$|[^aeiou]ía$|(?:ón|ót|ít|át)ic[oa]s?$")
_SPELLING_WORTH = 2


def other_coder(is_builtin: bool) -> str:
    """Say what to do about notes in another language than a coder's."""
    trained = "a --model that was trained in that language"
    return (
        f'use --language en or --language es (language="es" in Python), or {trained}'
        if is_builtin
        else f"use {trained}"
    )


def warn_of_language(texts: Iterable[str], language: str | None, fix: str) -> None:
    if remark := language_remark(texts, language, fix):
        warnings.warn(remark, IcdWarning, stacklevel=2)


def language_remark(texts: Iterable[str], language: str | None, fix: str) -> str | None:
    """Say so if the first notes have far more of another language's commonest words, or another alphabet."""
    if language not in LANGUAGES:
        return None
    sample = " ".join(text[:2000] for text in islice(texts, 200)).lower()
    words = Counter(re.findall(r"[a-z_]+" if sample.isascii() else r"[^\W\d]+", sample))  # The first is quicker.
    counts = {code: sum(map(words.get, common, repeat(0))) for code, common in _WORDS.items()}
    foreign = [*filterfalse(str.isascii, words)]
    counts["es"] += _SPELLING_WORTH * sum(bool(_SPANISH_SPELLING.search(word)) for word in foreign)
    best = max(counts, key=counts.__getitem__)
    if sum(words[word] for word in foreign if word[0] > "\u036f") > words.total() / 2:
        found = "another language"
    elif counts[best] >= 2 * counts[language] + 3:
        found = LANGUAGES[best][0]
    else:
        return None
    return f"The text looks like {found}, not {LANGUAGES[language][0]}: {fix}."
