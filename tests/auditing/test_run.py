"""Reading billed codes, the formats, and long runs."""

import csv
import io
import re
from contextlib import nullcontext

import pytest

import hf_icd
from hf_icd.auditing.billed import BilledReading
from hf_icd.auditing.job import AuditJob
from hf_icd.bulk import chunks
from hf_icd.runtime.core.errors import IcdError, IcdWarning

TWO = "Assessment: gout. Hypothyroidism."
ROWS = [
    {"id": "clean", "text": TWO, "codes": "M10.9 E03.9"},
    {"id": "slight", "text": TWO, "codes": "M10.9"},
    {"id": "<b>grave", "text": "<script>x</script> Assessment: gout.", "codes": "M10 J45.909"},
    {"id": "bad", "text": TWO, "codes": "gout"},
    {"id": "=middling", "text": "Assessment: gout. No asthma.", "codes": "M10.9 J45.909"},
]


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_audit_stays_a_function_once_its_modules_are_imported():
    assert hf_icd.audit.__name__ == "audit"


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("e119; i1o", ["E11.9", "I1O"]),
        (["I10", "250.00"], ["I10", "250.00"]),
        ("D649 0FT44ZZ", ["D64.9", "0FT44ZZ"]),
        ("I10, hypertension", None),
        ("I1O J00-J06", ["I1O"]),
        ("16070", None),
        ("1.6E+07", None),
    ],
)
def test_a_mistyped_code_is_kept_but_not_words_or_a_spreadsheets_numbers(cell, labels):
    with pytest.raises(IcdError) if labels is None else nullcontext():
        assert BilledReading(systems=("icd10cm", "icd10pcs")).codes(cell, "row 2") == labels


def test_rows_of_one_id_are_one_claim_wherever_they_lie(audit):
    rows = [("a", TWO, "M10.9"), ("b", TWO, "M10.9"), ("c", TWO, "M10.9"), ("c", TWO, "?"), ("a", "", "E03.9")]
    rows = [dict(zip(("id", "text", "code"), row, strict=True)) for row in rows]
    found = audit(rows)
    assert {name: [own["code"] for own in findings] for name, findings in found.items()} == {"a": [], "b": ["E03.9"]}
    assert [bad.id for bad in audit.summary.failed] == ["c"]
    assert "other rows of this id are left out" in audit.summary.failed[0].cause

    assert audit(iter([rows[0], rows[4]])) == {"a": []}
    audit(iter([rows[0], rows[1], rows[4]]))
    assert "sort the rows by id" in audit.summary.failed[0].cause


def test_an_admission_is_audited_whole_with_codes_from_another_file(audit, tmp_path):
    notes = [{"id": "n1", "stay": "s", "text": "Assessment: gout."}, {"id": "n2", "stay": "s", "text": "Has asthma."}]
    labels = write(tmp_path / "codes.csv", [{"id": "s", "code": "M10.9"}, {"id": "t", "code": "I10"}])
    with pytest.warns(IcdWarning, match="row 3: No note has this id"):
        (missed,) = audit(notes, encounter_column="stay", labels=labels)["s"]
    assert missed["code"] == "J45.909"
    assert [(span["note"], span["start"], span["text"]) for span in missed["evidence"]] == [("n2", 4, "asthma")]


def test_a_bad_row_takes_its_note_along_even_if_its_id_is_not_shown(audit, tmp_path):
    rows = [("A-1", "M10.9"), ("odd one", "M10.9"), ("odd one", "hypothyroidism")]
    assert list(audit(write(tmp_path / "rows.csv", [{"id": i, "text": TWO, "code": c} for i, c in rows]))) == ["A-1"]
    assert [(bad.id, bad.place[-5:]) for bad in audit.summary.failed] == [(None, "row 4")]


@pytest.mark.parametrize("cell", ["274.9", "2749; 2449", "V58.67", "E8859 250.00"])
def test_a_claim_of_icd9_codes_is_refused(audit, cell):
    assert list(audit([{"id": "a", "text": TWO, "codes": "M10.9"}, {"id": "b", "text": TWO, "codes": cell}])) == ["a"]
    assert "coded in ICD-9, and this audit is in ICD-10: give a --model" in audit.summary.failed[0].cause


