import pytest

from hf_icd.app.codebook import Codebook, Conflict
from hf_icd.data.catalogs.shipped import builtin_catalog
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
        ("DIABETES, type 1", ["E10", "E10.9"]),
        ("meniere", ["H81.0"]),
        ("tension", []),
        (" .* ", []),
        ("", []),
    ],
)
def test_search(query, labels):
    assert [entry.label for entry in CODEBOOK.search(query, 10)] == labels


@pytest.mark.parametrize(("query", "label"), [("HTN", "I10"), ("uti", "N39.0"), ("Heart attack", "I21.9")])
def test_a_usual_name_comes_first(query, label):
    assert Codebook(builtin_catalog(), ["icd10cm"], language="en").search(query, 5)[0].label == label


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
    assert CODEBOOK.conflicts(codes) == conflicts
