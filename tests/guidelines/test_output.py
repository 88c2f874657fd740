"""Settings and dates from a table's columns, and a claim in each output format."""

import csv
import io
import json
from datetime import date, datetime

import pytest
from fhir.resources.R4B.bundle import Bundle

import hf_icd
from hf_icd.data.notes.care import date_in, setting_in

TEXT = "Continue Eliquis. Probable pneumonia. HTN with heart failure."
TABLE = """id,text,codes,Class,DOS
a,Probable pneumonia.,J18.9,Inpatient,2026-09-30
b,Probable pneumonia. Dilated cardiomyopathy.,I42.0,ED,9/30/2026
c,Dilated cardiomyopathy.,I42.00,,10/1/2026 08:15
"""
COLUMNS = "--setting-column", "class", "--date-column", "DOS"


@pytest.fixture
def written(cli):
    def write(format):
        return cli("predict", "--text", TEXT, "--setting", "inpatient", "--edition", 2026, "--format", format).out

    return write


def test_the_table_is_in_claim_order_with_roles_and_reasons(written):
    out = written("table")
    rows = [line.split()[:3] for line in out.splitlines() if line[:1].isdigit()]
    assert [number for number, *_ in rows] == ["1", "2", "3", "4"]
    assert (rows[0][1], rows[-1][1:]) == ("principal", ["supplementary", "Z79.01"])
    assert "(uncertain)" in out
    assert "I11.0: Hypertension with heart disease" in out


def test_csv_has_a_claims_columns_only_where_the_guidelines_are_on(written, cli):
    rows = {row["code"]: row for row in csv.DictReader(io.StringIO(written("csv")))}
    assert [row["sequence"] for row in rows.values()] == ["1", "2", "3", "4"]
    assert (rows["Z79.01"]["role"], rows["J18.9"]["status"]) == ("supplementary", "uncertain")
    assert "I.C.9.a.1" in rows["I11.0"]["reason"]
    plain = cli("predict", "--text", TEXT, "--setting", "mentions", "--format", "csv").out
    assert plain.splitlines()[0].endswith("offsets,rank_score")


def test_html_shows_order_role_and_reason(written):
    page = written("html")
    assert page.index(">principal<") < page.index(">secondary<") < page.index(">supplementary<")
    assert "guideline I.C.9.a.1" in page


def test_fhir_marks_an_uncertain_diagnosis(written):
    out = written("fhir")
    Bundle.model_validate_json(out)
    resources = {
        entry["resource"]["code"]["coding"][0]["code"]: entry["resource"] for entry in json.loads(out)["entry"]
    }
    statuses = {label: own["verificationStatus"]["coding"][0]["code"] for label, own in resources.items()}
    assert statuses == {"J18.9": "unconfirmed", **dict.fromkeys(("I11.0", "I50.9", "Z79.01"), "provisional")}
    assert resources["Z79.01"]["extension"][:2] == [
        {"url": "urn:hf-icd:role", "valueCode": "supplementary"},
        {"url": "urn:hf-icd:sequence", "valuePositiveInt": 4},
    ]


def test_columns_give_each_note_its_setting_and_edition(cli, tmp_path):
    (tmp_path / "notes.csv").write_text(TABLE)
    out = cli("predict", tmp_path / "notes.csv", *COLUMNS, "--format", "jsonl").out
    codes = [[code["label"] for code in json.loads(line)["codes"]] for line in out.splitlines()]
    assert codes == [["J18.9"], ["I42.0"], ["I42.00"]]
    assert json.loads(cli("evaluate", "--data", tmp_path / "notes.csv", *COLUMNS, "--json").out)["f1"] == 1
    assert hf_icd.evaluate(data=tmp_path / "notes.csv", setting="outpatient", edition=2027)["f1"] < 1


def test_a_bad_cell_loses_only_its_row(cli, tmp_path):
    (tmp_path / "notes.csv").write_text(TABLE.replace("ED", "Smith").replace("10/1/2026", "31/31/2026"))
    outcome = cli("predict", tmp_path / "notes.csv", *COLUMNS, "--format", "jsonl")
    assert (outcome.status, len(outcome.out.splitlines())) == (3, 1)
    assert "is no setting" in outcome.err and "is no date" in outcome.err and "Smith" not in outcome.err


def test_an_admission_is_coded_as_a_stay_at_its_last_date(tmp_path):
    rows = [
        {"stay": "1", "text": "Probable pneumonia.", "class": "ED", "day": date(2026, 9, 30)},
        {"stay": "1", "text": "Dilated cardiomyopathy.", "class": "IP", "day": date(2026, 10, 2)},
    ]
    hf_icd.predict(
        rows, encounter_column="stay", setting_column="class", date_column="day", output=tmp_path / "a.jsonl"
    )
    codes = json.loads((tmp_path / "a.jsonl").read_text())["codes"]
    evidence = {code["label"]: (code["evidence"][0]["note"], code["evidence"][0]["status"]) for code in codes}
    assert evidence == {"J18.9": ("1", "uncertain"), "I42.00": ("2", "present")}


@pytest.mark.parametrize(
    "cell", ["2026-10-01", "2026-10-01T08:15:00Z", "20261001", 20261001, "10/01/26", "1-Oct-2026", "Oct 1, 2026"]
)
def test_dates_as_they_are_exported(cell):
    assert date_in(cell, "day") == date_in(datetime(2026, 10, 1, 8), "day") == date(2026, 10, 1)
    assert date_in(" ", "day") is setting_in(None, "class") is None


@pytest.mark.parametrize(("flag", "value"), [("--setting", "clinic"), ("--edition", "soon"), ("--edition", "2019")])
def test_a_wrong_flag_is_refused(cli, flag, value):
    assert cli("predict", "--text", "Gout.", flag, value).refused(value)


@pytest.mark.parametrize("space", ["\xa0", "\u2009", "\u202f"], ids=ascii)
def test_any_space_reads_as_a_plain_one(coder, space):
    text = "Patient with hypertension was admitted with atrial fibrillation.\nFamily history: gout"
    answers = (coder(own, top_k=9) for own in (text, text.replace(" ", space)))
    plain, other = ({code["label"]: (code["sequence"], code["score"]) for code in codes} for codes in answers)
    assert (plain["I48.91"][0], other) == (1, plain)


@pytest.mark.parametrize(
    "text, label", [("Sjo\u0308gren syndrome", "M35.00"), ("Me\u0301nie\u0300re disease", "H81.09")]
)
def test_a_decomposed_accent_is_part_of_its_word(coder, text, label):
    assert [(code["label"], code["evidence"][0]["text"]) for code in coder(f"{text}.")] == [(label, text)]
