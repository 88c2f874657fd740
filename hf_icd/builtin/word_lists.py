"""The language packs' lists of abbreviations, synonyms and common conditions, fitted to a catalogue."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain

from hf_icd.builtin.terms import Term
from hf_icd.runtime.models.evidence.lexicon import Origin
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import SYSTEMS
from hf_icd.runtime.text.packs import word_list
from hf_icd.runtime.text.tokens import Tokeniser


def word_synonyms(language: str | None) -> dict[str, str]:
    """Give word → the catalogue's words for it."""
    return word_list(language, "synonyms")


def abbreviations(language: str | None) -> dict[str, str]:
    """Give abbreviation → what it stands for."""
    return word_list(language, "abbreviations")


def abbreviated(terms: Mapping[Term, int], tokeniser: Tokeniser) -> dict[Term, int]:
    """Give each term that spells out an abbreviation again, with the abbreviation: "CKD stage 3"."""
    by_word = defaultdict(list)
    for short, phrase in abbreviations(tokeniser.language.code).items():
        words = tokeniser.stems(phrase)
        by_word[max(words, key=len)].append((tokeniser.stems(short), set(words)))
    flag = Origin.COMMON.value
    common = {label for (label, _), origin in terms.items() if origin & flag}
    found: dict[Term, int] = {}
    for (label, stems), origin in terms.items():
        for abbreviation, spelled_out in chain.from_iterable(filter(None, map(by_word.get, stems))):
            if spelled_out.issubset(stems):
                term = label, tuple(dict.fromkeys([*abbreviation, *(s for s in stems if s not in spelled_out)]))
                found[term] = found.get(term, 0) | origin | flag * (label in common)
    return {term: origin for term, origin in found.items() if term not in terms}


def listed_names(catalog: Catalog, system: str, *languages: str | None) -> dict[str, list[str]]:
    """Give label → its usual names in these languages. Where an edition lacks a code, its parent there gets them."""
    names: dict[str, list[str]] = {}
    for language in dict.fromkeys(languages):
        for label, listed in word_list(language, f"names_{system}").items():
            choices = filter(None, (label, SYSTEMS[system].parent(label)))
            if known := next((code for code in choices if catalog.billable(code, system) is not None), None):
                names.setdefault(known, []).extend(listed.split("; "))
    return names
