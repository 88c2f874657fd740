import gzip
import json

import pytest

import hf_icd
from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.data.corpora.code_sets import WHO_ONLY, implied_systems
from hf_icd.data.notes.code_cells import find_codes, parse_codes
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of
from tests.files import as_csv, as_zip, read, write

ICD9, ICD10 = ("icd9cm", "icd9proc"), ("icd10cm", "icd10pcs")
CLAML = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE ClaML SYSTEM "ClaML.dtd">
<ClaML version="2.0.0"><Title name="ICD-10-XX" version="2031"/>
<ModifierClass modifier="M_4" code=".0"><Rubric kind="preferred"><Label>With coma</Label></Rubric></ModifierClass>
<ModifierClass modifier="M_4" code=".9"><Rubric kind="preferred"><Label>Uncomplicated</Label></Rubric></ModifierClass>
<ModifierClass modifier="M_5" code="0"><Meta name="excludeOnPrecedingModifier" value="M_4 .0"/>
  <Rubric kind="preferred"><Label>Stable</Label></Rubric></ModifierClass>
<Class code="E10-E14" kind="block"><SubClass code="E13"/><SubClass code="E14"/><ModifiedBy code="M_4"/>
  <Rubric kind="preferred"><Label xml:lang="en">Diabetes</Label></Rubric></Class>
<Class code="E13" kind="category"><SuperClass code="E10-E14"/><ExcludeModifier code="M_4"/>
  <Rubric kind="preferred"><Label>Other diabetes</Label></Rubric></Class>
<Class code="E14" kind="category"><SuperClass code="E10-E14"/><ModifiedBy code="M_5"/>
  <Rubric kind="preferred"><Label>Diabetes</Label></Rubric></Class>
<Class code="I64" kind="category"><Rubric kind="preferred"><Label>Stroke</Label></Rubric>
  <Rubric kind="inclusion"><Label><Fragment type="list">Brain:</Fragment><Fragment type="list">attack</Fragment>
  <Reference>G46.8</Reference></Label></Rubric><Rubric kind="exclusion"><Label>Sequelae</Label></Rubric></Class>
