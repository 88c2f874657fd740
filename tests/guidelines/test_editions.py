"""Editions: the shipped ones, choosing among them, and a later year's official files."""

import json
import warnings
import zipfile
from datetime import date

import pytest

import hf_icd
from hf_icd.data.catalogs.index_entries import DRUGS, INDEX
from hf_icd.data.catalogs.shipped import TABLES_FILE, shipped_terminology
from hf_icd.data.catalogs.terminology import with_official_files
from hf_icd.runtime.terminology import editions

ADDENDA = """Delete:      M109    Gout, unspecified
Add:         M1090   Gout, unspecified site
Add:         M1091   Gout of the nose
Delete:      R12     Heartburn
Revise from: I10     Essential (primary) hypertension
Revise to:   I10     Primary hypertension
"""
INDEX_XML = """<ICD10CM.index><version>2028</version><title>ICD-10-CM INDEX TO DISEASES and INJURIES</title>
<letter><mainTerm><title>Quillfoot</title><code>M10.9-</code></mainTerm></letter></ICD10CM.index>"""


def labels(codes):
    return [code["label"] for code in codes]


@pytest.mark.parametrize(("year", "count"), [(2026, 74_719), (2027, 74_879)])
def test_each_edition_has_the_official_number_of_billable_codes(year, count):
    catalog = shipped_terminology().catalog(year)
    assert sum(catalog.billable(label, "icd10cm") for label in catalog.descriptions["icd10cm"]) == count
    assert TABLES_FILE.stat().st_size < 4_000_000


@pytest.mark.parametrize("setting", ["outpatient", "mentions"])
@pytest.mark.parametrize(
    ("edition", "label"),
    [(2026, "I42.0"), ("FY2027", "I42.00"), (date(2026, 9, 30), "I42.0"), ("2026-10-01", "I42.00")],
)
def test_the_edition_is_chosen_by_year_or_by_date(coder, setting, edition, label):
    codes = coder("Dilated cardiomyopathy.", setting=setting, edition=edition)
    assert [(code["label"], code["billable"]) for code in codes] == [(label, True)]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("Plantar fasciitis of the right foot.", ["M72.2"], ["M67.A01"]),
        ("Brugada syndrome.", ["I49.8"], ["I49.81"]),
        ("Underweight, BMI 17.2.", ["R63.6", "Z68.1"], ["R63.6", "Z68.18"]),
    ],
)
def test_codes_that_fy2027_added(coder, text, old, new):
    assert [sorted(labels(coder(text, edition=year))) for year in (2026, 2027)] == [old, new]


def test_the_default_is_todays_edition_and_a_date_past_the_newest_warns(coder, monkeypatch):
    class Today(date):
        @classmethod
        def today(cls):
            return day

    monkeypatch.setattr(editions, "date", Today)
    default = hf_icd.load_coder(coder.model)
    with warnings.catch_warnings():
        warnings.simplefilter("error", hf_icd.IcdWarning)
        day = Today(2026, 9, 30)
        assert labels(default("Dilated cardiomyopathy.")) == ["I42.0"]
        day = Today(2027, 9, 30)
        assert labels(default("Dilated cardiomyopathy.")) == ["I42.00"]
    day = Today(2027, 10, 1)
    with pytest.warns(hf_icd.IcdWarning, match=r"past the newest edition.*FY2027.*--catalog"):
        assert labels(default("Dilated cardiomyopathy.")) == ["I42.00"]


@pytest.mark.parametrize(
    ("edition", "message"), [(2028, "editions 2026 and 2027, not 2028"), ("next", "fiscal year"), (True, "fiscal year")]
)
def test_a_wrong_edition_is_refused(coder, edition, message):
    with pytest.raises(hf_icd.IcdError, match=message):
        coder("Gout.", edition=edition)


def test_next_years_files_add_an_edition(coder, cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "next.zip", "w") as archive:
        archive.writestr("icd10cm-codes-addenda-2028.txt", ADDENDA)
        archive.writestr("icd10cm-order-addenda-2028.txt", "Not read.")
        archive.writestr("icd10cm-index-2028.xml", INDEX_XML)
    before = coder.model.guidelines
    later = hf_icd.load_coder(coder.model, catalog=tmp_path / "next.zip", edition=2028)
    assert labels(later("Gout.")) == labels(later("Quillfoot.")) == ["M10.90"]
    assert labels(later("Gout.", edition=2027)) == ["M10.9"]
    assert later("Hypertension.")[0]["description"] == "Primary hypertension"
    assert later("Heartburn.") == []
    assert coder.model.guidelines is before
    arguments = "--text", "Gout of the nose.", "--edition", "2027-10-01", "--format", "jsonl"
    assert labels(json.loads(cli("predict", *arguments, "--catalog", tmp_path / "next.zip").out)["codes"]) == ["M10.91"]


def test_an_order_file_gives_the_whole_of_its_year(tmp_path):
    shipped = shipped_terminology()
    codes = shipped.catalog(2027).descriptions["icd10cm"] | {"M10.91": "Gout of the nose"}
    lines = (
        f"00001 {label.replace('.', ''):7} 1 {text[:60]:60} {text}\n" for label, text in codes.items() if label != "R12"
    )
    (tmp_path / "icd10cm-order-2028.txt").write_text("".join(lines), encoding="utf-8")
    later = with_official_files(shipped, [tmp_path])
    assert [later.catalog(2028).billable(label, "icd10cm") for label in ("M10.9", "M10.91", "R12")] == [
        False,
        True,
        None,
    ]
    assert 2028 not in shipped.changes
    assert later.lists[INDEX] is shipped.lists[INDEX] and later.lists[DRUGS]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("icd10cm-codes-addenda-2030.txt", ADDENDA, "need the edition 2029"),
        ("codes-addenda.txt", ADDENDA, "Can't tell the year"),
        ("icd10cm-codes-2028.txt", "I10     Hypertension\n", "has only 1 codes"),
        ("ours.csv", "code,term\nI10,htn\n", "no official ICD-10-CM or ICD-10-PCS file"),
        ("icd10cm-tabular_-2028.xml", "<ICD10CM.tabular>", "not well-formed"),
    ],
)
def test_wrong_official_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(hf_icd.IcdError, match=message):
        with_official_files(shipped_terminology(), [tmp_path / name])
