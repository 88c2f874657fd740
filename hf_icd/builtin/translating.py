"""Make another language's `Book` from the English one: its notes are glossed, and its own names are added."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hf_icd.builtin.compiling import drugs_of, manual_of, networks_of
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.text.clinical.glossing import Glossing
from hf_icd.runtime.text.clinical.stems import WITHOUT, Stemming
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.packs import names_in, usage_of

_WORD = re.compile(r"[a-z]{4,}")
_MOST_COGNATES = 4
_SHORTEST_DRUG = 7  # Letters. A shorter English brand, such as Actos, may be an ordinary word.


def translate_book(english: Book, terminology: Terminology, language: str) -> Book:
    usage = usage_of(language)
    stemming = Stemming(Usage.from_dict(usage.english))
    usage = replace(usage, cognates=_cognates(terminology, Glossing(usage, stemming), stemming))
    glossing = Glossing(usage, stemming)
    return replace(
        english,
        usage=usage.to_dict(),
        terms=_with_names(english, language, glossing, stemming),
        drugs={name: own for name, own in english.drugs.items() if len(name) >= _SHORTEST_DRUG}
        | dict(drugs_of(language)),
        networks=networks_of(language),
        procedures=manual_of(terminology, stemming, language, glossing.in_english),
    )


def _cognates(terminology: Terminology, glossing: Glossing, stemming: Stemming) -> dict[str, str]:
    """Give root → the code book's commonest words that have it."""
    counts = Counter(word for text in _english_texts(terminology) for word in _WORD.findall(text.lower()))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        if stem := stemming.stem(word):
            found[glossing.root(word)].setdefault(stem, word)
    return {root: " ".join(list(words.values())[:_MOST_COGNATES]) for root, words in sorted(found.items())}


def _english_texts(terminology: Terminology) -> Iterator[str]:
    tabular, procedures = terminology.tabular, terminology.procedures
    yield from {clause for own in tabular.descriptions.values() for text in own.values() for clause in text.split(", ")}
    yield from (f"{entry.title} {entry.modifiers}" for entries in terminology.lists.values() for entry in entries)
    lists = [names_in("en", name) for name in ("clinical_names", "procedure_names", "operations", "procedure_values")]
    for names in (*lists, *tabular.terms.values(), terminology.names, procedures.keys):
        yield from (" ".join(own) for own in names.values())
    yield from (*procedures.index, *procedures.keys)
    rows = (row for tables in procedures.tables.values() for table in tables.values() for row in table["rows"])
    yield from {title for row in rows for axis in row for title in axis.values()}


def _with_names(english: Book, language: str, glossing: Glossing, stemming: Stemming) -> dict[str, str]:
    """A name whose gloss loses its meaning, and is left with only a site or a modifier, is no term."""
    vague = english.site_stems | english.stems("modifiers")
    terms: dict[frozenset[str], Term] = {}
    for name in ("clinical_names", "names_icd10cm"):
        for label, names in names_in(language, name).items():
            for gloss in map(glossing.in_english, names):
                stems = sorted(stemming.of_name(gloss), key=lambda stem: (len(english.terms.get(stem, "")), stem))
                said = {stem for stem in stems if not stem.startswith(WITHOUT)}
                if not (said <= vague or (len(said) == 1 and said <= english.stems("not_alone"))):
                    terms.setdefault(
                        frozenset(stems), Term(_rarest_first(english, stems), label, TermSource.CLINICAL, True)
                    )
    added = TermIndex.of(terms.values()).packed
    return english.terms | {stem: "\n".join(filter(None, (english.terms.get(stem), added[stem]))) for stem in added}


def _rarest_first(english: Book, stems: list[str]) -> tuple[str, ...]:
    """Modifiers are common, though few terms are stored under them."""
    return tuple(sorted(stems, key=lambda stem: stem in english.stems("modifiers") or stem.startswith(WITHOUT)))