</ClaML>"""


@pytest.mark.parametrize(
    ("cell", "systems", "labels"),
    [
        ("25000; v5867, E8859 0389 486", ICD9[:1], ["250.00", "V58.67", "E885.9", "038.9", "486"]),
        ("250,00, 401,9", ICD9[:1], ["250.00", "401.9"]),
        ("3995 0040 966", ICD9[1:], ["39.95", "00.40", "96.6"]),
        ("399.5 39.95 25000 V5867", ICD9, ["399.5", "39.95", "250.00", "V58.67"]),
        (
            "I64X, i64.x, E11.90, A17.0†, G01*, U69.00!, V43.52",
            ["icd10"],
            ["I64", "E11.90", "A17.0", "G01", "U69.00", "V43.52"],
        ),
        ("C441121 G409", ICD10, ["C44.1121", "G40.9"]),
        ("E8801 V58.6XXA", ICD10, ["E88.01", "V58.6XXA"]),
    ],
)
def test_spellings(cell, systems, labels):
    assert parse_codes(cell, systems) == labels


@pytest.mark.parametrize(
    ("cell", "systems", "words"),
    [
        *((code, ICD10, "is an ICD-9-CM code.*icd9cm") for code in ("V58.67", "V5867", "E885.9", "E8859")),
        ("E885.9", ["icd10"], "is an ICD-9-CM code"),
        ("3995", ICD9, "399.5 or the procedure 39.95"),
        ("I10", ICD9, "not an ICD-9-CM code"),
        (38.9, ICD9, "spreadsheet"),
    ],
)
def test_a_code_of_another_set_is_refused(cell, systems, words):
    with pytest.raises(IcdError, match=words):
        parse_codes(cell, systems)


@pytest.mark.parametrize("systems", [ICD9, ICD10])
def test_every_shipped_code_reads_back_without_its_dot(systems):
    for system in systems:
        labels = sorted(builtin_catalog((system,)).descriptions[system])
        found = find_codes(" ".join(labels).replace(".", ""), systems, named=system)
        assert list(found) == [(label, system) for label in labels]
        assert {system_of(label, systems).name for label in labels if len(label) > 3} == {system}


def test_the_icd9_tree():
    diagnoses, procedures = (SYSTEMS[name] for name in ICD9)
    assert [diagnoses.ancestors(label) for label in ("250.00", "E885.9")] == [["250", "250.0"], ["E885"]]
    assert (procedures.ancestors("39.95"), procedures.parent("39.9"), procedures.parent("39")) == (
        ["39", "39.9"],
        "39",
        None,
    )
    assert [diagnoses.chapter(label).key for label in ("038.9", "389", "390", "E885.9", "V58.67")] == [
        "001-139",
        "320-389",
        "390-459",
        "E000-E999",
        "V01-V91",
    ]
    catalog = builtin_catalog(ICD9)
    assert [catalog.billable(label, "icd9cm") for label in ("250.0", "250.00")] == [False, True]
    assert catalog.describe("39.95", "icd9proc") == "Hemodialysis"
    assert "Ménière" in catalog.describe("386.00", "icd9cm")


def test_claml(tmp_path):
    catalog = read_catalog([write(tmp_path, {"a.zip": as_zip({"a.xml": CLAML})}) / "a.zip"], "en", ["icd10"])
    assert (catalog.edition, catalog.terms) == ("ICD-10-XX 2031", {"icd10": {"I64": ["Brain attack"]}})
    assert catalog.descriptions["icd10"] == {
        "E13": "Other diabetes",
        "E14": "Diabetes",
        "E14.0": "Diabetes: With coma",
        "E14.9": "Diabetes: Uncomplicated",
        "E14.90": "Diabetes: Uncomplicated: Stable",
        "I64": "Stroke",
    }
    with pytest.raises(IcdError, match="--code-system icd10"):
        read_catalog([tmp_path / "a.zip"])


def test_a_catalogue_or_a_base_model_tells_the_code_set(tmp_path):
    tables = {"who.csv": "code,title\nI60-I69,Cerebrovascular\nI64,Stroke\n", "us.csv": "code,title\nI10,Pressure\n"}
    write(tmp_path, tables | {"terms.csv": "code,term\nI64,CVA\n", "a.xml": CLAML})
    found = [implied_systems(None, tmp_path / name, None) for name in ("who.csv", "a.xml", "us.csv", "terms.csv")]
    assert found == [("icd10",), ("icd10",), ("icd10cm",), ("icd10cm",)]
    assert implied_systems("procedure", None, ICD9) == ("icd9proc",)
    assert not [label for label in builtin_catalog().descriptions["icd10cm"] if label.startswith(WHO_ONLY)]
    with pytest.warns(IcdWarning, match="block"):
        assert read_catalog([tmp_path / "who.csv"], "en", ["icd10"]).descriptions == {"icd10": {"I64": "Stroke"}}


def test_a_column_s_name_tells_its_version():
    content = "id,text,ICD9_CODE,ICD10_CODE\n1,Fall,E8889,\n2,Gout,,M109\n"
    for systems, expected in ((ICD9[:1], [["E888.9"]]), (ICD10[:1], [["M10.9"]])):
        with pytest.warns(IcdWarning, match="Left out: it is coded in the other version"):
            assert [record["codes"] for record in read("a.csv", content, systems)] == expected
    with pytest.raises(IcdError, match=r"are ICD-9.*--code-system icd9cm"):
        read("a.csv", "id,text,ICD9_CODE\n1,Fall,E8889\n")


STAYS = [("gout", "2749", "M109"), ("pneumonia", "486", "J189"), ("insulin use", "V5867", "Z794")] * 4


def mimic(folder, tables):
    return write(folder, {f"{name}.csv.gz": gzip.compress(as_csv(rows).encode()) for name, rows in tables.items()})


def mimic_3(folder):
    """Each table's ROW_ID counts its own rows, so joining on it gives wrong codes."""
    header = [
        "ROW_ID",
        "SUBJECT_ID",
        "HADM_ID",
        "CHARTDATE",
        "CHARTTIME",
        "STORETIME",
        "CATEGORY",
        "DESCRIPTION",
        "CGID",
        "ISERROR",
        "TEXT",
    ]
    notes, billed = [], ["ROW_ID", "SUBJECT_ID", "HADM_ID", "SEQ_NUM", "ICD9_CODE"]
    for n, (name, *_) in enumerate(STAYS):
        for stay, category, error, text in (
            (100 + n, "Discharge summary", "", f"Admission Date: [**2151-7-{n}**]\n\nHas {name}. Had hemodialysis."),
            (100 + n, "Discharge summary", "1", "Wrong chart."),
            ("", "Radiology", "", "Clear lungs."),
        ):
            notes.append([len(notes), n // 2, stay, "2151-08-04", "", "", category, "Report", "", error, text])
    diagnoses = [[n, n // 2, 100 + n, 1, code] for n, (_, code, _) in enumerate(STAYS)] + [[99, 0, 100, "", ""]]
    procedures = [[n, n // 2, 100 + n, 1, "3995"] for n in range(len(STAYS))]
    tables = {"NOTEEVENTS": [header, *notes], "DIAGNOSES_ICD": [billed, *diagnoses]}
    return mimic(folder, tables | {"PROCEDURES_ICD": [billed, *procedures]})


def test_mimic_3_by_the_documented_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(mimic_3(tmp_path))
    files = ["--data", "NOTEEVENTS.csv.gz", "--labels", "DIAGNOSES_ICD.csv.gz", "--labels", "PROCEDURES_ICD.csv.gz"]
    assert cli("train", *files, "--output", "model").refused("ICD-9", "--code-system icd9cm")
    trained = cli("train", *files, "--code-system", "icd9cm", "--task", "all", "--output", "model", "--epochs", 1)
    assert trained.status == 0, trained.err
    assert "Admissions: 10 to train on, 2 held out" in trained.err  # A patient's two stay together.
    predicted = cli("predict", "--model", "model", "--text", "Gout. Hemodialysis.", "--format", "fhir", "--top-k", 2)
    resources = [entry["resource"] for entry in json.loads(predicted.out)["entry"]]
    assert {resource["resourceType"]: resource["code"]["coding"] for resource in resources} == {
        "Condition": [{"system": "http://hl7.org/fhir/sid/icd-9-cm", "code": "274.9"}],
        "Procedure": [{"system": "http://hl7.org/fhir/sid/icd-9-cm", "code": "39.95"}],
    }
    measured = cli("evaluate", "--model", "model", *files, "--json", "--report", "report.html")
    assert json.loads(measured.out)["documents"] == len(STAYS)
    assert "Procedures 35-39 Cardiovascular" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("code_system", "expected"),
    [
        (None, [("101", ["J18.9"]), ("103", ["M10.9", "B020ZZZ"])]),
        ("icd9cm", [("100", ["274.9", "39.95"]), ("102", ["V58.67"])]),
    ],
)
def test_mimic_4_keeps_the_admissions_of_one_version(tmp_path, code_system, expected):
    notes = [[f"{n}-DS-1", n, 100 + n, "DS", 1, "2180-05-07 00:00:00", "", f"Name: ___\nStay {n}."] for n in range(5)]
    billed = ["subject_id", "hadm_id", "seq_num", "icd_code", "icd_version"]
    tables = {
        "discharge": [
            ["note_id", "subject_id", "hadm_id", "note_type", "note_seq", "charttime", "storetime", "text"],
            *notes,
        ],
        "diagnoses_icd": [billed, *([n, 100 + n, 1, STAYS[n][1 + n % 2], 9 + n % 2] for n in range(4))],
        "procedures_icd": [billed, [0, 100, 1, "3995", 9], [3, 103, 1, "B020ZZZ", 10]],
    }
    data, *labels = (mimic(tmp_path, tables) / f"{name}.csv.gz" for name in tables)
    with pytest.warns(IcdWarning) as caught:
        loaded = hf_icd.load_notes(data, labels=labels, task="all", code_system=code_system)
    assert [(row["id"], row["codes"]) for row in loaded] == expected
    assert [row["patient"] for row in loaded] == [str(int(name) - 100) for name, _ in expected]
    assert "(and 1 more): Left out: it is coded in the other version" in str(caught[0].message)


def test_mimic_s_dictionaries_are_catalogues(tmp_path):
    rows = [["icd_code", "icd_version", "long_title"], ["3995", 9, "Dialysis"], ["0DTJ4ZZ", 10, "Appendectomy"]]
    path = mimic(tmp_path, {"d_icd_procedures": rows}) / "d_icd_procedures.csv.gz"
    assert read_catalog([path], "en", ICD9).descriptions == {"icd9proc": {"39.95": "Dialysis"}}
    assert read_catalog([path], "en", ICD10).descriptions == {"icd10pcs": {"0DTJ4ZZ": "Appendectomy"}}


def test_a_who_model_from_two_files_in_a_three_letter_language(cli, tmp_path, monkeypatch):
    rows = [[n, f"La cama {n}: {'ictus' if n % 2 else 'gota'}.", "I64" if n % 2 else "M10.9"] for n in range(12)]
    files = {
        "a.csv": as_csv([["id", "text", "codes"], *rows[:7]]),
        "b.csv": as_csv([["id", "text", "codes"], *rows[7:]]),
    }
    monkeypatch.chdir(write(tmp_path, files | {"who.csv": "code,title\nI64,Ictus\nM10.9,Gota\n"}))
    data = ("--data", "a.csv", "--data", "b.csv")
    trained = cli("train", *data, "--catalog", "who.csv", "--language", "spa", "--output", "model", "--epochs", 1)
    assert "Notes: 11 to train on, 1 held out" in trained.err
    assert json.loads(cli("evaluate", *data, "--model", "model", "--json").out)["documents"] == 12
    assert cli("evaluate", *data, "--model", "model", "--report", "b.csv").refused("also an input")
    assert cli("train", *data, "--data", "codiesp", "--output", "other").refused("used alone")

    coder = hf_icd.load_coder("model")
    code, denied = coder("Ictus. No presenta gota.", top_k=2)
    assert denied["score"] < coder("Presenta gota.", top_k=1)[0]["score"] / 10
    assert (code["label"], code["system"], code["billable"], coder.model.config.language) == (
        "I64",
        "icd10",
        True,
        "es",
    )
    assert (
        '"http://hl7.org/fhir/sid/icd-10"'
        in cli("predict", "--model", "model", "--text", "Ictus.", "--format", "fhir", "--top-k", 1).out
    )
