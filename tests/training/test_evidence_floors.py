"""The least that the evidence coder must reach on CodiEsp's dev split."""

import pytest

import hf_icd
from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.corpora.corpus import codiesp_corpus
from hf_icd.evaluation.measuring import measure
from hf_icd.training.fit import fit
from hf_icd.training.recipe import ModelOptions

SPANISH = {"diagnosis_map": 0.72, "diagnosis_f1": 0.67, "procedure_map": 0.53, "procedure_f1": 0.57, "x_f1": 0.56}


def test_spanish(real_corpus, tmp_path):
    """A fifth of the training notes takes a third of the time. Each floor is 0.02 or so under what they give."""
    corpus = codiesp_corpus("all", "es")
    dev, corpus.train, corpus.held_out = corpus.held_out[:100], corpus.train[:100], corpus.train[100:115]
    metrics = measure(fit(corpus, ModelOptions("evidence"), tmp_path), dev)
    assert {name: metrics[name] for name, floor in SPANISH.items() if metrics[name] < floor} == {}
    codes = hf_icd.load_coder(tmp_path)("Diabetes. Niega hipertensión, psicosis y glaucoma")
    assert [code["label"] for code in codes] == ["E11.9"]


def test_english_with_the_index_from_document_labels(real_corpus, tmp_path):
    """A tenth of the training notes is enough for the floor, and much quicker."""
    if not (index := real_corpus / "icd10cm_2017_xml.zip").exists():
        pytest.skip(f"needs {index.name} in HF_ICD_DATA_DIR")
    corpus = codiesp_corpus("diagnosis", "en")
    dev, corpus.train, corpus.held_out = corpus.held_out[:100], corpus.train[:50], corpus.train[50:60]
    corpus.catalog = read_catalog([index])
    assert measure(fit(corpus, ModelOptions("evidence"), tmp_path), dev)["map"] >= 0.42


def test_built_in(real_corpus):
    assert hf_icd.evaluate(setting="mentions", edition=2026)["map"] >= 0.42
