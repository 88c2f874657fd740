"""The model-written lists of abbreviations, synonyms and common conditions."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from hf_icd.runtime.models.evidence.terms import Source, Term
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS
from hf_icd.runtime.text.tokens import stems_of

RESOURCES = Path(__file__).parent / "resources"
_NAMES = {(ICD10CM, "en"): "phrases_en.tsv", (ICD10CM, "es"): "phrases_es.tsv", (ICD10PCS, "es"): "procedures_es.tsv"}


def word_synonyms(language: str | None) -> dict[str, str]:
    """Give word → the catalogue's words for it; nothing for a language that has no list."""
    return _read(RESOURCES / f"words_{language}.tsv") if language in ("en", "es") else {}


def abbreviations(language: str | None) -> dict[str, str]:
    """Give abbreviation → what it stands for."""
    return _read(RESOURCES / "abbreviations_en.tsv") if language == "en" else {}


def abbreviated(terms: Mapping[Term, int], language: str | None) -> dict[Term, int]:
    """Give each term that spells out an abbreviation again, with the abbreviation: "CKD stage 3"."""
    by_word = defaultdict(list)
    for short, phrase in abbreviations(language).items():
        words = stems_of(phrase, language)
        by_word[max(words, key=len)].append((stems_of(short, language), set(words)))
    common = {label for (label, _), source in terms.items() if source & Source.COMMON.value}
    found: dict[Term, int] = {}
    for (label, stems), source in terms.items():
        for abbreviation, spelled_out in (entry for stem in stems for entry in by_word.get(stem, ())):
            if spelled_out.issubset(stems):
                term = label, tuple(dict.fromkeys([*abbreviation, *(s for s in stems if s not in spelled_out)]))
                found[term] = found.get(term, 0) | source | Source.COMMON.value * (label in common)
    return {term: source for term, source in found.items() if term not in terms}


def listed_names(catalog: Catalog, system: str, *languages: str | None) -> dict[str, list[str]]:
    """Give label → its usual names in these languages. Where an edition lacks a code, its parent there gets them."""
    names: dict[str, list[str]] = {}
    for file in (file for (own, language), file in _NAMES.items() if own == system and language in languages):
        for label, listed in _read(RESOURCES / file).items():
            known = [code for code in (label, label[:-1].rstrip(".")) if catalog.billable(code, system) is not None]
            if known:
                names.setdefault(known[0], []).extend(listed.split("; "))
    return names


def _read(path: Path) -> dict[str, str]:
    lines = (line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return {key: value for key, _, value in lines if not key.startswith("#")}
