"""Each quick way gives what the plain way does."""

import gc
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.memo import remembered
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.text.clinical import pieces, scanning
from hf_icd.runtime.text.clinical.scanning import Patterns, Scan
from tests.release.small_book import claim_notes

SEEDED = settings(derandomize=True, max_examples=300, deadline=None)
STEMS = st.sampled_from(["a", "ab", "a#1", "b", "-b", "c"])
TERMS = st.builds(
    Term,
    st.lists(STEMS, min_size=1, max_size=4, unique=True).map(tuple),
    st.sampled_from(["I10", "E11.9+N08", "a b"]),
    st.sampled_from(TermSource),
    st.booleans(),
)


def spans(matches):
    return [found.span() for found in matches]


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_scan_finds_what_each_pattern_does(language):
    book = unpack_book(packed_guidelines(language))
    text = pieces.fold_text("\n".join(text for text, _ in claim_notes(language)))
    scan, found = Scan(book.signals, text), 0
    for name in book.reader.usage.signals:
        expected = spans(book.pattern(name).finditer(text))
        assert spans(scan.finditer(name)) == expected, name
        for start, end in expected[:5]:
            for limits in ((start, end), (start + 1, end), (start, end - 1)):
                assert scan.has(name, *limits) == bool(book.pattern(name).search(text, *limits)), name
        found += bool(expected)
    assert found > 30


@SEEDED
@given(st.text("abc 12٣", max_size=20))
def test_a_scan_takes_any_kind_of_pattern(text):
    sources = ["ab?c", r"\bab+ \d", "(?:ab|ca){0,2}bc", r"[1-2]\d?a", "(?i)AB", ".b", "(?<!a)bb|c[ab]", "ab(?i:C)"]
    scan = Scan(Patterns({source: source for source in sources}), text)
    assert [spans(scan.finditer(own)) for own in sources] == [spans(re.finditer(own, text)) for own in sources]


def test_a_scan_needs_no_private_parser(monkeypatch):
    monkeypatch.delattr(scanning.re, "_parser")
    assert spans(Scan(Patterns({"gout": r"\bgout"}), "no gout").finditer("gout")) == [(3, 7)]


@SEEDED
@given(st.text("aZé1.-–( +)'s\n", max_size=16).map(lambda text: text.replace("Z", "a" * 59)), st.integers(0, 4))
def test_pieces_are_those_of_the_plain_pattern(text, start):
    expected = [own for own in re.compile(pieces._ANY_PIECE).finditer(text, start) if own[0][0] != "'"]
    starts, ends, written, _ = pieces.pieces_of(text, min(start, len(text)))
    assert [*zip(starts, ends, written, strict=True)] == [(*own.span(), own[0]) for own in expected]


@SEEDED
@given(st.lists(TERMS, max_size=12), st.lists(TERMS, max_size=12), st.frozensets(STEMS))
def test_the_index_gives_every_term_within_some_stems(first, second, stems):
    """A translated book appends its own lines to the English ones, so they are not in order."""
    packed = [TermIndex.of(terms).packed for terms in (first, second)]
    joined = {stem: "\n".join(own[stem] for own in packed if stem in own) for stem in packed[0] | packed[1]}
    assert sorted(TermIndex(joined).within(stems)) == sorted(own for own in first + second if stems >= {*own.stems})


def test_prepared_answers_are_those_that_each_edition_works_out(book):
    labels, plain = [*book.prepared["stems"]][::7], replace(book, prepared={})
    assert len(labels) > 1000
    for year in book.years:
        one, other = book.tabular(year), plain.tabular(year)
        for name in ("stems", "needed", "branches", "is_final"):
            assert [*map(getattr(one, name), labels)] == [*map(getattr(other, name), labels)], name
        categories = [*book.prepared["vocabulary"]][::7]
        assert [*map(one.vocabulary, categories)] == [*map(other.vocabulary, categories)]


def test_a_memo_is_bounded():
    asked = []
    double = remembered(lambda number: asked.append(number) or 2 * number, most=2)
    assert [*map(double, [1, 2, 1, 3, 1])] == [2, 4, 2, 6, 2]
    assert asked == [1, 2, 3, 1]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_it_was_found(coder, is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        coder("Gout.")
        with pytest.raises(KeyError), collector_paused():
            assert not gc.isenabled()
            raise KeyError
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
