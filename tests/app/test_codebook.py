from functools import cache

import pytest

from hf_icd.app.book_search import BookSearch
from hf_icd.app.codebook import Codebook
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.excludes1 import Conflict, find_conflicts
from hf_icd.runtime.terminology.catalog import Catalog
from tests.app.support import CATALOG

CODEBOOK = Codebook(CATALOG, ["icd10cm", "icd10pcs"], labels=["B02.0"])


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("e112", ["E11.2", "E11.21"]),
        ("E11.- kidney", ["E11.2"]),
        ("b020", ["B02.0", "B020ZZZ"]),
        ("b02.0", ["B02.0"]),
        ("hypert", ["I10", "I15.0"]),
        ("DIABETES, type 1", ["E10.9", "E10"]),
        ("meniere", ["H81.0"]),
        ("tension", []),
        (" .* ", []),
        ("", []),
    ],
)
def test_search(query, labels):
    assert [entry.label for entry in CODEBOOK.search(query, 10)] == labels


@cache
def builtin(language):
    systems = ("icd10cm", "icd10pcs")
    knowledge = BookSearch(unpack_book(packed_guidelines(language)), systems)
    return Codebook(builtin_catalog(systems), systems, language=language, knowledge=knowledge)


@pytest.mark.parametrize(
    ("language", "query", "label"),
    [
        ("en", "HTN", "I10"),
        ("en", "uti", "N39.0"),
        ("en", "Heart attack", "I21.9"),
        ("en", "STEMI", "I21.3"),
        ("en", "NSTEMI", "I21.4"),
        ("en", "PE", "I26.99"),
        ("en", "pe", "I26.99"),
        ("en", "GI bleed", "K92.2"),
        ("en", "HLD", "E78.5"),
        ("en", "osteoarthritis of the left knee", "M17.12"),
        ("en", "diabetes with kidney disease", "E11.22"),
        ("en", "pneum", "J18.9"),
        ("en", "lap chole", "0FT44ZZ"),
        ("es", "artrosis de rodilla izquierda", "M17.12"),
        ("es", "biopsia hepática", "0FB03ZX"),
    ],
)
def test_search_knows_what_the_coder_knows(language, query, label):
    assert builtin(language).search(query, 5)[0].label == label


def test_an_operation_without_its_body_part_gives_its_codes():
    found = builtin("es").search("biopsia", 20)
    assert [entry.label[2] + entry.label[-1] for entry in found] == ["BX"] * 20  # Excision, diagnostic.


def test_billable_codes_come_before_headings():
    found = [entry.billable for entry in builtin("en").search("chest pain", 20)]
    assert found == sorted(found, reverse=True) != [True] * len(found)


@pytest.mark.parametrize(
    ("code", "query", "nearest"),
    [
        ("M17.12", "", "M17.11"),
        ("S72.001A", "", "S72.002A"),
        ("E11.2", "", "E11.21"),
        ("E11.9", "chronic kid", "E11.22"),
        ("0FT44ZZ", "open", "0FT40ZZ"),
    ],
)
def test_the_other_side_and_the_billable_children_are_the_nearest_relatives(code, query, nearest):
    assert builtin("en").relatives(code, query, 5)[0].label == nearest


def test_labels_of_another_system_are_found_and_have_no_ancestors():
    (entry,) = Codebook(Catalog(), ["other"], ["acute fall", "pain"]).search("fall", 10)
    assert (entry.label, entry.billable, entry.chapter, entry.ancestors) == ("acute fall", None, None, [])


@pytest.mark.parametrize(
    ("codes", "conflicts"),
    [
        (["E10.9", "I10", "E11.21"], [Conflict("E11.21", "E10.9", "E11")]),
        (["R05.9", "J45.909"], [Conflict("R05.9", "J45.909", "R05")]),
        (["R05.9", "J40"], [Conflict("R05.9", "J40", "R05")]),
        (["R05.9", "J47.0", "J39.9"], []),
        (["R05.9", "R05.1"], []),
    ],
)
def test_excludes1_notes_hold_below_their_code_and_over_ranges(codes, conflicts):
    assert find_conflicts(codes, CATALOG) == conflicts
