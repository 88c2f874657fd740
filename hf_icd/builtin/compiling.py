"""Compile the `Book` of the guidelines stage from the terminology, a language's pack and the shipped weights."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_icd.builtin.index_terms import TermBuilder
from hf_icd.builtin.procedure_terms import compile_manual
from hf_icd.data.catalogs.index_entries import DRUGS, with_paths
from hf_icd.data.catalogs.tabular_notes import references
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.runtime.guidelines.book import Book, title_key
from hf_icd.runtime.guidelines.procedures.coding import PROCEDURES
from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS
from hf_icd.runtime.text.clinical.stems import Stemming
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.packs import has_usage, list_rows, names_in, usage_of

RESOURCES = Path(__file__).with_name("resources")
_FOR_DESCRIPTIONS = (
    *("stop", "assumed", "residual", "left", "right", "both", "and", "or"),
    *("name_negations", "name_turns", "name_relational"),
)
_SHORTEST_DRUG = 5  # Letters, for a name from the official table.
_USUAL = 100  # Reports. Preparing the rarer codes too would slow every load.


def compile_book(terminology: Terminology, language: str | None) -> Book:
    """Give the English book. For a language with no clinical pack nothing is looked up: it holds the rules alone."""
    tabular, usage = terminology.tabular, usage_of(language)
    book = Book(
        descriptions=tabular.descriptions[ICD10CM],
        changes={str(year): changes for year, changes in terminology.changes.items()},
        excludes=tabular.excludes,
        code_first=tabular.code_first,
        code_also=tabular.code_also,
        ages=_inherited(terminology.ages, tabular.descriptions[ICD10CM]),
        sexes=_inherited(terminology.sexes, tabular.descriptions[ICD10CM]),
        frequencies=terminology.reports,
        tables=_tables(terminology),
        networks=networks_of("en"),
    )
    if not has_usage(language):
        english = usage_of("en")  # The descriptions are still English.
        words = {name: english.words[name] for name in _FOR_DESCRIPTIONS}
        return replace(
            book, usage=Usage(words=words, signals={"unspecified": english.signals["unspecified"]}).to_dict()
        )
    builder = TermBuilder(terminology, usage)
    book.usage = usage.to_dict()
    book.terms = dict(builder.index(names_in(language, "clinical_names"), book.frequencies).packed)
    book.optional = {label: " ".join(sorted(stems)) for label, stems in sorted(builder.optional.items()) if stems}
    book.sites = " ".join(sorted(builder.sites))
    book.links = dict(builder.links)
    book.titles = _titles(builder.descriptions, book.frequencies)
    book.drugs = dict(_official_drugs(terminology)) | dict(drugs_of(language))
    book.procedures = manual_of(terminology, builder.stemming)
    return replace(book, prepared=_prepared(book))


def _prepared(book: Book) -> dict[str, dict[str, str]]:
    changing = {label[:3] for changes in book.changes.values() for label in changes}
    categories, tabular = {label[:3] for label in book.descriptions} - changing, book.tabular(book.years[0])
    usual = (label for label, reports in book.frequencies.items() if reports >= _USUAL and label[:3] in categories)
    return tabular.prepare(sorted(categories), sorted(filter(tabular.has, usual)))


def networks_file(name: str) -> Path:
    return RESOURCES / f"networks_{name}.json"


def networks_of(language: str) -> dict[str, Any]:
    return json.loads(networks_file(language).read_bytes()) | json.loads(networks_file(PROCEDURES).read_bytes())


def manual_of(
    terminology: Terminology, stemming: Stemming, language: str | None = None, gloss: Callable[[str], str] = str
) -> dict[str, Any]:
    """Compile the procedures from the English lists, and from the glosses of another language's."""
    lists = []
    for name in ("procedure_names", "operations", "procedure_values", "procedure_words"):
        names = names_in("en", name)
        for key, own in names_in(language, name).items():
            names[key] = [*names.get(key, ()), *map(gloss, own)]
        lists.append(names)
    return compile_manual(terminology.procedures, stemming, *lists)


def _inherited(edits: Mapping[str, Any], labels: Mapping[str, str]) -> dict[str, Any]:
    """Give an edit to the highest heading all of whose final codes have it."""
    categories = {label[:3] for label in edits}
    near = [label for label in labels if label[:3] in categories]
    headings = {code for label in near for code in lineage(label)[1:]}
    below: dict[str, set[str]] = defaultdict(set)
    for label in set(near) - headings:
        for code in lineage(label):
            below[code].add(str(edits.get(label)))
    final = sorted(edits.keys() - headings)
    return {[code for code in lineage(label) if len(below[code]) <= 1][-1]: edits[label] for label in final}


def _tables(terminology: Terminology) -> dict[str, Any]:
    tables = tomllib.loads((RESOURCES / "rules.toml").read_text(encoding="utf-8"))
    classified = sorted(
        (-len(label), "-" in reference, label, reference)
        for label, names in terminology.tabular.terms[ICD10CM].items()
        for name in names
        if "classifiable to" in name
        for reference in references(name.partition("except")[0])
    )
    for _, _, label, reference in classified:
        if SYSTEMS[ICD10CM].is_family_history(label):
            tables["family_history"].append([reference, label])
        elif label.startswith(("Z85", "Z86.0")):
            tables["personal_history"].append([reference, label])
    return tables


def _titles(descriptions: Mapping[str, str], frequencies: Mapping[str, int]) -> dict[str, str]:
    """Of codes with the same description, the most reported has it, and a final code rather than its heading."""
    headings = {label[:-1].rstrip(".X") for label in descriptions}
    ordered = sorted(descriptions, key=lambda label: (label not in headings, frequencies.get(label, 0)))
    return {title_key(descriptions[label]): label for label in ordered}


def _official_drugs(terminology: Terminology) -> Iterator[tuple[str, list[str]]]:
    for path in with_paths(terminology.lists.get(DRUGS, ())):
        name, label = re.sub(r"\bNEC\b", "", path[0].title).strip().lower(), path[0].codes[0]
        if len(path) == 1 and "T36" <= label < "T51" and len(name) >= _SHORTEST_DRUG and name.isalpha():
            yield name, [label[:-1], ""]


def drugs_of(language: str | None) -> Iterator[tuple[str, list[str]]]:
    for names, stem, *status in list_rows(language, "drugs"):
        yield from ((name, [stem, "".join(status)]) for name in names.split("; "))
