"""The built-in coder's claims: their codes, order, roles and reasons."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hf_icd
from hf_icd.runtime.text.clinical.sections import SECTIONS
from hf_icd.runtime.text.clinical.statuses import STATUSES
from hf_icd.runtime.text.packs import list_rows
from tests.guidelines.tables import faults, rows_of

STAY = """DISCHARGE SUMMARY
PMH: hypertension, CKD stage 4.
Discharge diagnoses:
1. Acute on chronic systolic heart failure
2. Probable pneumonia, with cough
Medications: Eliquis 5 mg twice daily.
Call for chest pain."""


def claim(codes):
    return [code["label"] for code in sorted(codes, key=lambda code: code["sequence"])]


@pytest.mark.parametrize("row", rows_of("statements.tsv"), ids=lambda row: row["text"][:40])
def test_statements(coder, row):
    assert faults(coder(row["text"], setting=row["setting"]), row) == []


def test_a_claim_has_its_order_roles_and_reasons(coder):
    codes = coder(STAY)
    by_label = {code["label"]: code for code in codes}
    assert [code["score"] for code in codes] == sorted((code["score"] for code in codes), reverse=True)
    assert sorted(code["sequence"] for code in codes) == [1, 2, 3, 4, 5]
    assert (claim(codes)[0], claim(codes)[-1]) == ("I13.0", "Z79.01")
    assert {label: code["role"] for label, code in by_label.items()} == {
        "I13.0": "principal",
        **dict.fromkeys(("I50.23", "N18.4", "J18.9"), "secondary"),
        "Z79.01": "supplementary",
    }
    assert "I.C.9.a.3" in by_label["I13.0"]["reason"]
    assert by_label["I50.23"]["reason"] is None
    evidence = by_label["J18.9"]["evidence"][0]
    assert (evidence["text"], evidence["status"], evidence["section"]) == ("pneumonia", "uncertain", "diagnoses")
    assert by_label["N18.4"]["evidence"][0]["status"] == "present"


def test_what_a_rule_left_out_keeps_a_low_score_and_its_reason(coder):
    left_out = {code["label"]: code for code in coder(STAY, top_k=50) if code["sequence"] is None}
    sections = {"I10": "I.C.9.a.3", "R05.9": "I.B.5", "R07.9": "I.A.19"}
    assert [label for label, section in sections.items() if section not in left_out[label]["reason"]] == []
    assert all(0 < code["score"] < coder.model.config.threshold for code in left_out.values())


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("Dementia due to Alzheimer's disease.", ["G30.9", "F02.80"]),
        ("UTI with sepsis.", ["A41.9", "N39.0"]),
        ("Pneumonia due to COVID-19.", ["U07.1", "J12.82"]),
        ("A woman with gout was admitted with atrial fibrillation.", ["I48.91", "M10.9"]),
        ("On Eliquis for atrial fibrillation.", ["I48.91", "Z79.01"]),
        ("Lisinopril-induced angioedema.", ["T78.3XXA", "T46.4X5A"]),
        ("Fell from a ladder. Scalp laceration.", ["S01.01XA", "W11.XXXA"]),
    ],
)
def test_what_must_come_first(coder, text, order):
    assert claim(coder(text, setting="inpatient")) == order


def test_the_setting_is_told_from_the_note_unless_it_is_given(coder):
    def has_pneumonia(text, **options):
        return "J18.9" in claim(coder(text, **options))

    assert has_pneumonia(STAY)
    assert not has_pneumonia(STAY, setting="outpatient")
    assert not has_pneumonia("Office visit. Assessment: probable pneumonia.")
    with pytest.raises(hf_icd.IcdError, match="choose from inpatient, outpatient, auto, mentions"):
        coder("Gout.", setting="clinic")


def test_mentions_are_every_finding_with_its_status_and_section(coder):
    text = "HISTORY OF PRESENT ILLNESS\nPneumonia with cough. No fever.\nAssessment: possible gout."
    found = coder(text, setting="mentions")
    places = {code["label"]: (code["evidence"][0]["status"], code["evidence"][0]["section"]) for code in found}
    here = ("present", "present_illness")
    assert places == {"J18.9": here, "R05.9": here, "M10.9": ("uncertain", "assessment")}
    assert all("role" not in code for code in found)
    denied = next(code for code in coder(text, setting="mentions", top_k=50) if code["label"] == "R50.9")
    assert denied["evidence"][0]["status"] == "absent"


def test_a_quoted_description_gives_its_code(coder):
    labels = ["Z90.49", "J18.9", "R79.89", "I63.512", "O24.420", "S61.311A", "Z68.32", "C76.0"]
    catalog = coder.model.catalog
    assert [claim(coder(catalog.describe(label, "icd10cm")))[0] for label in labels] == labels


def test_the_end_of_a_long_note_is_read(coder):
    text = "She walks every day and sleeps well. " * 1500 + "\nDiagnosis: gout."
    (code,) = coder(text)
    assert (code["label"], code["evidence"][0]["start"]) == ("M10.9", text.index("gout"))


def test_every_listed_code_is_of_some_edition(book):
    def is_known(label):
        return any(book.tabular(year).has(label) for year in book.years)

    listed = [label for label, _ in list_rows("en", "clinical_names")]
    listed += [label for _, *codes in list_rows("en", "drugs") for label in codes if label]
    listed += [row[1] for name in ("personal_history", "family_history", "in_pregnancy") for row in book.tables[name]]
    listed += [row["code"] for row in book.tables["combinations"] if "{" not in row.get("code", "{")]
    listed += [name.removeprefix("code_") for name in book.usage["signals"] if name.startswith("code_")]
    assert [label for label in listed if not is_known(label)] == []


PIECES = [
    *{word for row in rows_of("statements.tsv") for word in row["text"].split()} - {""},
    "\n",
    "\n1. ",
    ":",
    ", ",
    "İ",
    "ß",
    "😀",
]
NOTES = st.lists(st.sampled_from(sorted(PIECES)), max_size=25).map(" ".join) | st.text(max_size=30)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(text=NOTES, setting=st.sampled_from(["inpatient", "outpatient", "auto"]), edition=st.sampled_from([2026, 2027]))
def test_any_text_gives_a_sound_claim(coder, text, setting, edition):
    codes = coder(text, setting=setting, edition=edition, top_k=100)
    on_claim = [code for code in codes if code["score"] >= coder.model.config.threshold]
    assert len({code["label"] for code in codes}) == len(codes)
    assert sorted(code["sequence"] for code in on_claim) == list(range(1, len(on_claim) + 1))
    assert [code["sequence"] for code in codes if code["role"] == "principal"] in ([], [1])
    assert all(code["billable"] and code["description"] and code["evidence"] for code in codes)
    assert all(
        re.search(r"\((guideline I.*|Medicare Code Editor)\)\.$", code["reason"]) for code in codes if code["reason"]
    )
    for span in (span for code in codes for span in code["evidence"]):
        assert span["text"] == text[span["start"] : span["end"]] != ""
        assert span["status"] in STATUSES
        assert span["section"] in (*SECTIONS, None)
