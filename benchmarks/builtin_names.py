"""The names that the built-in English coder is made from, as plain phrases for a matcher of literal text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from catalog_breadth import natural

from hf_icd.data.catalogs.index_entries import EXTERNAL_CAUSES, INDEX, NEOPLASMS, with_paths
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.runtime.guidelines.specifying import specify
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.stems import Stemming
from hf_icd.runtime.text.packs import names_in, usage_of

Named = tuple[str, str]  # A name and its label.
_UNSAID = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|\b(?:nos|nec|not elsewhere classified|initial encounter.*)\b"
    r"|,? unspecified (?:site|type|part|side|organism)$|\bunspecified\b"
)
_LATER_ENCOUNTER = re.compile(r", (?:subsequent encounter|sequela)")
# The columns of the neoplasm table.
_NEOPLASMS = (
    *("malignant neoplasm", "secondary malignant neoplasm", "carcinoma in situ"),
    *("benign neoplasm", "neoplasm of uncertain behavior", "neoplasm"),
)


def builtin_names(year: int) -> dict[str, str]:
    """Give name → its final code in an edition. A heading gets the code that the built-in coder takes by default.

    Of several codes with one name, the first source's has it, and there the most reported. Words that the built-in
    coder never codes alone, such as "disease", are left out.
    """
    terminology, usage = shipped_terminology(), usage_of("en")
    tabular = Tabular(terminology.catalog(year), terminology.reports, Stemming(usage))

    @cache
    def final(label: str) -> str | None:
        known = tabular.nearest(label)
        return known if not known or tabular.is_final(known) else specify(tabular, known, frozenset()).label

    names: dict[str, str] = {}
    not_alone = usage.listed("not_alone") | usage.listed("modifiers") | {""}
    for source in _sources(terminology, tabular.catalog.descriptions[ICD10CM]):
        for name, label in sorted(source, key=lambda named: -tabular.frequency(named[1])):
            if (phrase := as_written(name)) not in not_alone and (code := final(label)):
                names.setdefault(phrase, code)
    return names | dict(abbreviations(usage.shorthand, names))


def as_written(name: str) -> str:
    """Leave out what a note would not say: brackets, commas, "unspecified"."""
    return " ".join(_UNSAID.sub(" ", name.lower()).replace(",", " ").split())


def abbreviations(shorthand: Mapping[str, Sequence[Sequence[str]]], names: Mapping[str, str]) -> Iterator[Named]:
    """Give the shorthand that stands for a name whatever else the note says. It keeps its capitals."""
    for short, ((meaning, context), *others) in shorthand.items():
        if not others and not context.startswith("!") and (label := names.get(as_written(meaning))):
            yield short, label


def _sources(terminology: Terminology, descriptions: Mapping[str, str]) -> Iterator[Iterable[Named]]:
    """A description that differs from another only by a later encounter names nothing new."""
    yield _each(names_in("en", "clinical_names"))
    for kind in (INDEX, EXTERNAL_CAUSES):
        yield ((natural(path), path[-1].codes[0]) for path in with_paths(terminology.lists[kind]) if path[-1].codes[0])
    yield (
        (f"{kind} of {natural(path[1:])}", label)
        for path in with_paths(terminology.lists[NEOPLASMS])
        for kind, label in zip(_NEOPLASMS, path[-1].codes, strict=True)
        if label and path[1:]
    )
    yield ((title, label) for label, title in descriptions.items() if not _LATER_ENCOUNTER.search(title))
    yield _each(terminology.tabular.terms[ICD10CM])
    yield _each(terminology.names)


def _each(names: Mapping[str, Sequence[str]]) -> Iterator[Named]:
    return ((name, label) for label, own in names.items() for name in own)
