"""The model-written lists of abbreviations, synonyms and common conditions."""

from pathlib import Path

from hf_icd.runtime.catalog import Catalog
from hf_icd.runtime.codes import ICD10CM

RESOURCES = Path(__file__).parent / "resources"


def word_synonyms(language: str | None) -> dict[str, str]:
    """Give word → the catalogue's words for it; nothing for a language that has no list."""
    return _read(RESOURCES / f"words_{language}.tsv") if language in ("en", "es") else {}


def common_names(catalog: Catalog) -> dict[str, list[str]]:
    """Give diagnosis label → its usual English names. Where an edition lacks a code, its parent there gets them."""
    names: dict[str, list[str]] = {}
    for label, listed in _read(RESOURCES / "phrases_en.tsv").items():
        known = [code for code in (label, label[:-1].rstrip(".")) if catalog.billable(code, ICD10CM) is not None]
        if known:
            names.setdefault(known[0], []).extend(listed.split("; "))
    return names


def _read(path: Path) -> dict[str, str]:
    lines = (line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return {key: value for key, _, value in lines if not key.startswith("#")}
