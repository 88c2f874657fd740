"""The recipe for Spark, on the pandas frames that Spark would hand it."""

import json
import runpy
from pathlib import Path

import pandas as pd
import pytest
import torch

import hf_icd
from hf_icd.runtime.core.interface import MAX_CHARACTERS

ROOT = Path(__file__).parents[2]
MODEL = str(ROOT / "tests" / "checkpoints" / "evidence-1")
TEXTS = ["Paciente con asma y fiebre.", None, "Consta diabetes.", "a" * (MAX_CHARACTERS + 1), ""]


@pytest.fixture
def recipe():
    threads = torch.get_num_threads()
    yield runpy.run_path(str(ROOT / "examples" / "spark_codes.py"))
    torch.set_num_threads(threads)


def test_it_gives_the_codes_of_predict_and_goes_on_past_bad_notes(recipe, tmp_path):
    notes = pd.DataFrame({"id": list("abcde"), "text": TEXTS})
    partitions = [notes[:2], notes[:0]], [notes[2:]]
    coded = pd.concat(frame for frames in partitions for frame in recipe["code_frames"](iter(frames), 2026, MODEL))
    assert recipe["worker_coder"].cache_info().misses == 1

    with pytest.warns(hf_icd.IcdWarning, match="empty"):
        hf_icd.predict(notes, model=MODEL, edition=2026, output=tmp_path / "codes.jsonl")
    expected = list(map(json.loads, (tmp_path / "codes.jsonl").read_bytes().splitlines()))
    assert expected[0]["codes"]
    assert coded[coded["error"].isna()][["id", "codes"]].to_dict("records") == expected

    errors = coded.set_index("id")["error"].dropna()
    assert list(errors.index) == ["b", "d"] and "null" in errors["b"] and "the limit is 1,000,000" in errors["d"]