def test_one_icd9_code_among_others_is_invalid(audit):
    (finding,) = audit([{"id": "a", "text": TWO, "codes": "M10.9 E03.9 V58.67"}])["a"]
    assert (finding["kind"], finding["code"]) == ("invalid", "V58.67")


def test_the_rows_of_a_note_share_their_versions(audit):
    rows = [("old", "", ""), ("old", "2749", 9), ("both", "2749", 9), ("both", "M109", 10)]
    rows = [{"id": name, "text": TWO, "icd_code": code, "icd_version": version} for name, code, version in rows]
    with pytest.warns(IcdWarning) as caught:
        found = audit(rows)
    assert {name: [own["code"] for own in findings] for name, findings in found.items()} == {"both": ["E03.9"]}
    said = " ".join(str(warning.message) for warning in caught)
    assert "Not audited: it is coded in ICD-9" in said and "Only its ICD-10 codes" in said
    with pytest.raises(IcdError, match="Every note is coded in ICD-9"):
        audit(rows[:2])


@pytest.mark.parametrize("given", [list, iter])
def test_mimic_joins_on_the_admission_and_passes_over_icd9(audit, tmp_path, given):
    notes = [("1-DS-1", 21, "Assessment: gout."), ("1-DS-2", 22, TWO), ("1-DS-3", 21, "Has asthma.")]
    notes = [{"note_id": name, "subject_id": 1, "hadm_id": stay, "text": text} for name, stay, text in notes]
    names = "subject_id", "hadm_id", "seq_num", "icd_code", "icd_version"
    billed = [dict(zip(names, row, strict=True)) for row in [(1, 21, 1, "M109", 10), (1, 22, 1, "2749", 9)]]
    with pytest.warns(IcdWarning, match="Not audited: it is coded in ICD-9") as caught:
        found = audit(given(notes), labels=write(tmp_path / "diagnoses_icd.csv", billed))
    assert list(found) == ["21"] and len(caught) == 1
    assert [(own["code"], own["evidence"][0]["note"]) for own in found["21"]] == [("J45.909", "1-DS-3")]


def test_a_model_of_icd9_audits_its_own_codes(audit, tmp_path):
    said = {"274.9": "Has gout.", "401.9": "Has hypertension."}
    notes = [{"text": f"Visit {n}. {text}", "codes": code} for n in range(10) for code, text in said.items()]
    hf_icd.train(notes, tmp_path / "model", model="caml", code_system="icd9cm", epochs=1)
    rows = [{"id": code, "text": "Has gout.", "codes": code} for code in ("2749", "M10.9")]
    found = audit(rows, model=tmp_path / "model", edition=None)
    assert list(found) == ["2749"] and "invalid" not in {own["kind"] for own in found["2749"]}
    assert "not an ICD-9-CM code" in audit.summary.failed[0].cause


def test_what_is_not_audited_is_said(audit):
    rows = [{"id": "a", "text": "Assessment: gout.", "codes": "M10.9 0FT44ZZ"}, {"id": "b", "text": "", "codes": "I10"}]
    with pytest.warns(IcdWarning, match="ICD-10-PCS codes are not audited: give --task all"):
        assert audit(rows) == {"a": []}
    assert "The note is empty" in audit.summary.failed[0].cause


def test_the_command_prints_a_table_and_goes_on_past_a_bad_record(cli, tmp_path):
    outcome = cli("audit", write(tmp_path / "billed.csv", ROWS), "--edition", "2026", "--language", "en")
    assert outcome.status == 3
    assert "clean\nno findings\n" in outcome.out
    assert re.search(r"slight\nfinding .*\nmissed +E03.9 +Hypothyroidism, unspecified +Hypothyroidism\n", outcome.out)
    assert outcome.out.endswith("for a person to review.\n")
    assert "row 5: In the column" in outcome.err and "Audited: 4. Not audited: 1." in outcome.err
    assert "gout" not in outcome.err and "--code-system" not in outcome.err


