"""The mark of a model that has a target precision, in each format for people."""

import csv
import io
import re
from pathlib import Path

import pytest

import hf_icd
from hf_icd.runtime.core.loading import load_model

TEXT = "Paciente con asma, fiebre y diabetes."


@pytest.fixture
def model():
    return load_model(Path(__file__).parents[1] / "checkpoints" / "caml-1")


@pytest.fixture
def shown(model, capsys):
    def run(format, **options):
        hf_icd.predict(text=TEXT, model=model, format=format, **options or {"top_k": 2})
        return capsys.readouterr().out

    return run


def test_other_models_show_no_mark(shown):
    for format in ("table", "csv", "html"):
        assert "confident" not in shown(format)


def test_only_codes_from_the_confident_score_are_marked(model, shown):
    best, second = hf_icd.load_coder(model)(TEXT, top_k=2)
    model.config.target_precision, model.config.confident_from = 0.95, (best["score"] + second["score"]) / 2
    marks = [(best["label"], "yes"), (second["label"], "no")]

    header, *rows = csv.reader(io.StringIO(shown("csv")))
    assert header[-2:] == ["rank_score", "confident"]
    assert [(row[1], row[-1]) for row in rows] == marks
    assert shown("csv", threshold=1).splitlines()[1] == "text" + "," * (len(header) - 1)

    table = shown("table")
    assert re.search(r"score +confident +description", table)
    assert re.findall(r"(?m)^(\S+) +\d\.\d\d +(yes|no)\b", table) == marks

    cells = re.findall(r'(?s)<td class="code">(.*?)</td>(.*?)</tr>', shown("html"))
    assert [(label, "yes" if ">confident<" in rest else "no") for label, rest in cells] == marks
