import pytest

from hf_icd.auditing.checks import CodeChecks
from hf_icd.runtime.core.errors import IcdWarning
from hf_icd.runtime.core.loading import load_model


def test_a_code_is_valid_in_its_own_editions(model):
    old, new = (CodeChecks(model, edition=day) for day in ("2026-09-30", "2026-10-01"))
    codes = ["I42.0", "I42.01", "I10", "E11", "E11.99"]
    assert {fault.code: fault.reason for fault in old.faults(codes)} == {
        "I42.01": "There is no such code in ICD-10-CM FY2026. It is valid in FY2027.",
        "E11": "This code needs more characters to be billed in ICD-10-CM FY2026.",
        "E11.99": "There is no such code in ICD-10-CM FY2026.",
    }
    assert [fault.code for fault in new.faults(codes)] == ["I42.0", "E11", "E11.99"]


def test_a_date_outside_the_editions_says_which_was_used(model):
    with pytest.warns(IcdWarning, match="before the oldest"):
        (fault,) = CodeChecks(model, edition="2019-01-01").faults(["R51"])
    assert "FY2026, the nearest edition to the date" in fault.reason


@pytest.mark.parametrize(
    ("text", "code", "words", "evidence"),
    [
        ("A 70-year-old woman.", "N40.0", "for male patients, and this patient is female", "woman"),
        ("A 70-year-old man.", "N80.9", "for female patients, and this patient is male", "man"),
        ("A 70-year-old man.", "Z00.129", "aged 0 to 17, and this patient is 70", "70-year-old"),
        ("A 6-year-old boy.", "Z00.00", "from age 15, and this patient is 6", "6-year-old"),
        ("A 30-year-old woman.", "Z38.00", "in their first year, and this patient is 30", "30-year-old"),
    ],
)
def test_age_and_sex_come_from_the_note(model, text, code, words, evidence):
    checks = CodeChecks(model, edition=2026)
    (fault,) = checks.faults(["I10", code], text)
    assert (fault.kind, fault.code) == ("conflict", code)
    assert words in fault.reason
    assert [text[span["start"] : span["end"]] for span in fault.spans] == [evidence]
    assert checks.faults(["I10", code], "Seen today.") == []


def test_excludes1_spares_what_the_coder_takes_as_unrelated(model):
    checks = CodeChecks(model, edition=2026)
    assert checks.has_notes
    assert [(fault.code, fault.other) for fault in checks.faults(["E11.9", "I10", "E10.9"])] == [("E11.9", "E10.9")]
    pair, case = ["G47.33", "E66.2"], checks.case_of("")
    assert checks.conflicts(pair, case) == []
    assert len(checks.conflicts(pair, case, documented={"G47.33"})) == 1


def test_a_model_of_mentions_is_held_to_its_own_catalogue(trained):
    model = load_model(trained("caml"))
    known = next(label for label in model.config.labels if model.catalog.billable(label, "icd10cm"))
    (fault,) = CodeChecks(model).faults([known, "Q98.76"])
    assert (fault.code, fault.reason) == ("Q98.76", "There is no such code in this model's catalogue.")