def test_own_terms_count_as_support(cli, tmp_path):
    billed = write(tmp_path / "billed.csv", [{"id": "a", "text": "Assessment: zorblat.", "codes": "M10.9"}])
    terms = write(tmp_path / "terms.csv", [{"code": "M10.9", "term": "zorblat"}])
    assert "unsupported" in cli("audit", billed).out
    assert "no findings" in cli("audit", billed, "--terms", terms).out


def test_mistakes_are_refused(cli, tmp_path):
    billed, bare = write(tmp_path / "billed.csv", ROWS), write(tmp_path / "bare.csv", [{"id": "a", "text": TWO}])
    assert cli("audit", bare).refused("No column of codes", "--codes-column")
    assert cli("audit", billed, "--format", "fhir").refused("format", "jsonl")
    assert cli("audit", billed, "--threshold", "2").refused("threshold")
    assert cli("audit", bare, "--labels", billed, "--output", billed).refused("also an input")
    with pytest.raises(IcdError, match="nothing to audit"):
        hf_icd.audit([])


def test_csv(model, capsys):
    hf_icd.audit(ROWS, model=model, format="csv")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["id"], row["kind"], row["code"], row["other_code"], row["offsets"]) for row in rows] == [
        ("clean", "", "", "", ""),
        ("slight", "missed", "E03.9", "", "18 32"),
        ("<b>grave", "invalid", "M10", "M10.9", "31 35"),
        ("<b>grave", "unsupported", "J45.909", "", ""),
        ("'=middling", "unsupported", "J45.909", "", "21 27"),
    ]
    assert [row["priority"] for row in rows[::2]] == ["0.00", "5.35", "2.70"]


def test_the_page_leads_with_what_is_most_worth_a_look(model, tmp_path, capsys):
    hf_icd.audit(ROWS, model=model, format="html")
    page = capsys.readouterr().out
    ranked = ["&lt;b&gt;grave", "=middling", "slight"]
    assert re.findall(r'<a href="#encounter-\d">(.*?)</a>', page) == ranked
    assert re.findall(r'id="encounter-\d">\n<h2>.*</span> (.*)</h2>', page) == ranked
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    for words in (
        "findings 3 of 4 Invalid 1 Conflict 0 Unsupported 2",
        "No findings: 1 clean",
        "Not audited: 1 Id Where Why bad",
    ):
        assert words in text
    assert "<script" not in page and 'data-codes="E03.9">Hypothyroidism</mark>' in page

    assert 'data-codes="not J45.909">asthma</mark>' in page

    hf_icd.audit(ROWS, model=model, output=tmp_path / "audit.html")
    assert (tmp_path / "audit.html").read_text(encoding="utf-8") == page
    assert [path.name for path in tmp_path.iterdir()] == ["audit.html"]


@pytest.mark.parametrize("name", ["audit.html", "audit.csv"])
def test_a_run_resumes_and_shares_its_work(model, tmp_path, monkeypatch, name):
    monkeypatch.setattr(chunks, "RECORDS", 2)
    whole, output, code = tmp_path / f"whole-{name}", tmp_path / name, AuditJob.__call__
    hf_icd.audit(ROWS, model=model, output=whole, workers=2)

    def stop_at_last(job, chunk):
        if len(chunk.records) == 1:
            raise KeyboardInterrupt
        return code(job, chunk)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AuditJob, "__call__", stop_at_last)
        hf_icd.audit(ROWS, model=model, output=output)
    with pytest.raises(IcdError, match="have changed"):
        hf_icd.audit([ROWS[0] | {"codes": "I10"}, *ROWS[1:]], model=model, output=output, resume=True)
    with pytest.raises(IcdError, match="another model, format or options"):
        hf_icd.audit(ROWS, model=model, output=output, resume=True, threshold=0.9)
    hf_icd.audit(ROWS, model=model, output=output, resume=True)
    assert output.read_bytes() == whole.read_bytes()


def test_a_trained_model_audits_in_its_own_language(audit, trained):
    text = "Paciente con hipertensión arterial."
    found = audit([{"id": "a", "text": text, "codes": "Q98.76"}], model=trained("evidence"), edition=None)
    assert [(own["kind"], own["code"]) for own in found["a"]] == [("invalid", "Q98.76"), ("missed", "I10")]
