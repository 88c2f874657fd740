"""The tabular list's notes and the alphabetic lists, as the official XML has them."""

import pytest

from hf_icd.data.catalogs.official_xml import read_xml
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.data.catalogs.tabular_notes import references
from hf_icd.runtime.guidelines.excludes1 import find_conflicts
from hf_icd.runtime.terminology.references import any_names


@pytest.mark.parametrize(
    ("note", "inside", "outside"),
    [
        ("enteritis (A00-A09, K52.-)", "A00.0 A09 K52.9", "A15.0 K51.90"),
        ("diabetic nephropathy (E08-E13 with .21)", "E08.21 E11.21", "E11.22 E11.9"),
        ("neuropathy (E08-E13 with .40, .41)", "E10.40 E11.41", "E11.42"),
        ("torticollis NOS M43.6", "M43.6", "M43.10"),
        ("open fracture (S92.-with 7th character B)", "S92.001B", "S92.001A"),
        ("drug (T36-T50 with fifth or sixth character 5)", "T46.4X5A T36.95XA", "T46.4X1A T45.511A"),
        ("poisoning (T36-T65 with fifth or sixth character 1-4)", "T39.1X2A", "T39.1X5A"),
        ("dysphasia (I69. with final characters -21)", "I69.321", "I69.320"),
        ("injuries in S06.1- to S06.6-", "S06.5X0A", "S06.0X0A"),
        ("vitamin B12 deficiency anemia (D51.-)", "D51.0", "B12"),
    ],
)
def test_the_codes_that_a_note_names(note, inside, outside):
    named = references(note)
    assert [label for label in f"{inside} {outside}".split() if any_names(named, label)] == inside.split()


@pytest.mark.parametrize("pair", [("K74.60", "R17"), ("K50.90", "K58.9"), ("O24.410", "Z34.90"), ("M14.60", "E11.610")])
def test_excludes1_counts_at_every_level(pair):
    assert len(find_conflicts(pair, builtin_catalog())) == 1


def test_a_narrowed_range_excludes_no_more_than_it_says():
    assert find_conflicts(["M14.60", "E11.9"], builtin_catalog()) == []


@pytest.mark.parametrize("comma", [",", ""])
def test_the_drug_tables_headings_with_or_without_commas(comma):
    names = ["Accidental (unintentional)", "Intentional self-harm", "Assault", "Undetermined"]
    headings = [*(f"Poisoning{comma} {name}" for name in names), "Adverse effect", "Underdosing"]
    heads = "".join(f'<head col="{column}">{heading}</head>' for column, heading in enumerate(headings, 2))
    cells = "".join(f'<cell col="{column + 1}">T39.1X{column}</cell>' for column in range(1, 7))
    xml = f"<ICD10CM.index><indexHeading>{heads}</indexHeading><letter><mainTerm><title>Zed</title>{cells}</mainTerm>"
    assert read_xml(f"{xml}</letter></ICD10CM.index>".encode(), "drug.xml").terms["icd10cm"] == {
        "T39.1X1": ["poisoning Zed"],
        "T39.1X2": ["Poisoning, Intentional self-harm Zed"],
        "T39.1X5": ["Adverse effect Zed"],
    }
