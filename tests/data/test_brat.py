import pytest

from hf_icd.runtime.core.errors import IcdError, IcdWarning
from tests.files import write
from tests.reading import read_records

TEXT = "Gout. No fever. Has a common\nA cold today."
GOUT = "T9\tM10.9 0 4\tGout\n"


def read(folder, lines, systems=("icd10cm",)):
    (record,) = read_records(write(folder, {"a.txt": TEXT, "a.ann": lines}), systems)
    assert [mention["code"] for mention in record["evidence"]] == record["codes"]
    return record["codes"]


@pytest.mark.parametrize(
    ("reference", "systems", "code"),
    [
        ("ICD:5120\tM10.9", ["icd10cm"], "M10.9"),
        ("ICD:5120\tM10.9", ["icd10cm", "icd10pcs"], "M10.9"),
        ("ICD:1234567\tM10.9 Gout, unspecified", ["icd10cm", "icd10pcs"], "M10.9"),
        ("ICD:k_17\tm109", ["icd10cm"], "M10.9"),
        ("ICD10:M10.9\tB12", ["icd10cm"], "M10.9"),
        ("ICD10PCS:0016070\tShunt", ["icd10cm", "icd10pcs"], "0016070"),
        ("ICD:5120\t274.9", ["icd9cm"], "274.9"),
        ("ICD9:2749\tGout", ["icd9cm"], "274.9"),
    ],
)
def test_the_code_is_a_reference_s_id_or_its_text(tmp_path, reference, systems, code):
    assert read(tmp_path, f"T1\tDisease 0 4\tGout\nN1\tReference T1 {reference}\n", systems) == [code]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("T1\tJ00 22 35\tcommon\nA cold\nT2\tJ00 22 30\tcommon\nA\n", r"line 1 \(and 1 more\).*line break"),
        ("T1\tJ00 22 35\tcommon\n", "line break"),
        ("T1\tJ00 5 5\t\nT2\tJ00 5 6\t \n", r"and 1 more.*is empty"),
        ("T1\tJ00-J06 31 35\tcold\nT2\tX 31 35\tcold\nN1\tReference T2 ICD:7\tJ00-J06\n", "and 1 more.*block"),
        ("T1\tDisease 31 35\tcold\nN1\tReference T1 ICD:5120\tCommon cold\n", "no ICD-10 code"),
        ("T1\tR50.9 9 14\tfever\nA1\tNegation T1\n", "negated"),
        ("A1 Negation T1\nT1\tR50.9 9 14\tfever\n", "negated"),
        ("T1\tR50.9 9 14\tfever\nA1\tAssertion T1 Absent\n", "negated"),
        ("T1\tR50.9 9 14\tfever\nA1\tPolarity T1 NEG\n", "negated"),
        ("T1\tR50.9 9 14\tfever\nE1\tFinding:T1\nM1\tNegation E1\n", "negated"),
        ("T1\tR50.9 9 14\tfever\nT2\tR69 6 8\tNo\nR1\tNegates Arg1:T2 Arg2:T1\n", "negated"),
        ("T1\tR50.9 9 14\tfever\nA1\tCertainty T1 Hypothetical\n", "hypothetical"),
        ("T1\tR50.9 9 14\tfever\nA1\tExperiencer T1 Family\n", "someone else's"),
    ],
)
def test_what_is_no_gold_is_left_out_with_a_count(tmp_path, lines, words):
    with pytest.warns(IcdWarning, match=words):
        assert read(tmp_path, lines + GOUT) == ["M10.9"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("attribute", ["Negation T9 false", "Negated T9 NotNegated", "Assertion T9 Present"])
def test_an_attribute_that_is_off_changes_nothing(tmp_path, attribute):
    assert read(tmp_path, f"{GOUT}A1\t{attribute}\n") == ["M10.9"]


def test_a_family_history_code_is_kept_for_a_relative(tmp_path):
    assert read(tmp_path, "T1\tZ82.69 0 4\tGout\nA1\tFamily T1\n") == ["Z82.69"]


def test_an_endless_offset_is_refused(tmp_path):
    with pytest.raises(IcdError, match=r"line 1.*not a brat"):
        read(tmp_path, f"T1\tM10.9 0 {'4' * 5000}\tGout\n")
