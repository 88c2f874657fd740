"""Turn CMS's tables, index and keys, and a pack's names, into what the composition of procedures looks up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hf_icd.data.catalogs.pcs_files import Procedures
from hf_icd.runtime.guidelines.procedures.manual import value_of
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.terminology.pcs_tables import is_blank
from hf_icd.runtime.text.clinical.stems import Stemming

Names = Mapping[str, Sequence[str]]
_ASIDES = re.compile(r"\([^()]*\)|\b(?:Left|Right|Bilateral)\b")
_MARKS = re.compile(r"\((?:R|tm)\)", re.IGNORECASE)
_USED_IN = re.compile(r" (?:in|for)\b(?: [A-Z0-9].*)?$")  # "Hearing Device in Ear, Nose, Sinus"
_EITHER = re.compile(r"(\w+) and (\w+)")
_LONGEST_NAME = 7  # Stems.


def compile_manual(
    procedures: Procedures, stemming: Stemming, names: Names, operations: Names, values: Names, words: Names
) -> dict[str, Any]:
    """Give what a `Manual` is made from.

    Args:
        names: patterns → the names of an operation.
        operations: patterns → words that name an operation only beside a body part, such as "excision".
        values: a value's title → more names for it.
        words: a word → those that mean the same.
    """
    same = {stemming.stem(word): stemming.stem(usual) for usual, (own,) in words.items() for word in own.split()}
    indexed: dict[str, list[str]] = defaultdict(list)
    shorthand = {short.lower() for short in stemming.usage.shorthand}
    for title, labels in procedures.index.items():
        if _bare(title).strip().lower() not in shorthand:  # In notes, "IHD" is no dialysis.
            indexed[" ".join(sorted(labels, key=lambda label: (-len(label), label[2] != "T")))].append(_bare(title))
    sources = ((names, TermSource.CLINICAL), (operations, TermSource.TITLE), (indexed, TermSource.INDEX))
    by_stems: dict[frozenset[str], Term] = {}
    for listed, source in sources:  # A name belongs to the first list that has it.
        for term in _alike(_terms(listed, source, stemming), same):
            known = by_stems.setdefault(frozenset(term.stems), term)
            if known.source == source and term.target not in known.target.split():
                by_stems[frozenset(term.stems)] = known._replace(target=f"{known.target} {term.target}")
    droppable = {same.get(stem, stem) for stem in stemming.of_name(stemming.usage.words["operating_words"])}
    for term in [term for term in by_stems.values() if term.source == TermSource.CLINICAL]:
        if short := tuple(stem for stem in term.stems if stem not in droppable):  # A list has "PEG" for its placement.
            by_stems.setdefault(frozenset(short), term._replace(stems=short, source=TermSource.SHORTENED))
    return {
        "same": same,
        "tables": {str(year): tables for year, tables in procedures.tables.items()},
        "names": _packed(by_stems.values()),
        "values": _packed(_alike(_value_terms(procedures, stemming, values), same)),
    }


def _value_terms(procedures: Procedures, stemming: Stemming, listed: Names) -> Iterator[Term]:
    rows = (row for tables in procedures.tables.values() for table in tables.values() for row in table["rows"])
    titles = sorted({title for row in rows for axis in row for title in axis.values() if not is_blank(title)})
    named: dict[str, list[str]] = defaultdict(list)
    for title, names in (*procedures.keys.items(), *listed.items()):
        named[value_of(_USED_IN.sub("", title)).key] += map(_bare, names)
    droppable, not_alone = (set(stemming.of_name(stemming.usage.words[name])) for name in ("part_kinds", "no_values"))
    kinds = set(stemming.of_name(stemming.usage.words["bare_kinds"]))
    yield from (term for term in _terms(named, TermSource.CLINICAL, stemming) if not kinds.issuperset(term.stems))
    for title in titles:
        for wording in {_EITHER.sub(group, _ASIDES.sub(" ", title)) for group in (r"\1", r"\2")}:
            stems = stemming.of_name(wording)
            short = tuple(stem for stem in stems if stem not in droppable)
            for own, source in ((stems, TermSource.TITLE), (short, TermSource.SHORTENED)):
                if not not_alone.issuperset(own):
                    yield Term(own, value_of(title).key, source, False)


def _terms(names: Names, source: TermSource, stemming: Stemming) -> Iterator[Term]:
    for target, own in names.items():
        stemmed = (stemming.of_name(name) for name in own)
        yield from (Term(stems, target, source, False) for stems in stemmed if 0 < len(stems) <= _LONGEST_NAME)


def _alike(terms: Iterable[Term], same: Mapping[str, str]) -> Iterator[Term]:
    return (term._replace(stems=tuple(dict.fromkeys(same.get(stem, stem) for stem in term.stems))) for term in terms)


def _bare(title: str) -> str:
    return re.sub(r"\([^()]*\)", " ", _MARKS.sub("", title))


def _packed(terms: Iterable[Term]) -> dict[str, str]:
    distinct: dict[tuple[frozenset[str], str], Term] = {}
    for term in sorted(terms, key=lambda term: term.source):
        distinct.setdefault((frozenset(term.stems), term.target), term)
    counts = Counter(stem for stems, _ in distinct for stem in stems)
    ordered = (
        term._replace(stems=tuple(sorted(term.stems, key=lambda s: (counts[s], s)))) for term in distinct.values()
    )
    return dict(TermIndex.of(ordered).packed)
