"""A model whose files changed is refused, and one that was only edited as users do still loads."""

import json
import shutil

import pytest
from transformers import AutoModel, AutoTokenizer, pipeline

from hf_icd import IcdError, load_coder
from hf_icd.runtime.core.loading import load_model
from tests.hub_server import Repo

NOTE = "Consta asma."


def zero_half(content):
    return content[: len(content) // 2].ljust(len(content), b"\0")


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | change(config)))


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained("caml"), tmp_path / "model")


@pytest.mark.parametrize("kind", ["caml", "evidence", "ensemble"])
def test_a_damaged_data_file_is_named(trained, kind, tmp_path):
    folder = shutil.copytree(trained(kind), tmp_path / "model")
    data = [path for path in folder.iterdir() if path.suffix in (".json", ".gz", ".safetensors")]
    assert folder / "model.safetensors" in data
    for path in set(data) - {folder / "config.json"}:
        whole = path.read_bytes()
        path.write_bytes(zero_half(whole))
        with pytest.raises(IcdError, match=rf"damaged \({path.name} is not"):
            AutoModel.from_pretrained(folder)
        path.write_bytes(whole)


def test_a_damaged_shard_is_named(folder):
    load_model(folder).save_pretrained(folder, max_shard_size="100KB")
    assert load_model(folder).labels
    shard = max(folder.glob("model-*.safetensors"))
    shard.write_bytes(zero_half(shard.read_bytes()))
    with pytest.raises(IcdError, match=shard.name):
        load_model(folder)


def test_a_damaged_download_loads_once_the_named_file_is_deleted(folder, hub, tmp_path):
    hub.repos["ana/coder"] = Repo(private=True)
    hub.repos["ana/coder"].commit({path.name: path.read_bytes() for path in folder.iterdir()})
    load_model("ana/coder", cache_dir=tmp_path / "cache")
    cached = next(tmp_path.glob("cache/**/model.safetensors")).resolve()
    cached.unlink()  # The first model may still have it mapped.
    cached.write_bytes(zero_half((folder / "model.safetensors").read_bytes()))
    with pytest.raises(IcdError, match=f"delete {cached}"):
        load_model("ana/coder", cache_dir=tmp_path / "cache")
    cached.unlink()
    assert pipeline("icd-coding", load_model("ana/coder", cache_dir=tmp_path / "cache"))(NOTE)[0]["label"] == "J45.909"


def test_a_coder_takes_every_argument_of_the_hub(folder, hub, tmp_path):
    hub.repos["ana/coder"] = Repo(private=True)
    hub.repos["ana/coder"].commit({path.name: path.read_bytes() for path in folder.iterdir()})
    expected = load_coder(folder, subfolder=None, token=None)(NOTE)
    assert load_coder("ana/coder", cache_dir=tmp_path / "cache", force_download=True)(NOTE) == expected


def test_edits_and_line_ends_are_no_damage(trained, tmp_path):
    folder = shutil.copytree(trained("evidence"), tmp_path / "model")
    edit_config(folder, lambda _: {"threshold": 0.25})
    (folder / "README.md").write_text("Ours.")
    for path in folder.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    model = load_model(folder)
    assert (model.config.threshold, model.card) == (0.25, "Ours.")


def test_a_tokenizer_may_be_saved_again_but_not_with_other_words(folder):
    expected, before = pipeline(model=str(folder))(NOTE), (folder / "tokenizer.json").read_bytes()
    tokenizer = AutoTokenizer.from_pretrained(folder, model_max_length=99)
    tokenizer([NOTE], padding=True, truncation=True)
    tokenizer.save_pretrained(folder)
    assert (folder / "tokenizer.json").read_bytes() != before
    assert pipeline(model=str(folder))(NOTE) == expected
    (folder / "tokenizer.json").write_bytes(before.replace(b'"asma"', b'"asmo"'))
    with pytest.raises(IcdError, match=r"tokenizer\.json is not"):
        load_model(folder)


@pytest.mark.parametrize("listed", [list, lambda files: files | {"model.safetensors": None}])
def test_a_file_without_a_digest_is_not_checked(folder, listed):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\0\0\0")
    with pytest.raises(IcdError, match="to null"):
        load_model(folder)
    edit_config(folder, lambda config: {"model_files": listed(config["model_files"])})
    assert load_model(folder).config.model_type == "icd-caml"


@pytest.mark.parametrize(
    "change",
    [{"threshold": "0.6"}, {"guideline_share": None}, {"confident_from": "0.9"}, {"language": 1}, {"code_systems": 5}],
    ids=str,
)
def test_a_setting_of_the_wrong_type_is_named(folder, change):
    edit_config(folder, lambda _: change)
    with pytest.raises(IcdError, match=f"{next(iter(change))} must be"):
        load_model(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_config_in_another_encoding_is_named(folder, encoding):
    (folder / "config.json").write_text((folder / "config.json").read_text(), encoding=encoding)
    with pytest.raises(IcdError, match=r"save its config\.json as UTF-8"):
        load_model(folder)


@pytest.mark.parametrize(
    "name, change",
    [("tokenizer.json", {"pre_tokenizer": {"type": "none"}}), ("tokenizer_config.json", {"model_max_length": "9"})],
)
def test_damaged_settings_of_a_tokenizer_are_named(folder, name, change):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_bytes()) | change))
    with pytest.raises(IcdError, match=f"{name}.* is damaged"):
        load_model(folder)
