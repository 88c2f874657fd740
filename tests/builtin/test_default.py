"""`pipeline("icd-coding")` without a model."""

from pathlib import Path

import pytest
from transformers import AutoModel, pipeline

import hf_icd
from hf_icd.builtin import default

NOTE = "Type 2 diabetes with CKD stage 3. Probable pneumonia. No fever."
SPANISH = (
    "Paciente de sesenta años que ingresa en el hospital por una neumonía de la que no se ha recuperado, con fiebre y "
    "con tos desde hace una semana, y que tiene antecedentes de hipertensión y de diabetes en tratamiento con insulina."
)


def test_it_is_the_built_in_coder_with_the_arguments_given_and_asks_no_hub(hub):
    arguments = {"setting": "outpatient", "top_k": 4, "device": "cpu"}
    expected = hf_icd.load_coder(**arguments)(NOTE)
    coder = pipeline("icd-coding", **arguments)
    assert type(coder) is hf_icd.IcdCodingPipeline
    assert coder(NOTE) == expected
    assert (len(expected), {code["label"] for code in expected[:2]}) == (4, {"E11.22", "N18.30"})
    assert hub.requests == 0
    with pytest.warns(hf_icd.IcdWarning, match="Spanish"):
        coder(SPANISH)


def test_a_coder_that_the_cache_could_not_take_is_given_too(monkeypatch):
    built = AutoModel.from_pretrained(Path(__file__).parents[1] / "checkpoints/evidence-1")
    built.name_or_path = ""
    monkeypatch.setattr(default, "builtin_model", lambda: built)
    codes = pipeline("icd-coding")("Consta asma.", top_k=1)
    assert [code["label"] for code in codes] == ["J45.909"]
