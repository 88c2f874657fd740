"""Saved models stay whole, and those of earlier releases still open."""

import json
import shutil

import pytest
from transformers import AutoModel, pipeline

from hf_icd import IcdError
from hf_icd.runtime.core.loading import load_model
from hf_icd.runtime.core.registry import MODEL_CLASSES
from tests import make_checkpoints

COMMITTED = sorted(path.parent for path in make_checkpoints.FOLDER.glob("*/config.json"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("folder", COMMITTED, ids=lambda folder: folder.name)
def test_a_committed_checkpoint_gives_its_recorded_output(folder):
    coder = pipeline(model=str(folder))
    calls = json.loads((folder / "expected.json").read_bytes())
    assert any(call["codes"] for call in calls)
    for call in calls:
        for code in call["codes"]:
            code |= {key: pytest.approx(code[key], abs=1e-4) for key in ("score", "rank_score") if key in code}
        assert coder(call["text"], **call["options"]) == call["codes"]
    assert sum(map(len, contents(folder).values())) < 200_000


def test_every_kind_of_model_has_a_committed_checkpoint():
    configs = [json.loads((folder / "config.json").read_bytes()) for folder in COMMITTED]
    kinds = {model_class.config_class.model_type for model_class in MODEL_CLASSES}
    assert {config["model_type"] for config in configs} == kinds, "run `python -m tests.make_checkpoints`"
    assert any(config.get("hierarchical") for config in configs)


def test_the_generator_leaves_a_checkpoint_alone(tmp_path, capsys):
    (tmp_path / "caml-1").mkdir()
    make_checkpoints.main(["caml-1", "--output", str(tmp_path)])
    assert "left alone" in capsys.readouterr().out
    assert contents(tmp_path / "caml-1") == {}


def test_saving_a_loaded_model_changes_nothing(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    AutoModel.from_pretrained(folder).save_pretrained(folder)
    before, after = contents(model_folder), contents(folder)
    assert before.keys() == after.keys()
    changed = {
        name.split(".", 1)[1] if name.startswith("member-") else name for name in before if before[name] != after[name]
    }
    assert changed <= {"config.json", "tokenizer_config.json"}
    old, new = (json.loads(files["config.json"]) for files in (before, after))
    assert old["model_files"].keys() == new["model_files"].keys()
    unused = {"use_cache": None, "model_files": None}  # The stock trainer sets the first. Digests follow their files.
    assert old | unused == new | unused
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1


def test_a_missing_data_file_is_named(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    for path in sorted(path for path in folder.iterdir() if path.suffix not in (".py", ".md", ".txt")):
        path.rename(tmp_path / path.name)
        with pytest.raises(IcdError, match=path.name):
            load_model(folder)
        (tmp_path / path.name).rename(path)


def test_another_kind_of_model_replaces_the_files_of_the_last_and_no_others(trained, tmp_path):
    folder = shutil.copytree(trained("caml"), tmp_path / "model")
    (folder / "notes.json").write_text("[]")
    load_model(trained("evidence")).save_pretrained(folder)
    assert contents(folder).keys() == {*contents(trained("evidence")), "notes.json"}


def test_a_failed_save_changes_nothing(trained, tmp_path, monkeypatch):
    folder = shutil.copytree(trained("caml"), tmp_path / "model")
    model = load_model(trained("mvc-rlda"))
    monkeypatch.setattr(model, "state_dict", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.save_pretrained(folder)
    assert contents(folder) == contents(trained("caml"))
