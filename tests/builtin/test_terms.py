"""`--terms`: a hospital's own words, used at once."""

import json
import unicodedata

import pytest

import hf_icd
from hf_icd.runtime.guidelines.own_terms import OwnTerms
from tests.release import recording

TERMS = "code,term\nK21.9,zorb\nI35.0,AS\nM10.9,HTN\nI50.9; I48.91,no flow\n"


@pytest.fixture
def terms(tmp_path):
    (file := tmp_path / "ours.csv").write_text(TERMS)
    return file


@pytest.fixture(scope="module")
def builtin(tmp_path_factory):
    (file := tmp_path_factory.mktemp("terms") / "ours.csv").write_text(f"{TERMS}0FT44ZZ,big chop\n0SRC0J9,RK\n")
    return hf_icd.load_coder(task="all", terms=file)


def labels(codes):
    return {code["label"] for code in codes}


@pytest.mark.parametrize("setting", ["outpatient", "mentions"])
@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Zorbs and HTN.", {"K21.9", "M10.9"}),
        ("Hypertension. Denies zorb.", {"I10"}),
        ("AS, as before.", {"I35.0"}),
        ("As before.", set()),
        ("No flow.", {"I50.9", "I48.91"}),
        ("Said no. Flow is fine.", set()),
        ("Underwent RK, lying on the left.", {"0SRC0J9"}),
        ("Underwent big-chop.", {"0FT44ZZ"}),
    ],
)
def test_a_term_wins_over_the_shipped_meaning(builtin, setting, text, codes):
    assert labels(builtin(text, setting=setting)) == codes


def test_the_guidelines_apply_to_a_terms_code(builtin):
    assert labels(builtin("Hypertension. No flow.")) == {"I11.0", "I50.9", "I48.91"}


def test_a_released_model_takes_terms_and_keeps_them_when_it_is_saved(terms, tmp_path):
    model = hf_icd.load_coder(recording.FOLDER / "english-1").model
    (terms).write_text("code,term\nM10.9,pneumonia\n")
    coder = hf_icd.load_coder(model, terms=terms)
    (code,) = coder("Has pneumonia.")
    assert (code["label"], code["evidence"][0]["text"]) == ("M10.9", "pneumonia")
    assert labels(hf_icd.load_coder(model)("Has pneumonia.")) == {"J18.9"}
    coder.save_pretrained(saved := tmp_path / "saved")
    assert labels(hf_icd.load_coder(saved)("Has pneumonia.")) == {"M10.9"}
    (saved / "own_terms.json").unlink()
    with pytest.raises(hf_icd.IcdError, match=r"own_terms\.json is missing"):
        hf_icd.load_coder(saved)


def test_the_commands_take_terms(terms, cli, tmp_path):
    run = cli("predict", "--text", "Zorb.", "--terms", terms, "--format", "jsonl")
    assert labels(json.loads(run.out)["codes"]) == {"K21.9"}
    (notes := tmp_path / "notes.csv").write_text("text,codes\nZorb.,K21.9\n")
    assert json.loads(cli("evaluate", "--data", notes, "--terms", terms, "--json").out)["f1"] == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [("code,term\nK21.77,zorb\n", "K21.77"), ("code,term\nK21.9,--\n", "letter or digit"), ("code,term\n", "no terms")],
)
def test_a_bad_table_is_refused(terms, cli, content, words):
    terms.write_text(content)
    assert cli("predict", "--text", "Zorb.", "--terms", terms).refused(words)


@pytest.mark.parametrize(("term", "text"), [("高血压", "患者有高血压。"), ("riñón", "El rin\u0303o\u0301n.")])
def test_a_term_is_found_in_any_script_and_with_any_accents(term, text):
    (found,) = OwnTerms({term: ["X"]}).find(text)
    assert unicodedata.normalize("NFC", text[found.start : found.end]) == term


def test_other_kinds_of_model_refuse_terms(terms):
    with pytest.raises(hf_icd.IcdError, match="evidence model"):
        hf_icd.load_coder("tests/checkpoints/caml-1", terms=terms)
