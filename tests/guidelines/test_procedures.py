"""ICD-10-PCS by composition."""

import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hf_icd
from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.catalogs.shipped import PROCEDURES_FILE, shipped_procedures
from hf_icd.runtime.guidelines.procedures.patterns import alternatives, parse
from hf_icd.runtime.terminology.pcs_tables import codes_of
from hf_icd.runtime.text.packs import names_in
from tests.guidelines.tables import rows_of

OPERATION = """PREOPERATIVE DIAGNOSIS: Acute appendicitis.
PAST SURGICAL HISTORY: Tonsillectomy.
PROCEDURE PERFORMED: Laparoscopic appendectomy.
PLAN: Colonoscopy in six weeks."""


def axis(position, title, **labels):
    values = "".join(f'<label code="{code.lstrip("_")}">{text}</label>' for code, text in labels.items())
    return f'<axis pos="{position}"><title>{title}</title>{values}</axis>'


TABLES_XML = (
    "<ICD10PCS.tabular><version>2028</version><pcsTable>"
    + axis(1, "Section", _0="Medical and Surgical")
    + axis(2, "Body System", D="Gastrointestinal System")
    + axis(3, "Operation", T="Resection")
    + "<pcsRow>"
    + axis(4, "Body Part", J="Appendix", Y="Quillsac")
    + axis(5, "Approach", _0="Open", _4="Percutaneous Endoscopic")
    + axis(6, "Device", Z="No Device")
    + axis(7, "Qualifier", Z="No Qualifier")
    + "</pcsRow></pcsTable></ICD10PCS.tabular>"
)
INDEX_XML = """<ICD10PCS.index><version>2028</version><letter><mainTerm><title>Quillectomy</title>
<see>Resection, Quillsac<codes>0DTY</codes></see></mainTerm></letter></ICD10PCS.index>"""


def procedures(codes):
    return {code["label"]: code for code in codes if code["system"] == "icd10pcs"}


@pytest.mark.parametrize("row", rows_of("procedures.tsv"), ids=lambda row: row["text"][:50])
def test_statements(coders, row):
    assert set(procedures(coders(row["language"])(row["text"], setting="inpatient"))) == set(row["codes"].split())


def test_the_task_chooses_the_codes_and_each_kind_has_its_own_sequence(coder, coders):
    stay = OPERATION.replace("PAST SURGICAL HISTORY: Tonsillectomy.", "HOSPITAL COURSE: Uneventful.")
    both = [(code["label"], code["sequence"], code["role"]) for code in coders("en")(stay)]
    assert sorted(both) == [("0DTJ4ZZ", 1, "principal"), ("K35.80", 1, "principal")]
    assert [code["label"] for code in coder(stay)] == ["K35.80"]
    (code,) = hf_icd.load_coder(task="procedure")(OPERATION)
    assert (code["billable"], code["description"]) == (True, "Resection of Appendix, Percutaneous Endoscopic Approach")
    assert [(span["text"], span["section"]) for span in code["evidence"]] == [
        ("Laparoscopic appendectomy", "procedure")
    ]


def test_what_was_not_done_in_this_stay_has_its_reason_and_is_a_mention(coders):
    left_out = procedures(coders("en")(OPERATION, top_k=20))
    assert "before this stay" in left_out["0CTPXZZ"]["reason"]
    assert "only planned" in left_out["0DJD8ZZ"]["reason"]
    mentions = procedures(coders("en")(OPERATION, setting="mentions"))
    statuses = {label: code["evidence"][0]["status"] for label, code in mentions.items()}
    assert statuses == {"0DTJ4ZZ": "present", "0CTPXZZ": "historical", "0DJD8ZZ": "hypothetical"}


def test_an_open_axis_takes_its_usual_value_with_a_lower_score_and_a_reason(coders):
    told, open_ = (procedures(coders("en")(f"Procedure: {how}cholecystectomy."))["0FT44ZZ"] for how in ("lap ", ""))
    assert told["reason"] is None
    assert "the approach" in open_["reason"]
    assert open_["score"] < told["score"] - 0.03
    assert "the side" in procedures(coders("en")("Procedure: cemented total knee replacement."))["0SRC0J9"]["reason"]


def test_an_operation_of_this_stay_leaves_no_status(coder):
    assert coder("Procedure: laparoscopic cholecystectomy.", setting="inpatient") == []
    assert [code["label"] for code in coder("s/p cholecystectomy.")] == ["Z90.49"]


def test_the_shipped_tables_give_exactly_the_official_codes():
    shipped = shipped_procedures()
    made = [label for name, table in shipped.tables[2026].items() for label in codes_of(name, table["rows"])]
    assert set(made) == shipped.descriptions.keys()
    assert len(set(made)) == 79_115
    assert sum(path.stat().st_size for path in PROCEDURES_FILE.parent.glob("*.xz")) < 4_000_000


@pytest.mark.parametrize(
    ("language", "name"), [("en", "procedure_names"), ("en", "operations"), ("es", "procedure_names")]
)
def test_every_listed_pattern_has_a_table(book, language, name):
    written = {own for key in names_in(language, name) for choice in alternatives(key) for own in choice}
    assert [own for own in written if not book.manual.parts(parse(own), 2026)] == []


WORDS = "left right bilateral open laparoscopic and , with of no ( ) . \n knee radius colon stent mesh 2 x3 L4-5"
OPERATIONS = (
    "ORIF biopsy excision repair CABG PCI fusion ventilation CT bypass drainage replacement converted amputation"
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split(" ") + OPERATIONS.split()), max_size=14))
def test_any_text_gives_only_valid_codes(coders, words):
    text = " ".join(words)
    found = procedures(coders("en")(text, threshold=0))
    assert found.keys() <= shipped_procedures().descriptions.keys()
    assert all(span["text"] for code in found.values() for span in code["evidence"])


def test_the_tables_and_the_index_of_another_year_are_a_catalogue(tmp_path, cli):
    with zipfile.ZipFile(files := tmp_path / "pcs.zip", "w") as archive:
        archive.writestr("icd10pcs_tables_2028.xml", TABLES_XML)
        archive.writestr("icd10pcs_index_2028.xml", INDEX_XML)
    catalog = read_catalog([files], systems=["icd10pcs"])
    assert catalog.describe("0DTY4ZZ", "icd10pcs") == "Resection of Quillsac, Percutaneous Endoscopic"
    assert catalog.terms == {"icd10pcs": {"0DTY": ["Quillectomy"]}}

    text = "Procedure: laparoscopic quillectomy."
    run = cli(
        "predict", "--text", text, "--task", "procedure", "--catalog", files, "--edition", 2028, "--format", "jsonl"
    )
    (code,) = json.loads(run.out)["codes"]
    assert (code["label"], code["billable"], code["description"]) == (
        "0DTY4ZZ",
        True,
        catalog.describe("0DTY4ZZ", "icd10pcs"),
    )


def test_a_table_without_an_axis_is_refused(tmp_path):
    (file := tmp_path / "icd10pcs_tables_2028.xml").write_text(TABLES_XML.replace(axis(6, "Device", Z="No Device"), ""))
    with pytest.raises(hf_icd.IcdError, match="lacks an axis"):
        hf_icd.load_coder(catalog=file)


@pytest.mark.parametrize(("choice", "words"), [({"task": "surgery"}, "procedure"), ({"language": "fr"}, "en, es")])
def test_an_unknown_task_or_language_is_refused(choice, words):
    with pytest.raises(hf_icd.IcdError, match=words):
        hf_icd.load_coder(**choice)
