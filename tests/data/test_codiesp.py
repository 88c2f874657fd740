import shutil

import pytest

from hf_icd import IcdError, load_codiesp
from hf_icd.data.corpora.codiesp import read_code_lists, read_split
from tests.corpus import SIZES, pack_corpus


@pytest.fixture
def own_corpus(tiny_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ICD_DATA_DIR", str(shutil.copytree(tiny_corpus, tmp_path / "copy")))
    return tmp_path / "copy"


@pytest.mark.parametrize(
    ("task", "pairs", "codes"), [("diagnosis", [5639, 2677, 2842, 0], 1767), ("procedure", [1550, 817, 879, 0], 563)]
)
def test_the_real_counts(real_corpus, task, pairs, codes):
    data = load_codiesp(task)
    assert data.num_rows == {"train": 500, "validation": 250, "test": 250, "background": 2751}
    assert [sum(map(len, split["codes"])) for split in data.values()] == pairs
    seen = {code for row in data["train"]["codes"] for code in row}
    assert len(seen) == codes
    assert any(len(mention["spans"]) > 1 for row in data["train"]["evidence"] for mention in row)
    if task == "procedure":
        assert [sum(map(bool, split["codes"])) for split in data.values()] == [435, 222, 224, 0]
        assert {"0270", "3E03329"} <= seen.union(*data["validation"]["codes"])


def test_evidence_points_at_the_spanish_text_only():
    spanish, english = load_codiesp("all", "es")["train"], load_codiesp("all", "en")["train"]
    found = {
        (m["code"], r["text"][m["spans"][0]["start"] : m["spans"][0]["end"]]) for r in spanish for m in r["evidence"]
    }
    assert {("I10", "hipertensión"), ("0270", "angioplastia"), ("3E03329", "antibiótico")} <= found
    assert list(english["codes"]) == list(spanish["codes"])
    assert not any(english["evidence"])


def test_packed_equals_unpacked(tiny_corpus, tmp_path, monkeypatch):
    expected = list(read_split("validation", "all", "es")), read_code_lists("en", ["icd10pcs"])
    monkeypatch.setenv("HF_ICD_DATA_DIR", str(pack_corpus(tiny_corpus, tmp_path)))
    assert (list(load_codiesp("all")["validation"]), read_code_lists("en", ["icd10pcs"])) == expected
    assert len(expected[0]) == SIZES["dev"]


def test_changed_files_are_not_served_from_the_cache(own_corpus):
    load_codiesp()
    (own_corpus / "final_dataset_v4_to_publish/train/text_files/train-00.txt").write_bytes(b"Otra\r\nnota.")
    assert load_codiesp()["train"][0]["text"] == "Otra\r\nnota."


def test_the_published_list_has_repeats_and_gaps(own_corpus):
    (own_corpus / "codiesp_codes/codiesp-D_codes.tsv").write_text("A00\tUno\tOne\r\nA00.0\tDos\r\nA00\tUno\t\r\n")
    catalog = read_code_lists("en", ["icd10cm"])
    assert [catalog.describe(code, "icd10cm") for code in ("A00", "A00.0")] == ["One", "One"]
    assert [catalog.billable(code, "icd10cm") for code in ("A00", "A00.0")] == [False, True]


def test_an_incomplete_corpus_names_the_missing_file(own_corpus):
    (own_corpus / "final_dataset_v4_to_publish/dev/devD.tsv").unlink()
    with pytest.raises(IcdError, match=r"devD\.tsv is missing"):
        load_codiesp()
