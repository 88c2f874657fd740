"""A note, its billed codes, and all that the audit should find."""

import json

import pytest

import hf_icd

FAILURE = "Assessment: hypertension. Chronic systolic heart failure."
CASES = [
    ("Assessment: gout. Hypothyroidism.", "M10.9 E03.9", ""),
    ("Assessment: gout. Hypothyroidism.", "M10.9", "missed:E03.9"),
    ("Assessment: gout. No pneumonia.", "M10.9", ""),
    ("Assessment: gout.", "M10.9 J45.909", "unsupported:J45.909"),
    ("Assessment: gout. No pneumonia.", "M10.9 J18.9", "unsupported:J18.9"),
    ("Assessment: gout. Her mother has asthma.", "M10.9 J45.909 Z82.5", "unsupported:J45.909"),
    ("Assessment: pneumonia with cough.", "J18.9 R05.9", "unsupported:R05.9"),
    ("Assessment: primary osteoarthritis of the left knee.", "M17.11", "unsupported:M17.11 missed:M17.12"),
    (f"{FAILURE} Also acute gout.", "I11.0 I50.23 M10.9", "unsupported:I50.23 missed:I50.22"),
    ("Assessment: primary osteoarthritis of the left knee.", "M17.9", "less_specific:M17.9"),
    ("Assessment: type 2 diabetes with diabetic polyneuropathy.", "E11.9", "less_specific:E11.9"),
    ("Assessment: iron deficiency anemia.", "D64.9", "less_specific:D64.9"),
    (FAILURE, "I10 I50.22", "less_specific:I10"),
    (FAILURE, "I11.0 I50", "invalid:I50"),
    ("Assessment: hypertension.", "I1O", "invalid:I1O missed:I10"),
    ("Assessment: type 2 diabetes.", "E11.9 E10.9", "conflict:E10.9 unsupported:E10.9"),
    ("Assessment: nicotine dependence, cigarettes.", "F17.210 Z87.891", "conflict:Z87.891"),
    ("A 70-year-old woman. Assessment: benign prostatic hyperplasia.", "N40.0", "conflict:N40.0"),
    # The coder misses these, and the audit must not blame the claim.
    ("Assessment: abrasion of the right knee. A shopping cart ran into her.", "S80.211A W22.8XXA", ""),
]


@pytest.fixture(scope="module")
def found(model, tmp_path_factory):
    output = tmp_path_factory.mktemp("audit") / "findings.jsonl"
    rows = [{"text": text, "codes": codes} for text, codes, _ in CASES]
    hf_icd.audit(rows, model=model, edition=2026, setting="outpatient", output=output)
    return [json.loads(line)["findings"] for line in output.read_bytes().splitlines()]


@pytest.mark.parametrize("index", range(len(CASES)), ids=[codes for _, codes, _ in CASES])
def test_findings(found, index):
    text, _, expected = CASES[index]
    assert {f"{own['kind']}:{own['code']}" for own in found[index]} == set(expected.split())
    for finding in found[index]:
        assert list(finding) == ["kind", "code", "reason", "evidence"]
        assert all(text[span["start"] : span["end"]] == span["text"] for span in finding["evidence"])


def test_a_finding_says_what_to_bill_and_shows_the_words(found):
    by_codes = {codes: findings for (_, codes, _), findings in zip(CASES, found, strict=True)}
    (vague,), (denied,), (short,) = by_codes["E11.9"], by_codes["M10.9 J18.9"], by_codes["I11.0 I50"]
    assert vague["reason"] == "The note supports the more specific E11.42."
    assert "polyneuropathy" in vague["evidence"][0]["text"]
    assert [(span["text"], span["status"]) for span in denied["evidence"]] == [("pneumonia", "absent")]
    assert short["reason"].endswith("The note supports I50.22.")


def test_each_notes_setting_and_date_decide(audit):
    text = "Assessment: probable pneumonia. Dilated cardiomyopathy."
    rows = [
        {"id": name, "text": text, "codes": "J18.9 I42.0", "class": setting, "day": day}
        for name, setting, day in (("a", "inpatient", "2026-09-30"), ("b", "outpatient", "2026-10-01"))
    ]
    found = audit(rows, setting_column="class", date_column="day")
    assert found["a"] == []
    assert [(own["kind"], own["code"]) for own in found["b"]] == [("invalid", "I42.0"), ("unsupported", "J18.9")]


def test_the_threshold_says_what_is_missed(audit):
    rows = [{"id": "a", "text": "Assessment: gout. Hypothyroidism.", "codes": "M10.9"}]
    assert len(audit(rows)["a"]) == 1
    assert audit(rows, threshold=1)["a"] == []


def test_procedures(audit):
    text = "Acute cholecystitis. Procedure: laparoscopic cholecystectomy."
    billed = {"right": "0FT44ZZ", "none": "", "open": "0FT40ZZ", "wrong": "0FT44ZX"}
    rows = [{"id": name, "text": text, "codes": f"K81.0 {code}"} for name, code in billed.items()]
    found = audit(rows, model=None, task="all", setting="inpatient")
    kinds = {name: {(own["kind"], own["code"]) for own in found[name] if "." not in own["code"]} for name in found}
    assert kinds == {
        "right": set(),
        "none": {("missed", "0FT44ZZ")},
        "open": {("unsupported", "0FT40ZZ"), ("missed", "0FT44ZZ")},
        "wrong": {("invalid", "0FT44ZX")},
    }
