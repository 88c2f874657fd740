import pytest

from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of
from hf_icd.runtime.terminology.taxonomy import Taxonomy, path_to

CATALOG = Catalog(
    {
        "icd10cm": {
            "E11": "Type 2 diabetes",
            "E11.9": "",
            "K35.2": "Appendicitis with a",
            "K35.3": "Appendicitis with b",
        },
        "icd10pcs": {"0270": "", "02700ZZ": "Dilation of Artery, Open", "02703ZZ": "Dilation of Artery, Percutaneous"},
    },
    "an edition",
)


@pytest.mark.parametrize(
    ("code", "system", "label"),
    [
        (" e119 ", "icd10cm", "E11.9"),
        ("s72.001a", "icd10cm", "S72.001A"),
        ("i10", "icd10cm", "I10"),
        ("b020", "icd10pcs", "B020"),
        ("8041/3a", "other", "8041/3a"),
    ],
)
def test_labels(code, system, label):
    assert SYSTEMS[system].spell(code) == label


@pytest.mark.parametrize(
    ("label", "chapter"), [("D49.9", "C00"), ("D3A.0", "C00"), ("D50.0", "D50"), ("H60", "H60"), ("T88.9", "S00")]
)
def test_chapters(label, chapter):
    assert SYSTEMS["icd10cm"].chapter(label).title.startswith(chapter)


@pytest.mark.parametrize(
    ("label", "system"),
    [
        ("B02", "icd10cm"),
        ("B02.0", "icd10cm"),
        ("B020", "icd10pcs"),
        ("027", "icd10pcs"),
        ("250.00", "icd10cm"),
        ("LABEL_0", "icd10pcs"),
    ],
)
def test_each_system_knows_its_own_labels(label, system):
    assert system_of(label, ["icd10cm", "icd10pcs"]) is system_of(label, ["icd10pcs", "icd10cm"]) is SYSTEMS[system]
    assert system_of(label, ["other"]).name == "other"


@pytest.mark.parametrize(
    ("label", "system", "ancestors", "parent"),
    [
        ("S72.001A", "icd10cm", ["S72", "S72.0"], "S72.001"),
        ("W19.XXXA", "icd10cm", ["W19"], "W19.XXX"),
        ("E11.9", "icd10cm", ["E11"], "E11"),
        ("I10", "icd10cm", [], None),
        ("02703ZZ", "icd10pcs", ["027", "0270"], "02703Z"),
        ("8041/3", "other", [], None),
    ],
)
def test_ancestors(label, system, ancestors, parent):
    assert (SYSTEMS[system].ancestors(label), SYSTEMS[system].parent(label)) == (ancestors, parent)


def test_four_levels():
    assert [prefix for _, prefix in path_to("S72.001A", "icd10cm")] == ["", "S", "S72", "S720", "S72001A"]


def test_a_label_that_is_an_ancestor_is_two_outputs():
    taxonomy = Taxonomy(["S72.0", "S72.001A"], ["icd10cm"])
    assert [prefix for _, prefix in taxonomy.ancestors] == ["S", "S72", "S720"]
    assert taxonomy.parents.tolist() == [4, 4, -1, 2, 3]


def test_each_system_has_its_own_tree():
    paths = Taxonomy(["B02.0", "B020"], ["icd10cm", "icd10pcs"]).paths
    assert set(paths[0]) & set(paths[1]) == {-1}


@pytest.mark.parametrize(
    ("label", "system", "description", "billable"),
    [
        ("E11", "icd10cm", "Type 2 diabetes", False),
        ("E11.9", "icd10cm", "Type 2 diabetes", True),
        ("K35", "icd10cm", "Appendicitis", False),
        ("0270", "icd10pcs", "Dilation of Artery", False),
        ("Z99.9", "icd10cm", "", None),
    ],
)
def test_descriptions_and_billable_survive_packing(label, system, description, billable):
    catalog = Catalog.unpack(CATALOG.packed)
    assert (catalog.describe(label, system), catalog.billable(label, system)) == (description, billable)
