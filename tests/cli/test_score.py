import json

import pytest

from hf_icd.data.corpora.codiesp import corpus_root


@pytest.fixture
def score(cli, tmp_path):
    def run(content, *flags, encoding="utf-8"):
        (tmp_path / "gold.tsv").write_text("a\ti10\na\tr51\nb\te11.9\n")
        (tmp_path / "run.tsv").write_bytes(content.encode(encoding))
        return cli("score", "--gold", tmp_path / "gold.tsv", "--run", tmp_path / "run.tsv", "--json", *flags)

    return run


def test_the_official_figures(real_corpus, cli, tmp_path):
    cases = real_corpus.parent / "scorer_cases"
    if not cases.is_dir():
        pytest.skip("needs the runs with official scores in scorer_cases/, beside HF_ICD_DATA_DIR")
    expected = json.loads((cases / "expected.json").read_text())
    assert len(expected) == 7
    for run, figures in expected.items():
        (tmp_path / "gold.tsv").write_bytes((corpus_root() / figures.pop("gold")).read_bytes())
        valid = ("--valid-codes", real_corpus / "codiesp_codes.zip")
        outcome = cli("score", "--gold", tmp_path / "gold.tsv", "--run", cases / run, *valid, "--json")
        assert json.loads(outcome.out) == pytest.approx(figures, abs=1e-6), run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_run_that_skips_documents_warns(score, encoding):
    outcome = score("a\tZZZ\r\na\tI10\r\n\r\na\ti10\r\n", encoding=encoding)
    assert json.loads(outcome.out) == pytest.approx({"map": 0.25, "precision": 0.5, "recall": 1 / 3, "f1": 0.4})
    assert "leaves out 1 of 2 gold documents" in outcome.err


def test_a_document_that_the_gold_lacks_warns(score):
    outcome = score("a\ti10\na\tr51\nb\te11.9\nB\te11.9\n")
    assert json.loads(outcome.out)["precision"] == 0.75
    assert "lacks 1 of the run's documents, such as B" in outcome.err


def test_invalid_codes_are_dropped_before_ranking(score, tmp_path):
    (tmp_path / "valid.tsv").write_text("I10\tone\nE11.90\ttwo\n")
    outcome = score("a\tzzz\na\ti10\nb\te11.9\n", "--valid-codes", tmp_path / "valid.tsv")
    assert json.loads(outcome.out)["map"] == 0.75


@pytest.mark.parametrize("content", ["a\ti10\na,r51\n", "a\ti10\na\tr51\t0.9\n", "a\ti10\na\tr51, i10\n"])
def test_a_malformed_run_names_its_line(score, content):
    assert score(content).refused("run.tsv, line 2")
