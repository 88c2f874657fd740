"""A model that a release saved, with that release's remote code, loads and saves again with or without the package."""

import json
import shutil
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from transformers import PreTrainedModel, pipeline

import hf_icd
from hf_icd.runtime.core.configuration import FORMAT_VERSION
from hf_icd.runtime.core.registry import MODEL_CLASSES
from tests import make_checkpoints
from tests.bare_python import run_without_package
from tests.hub_server import Repo
from tests.release import fixture, recording

pytestmark = pytest.mark.filterwarnings("ignore::hf_icd.IcdWarning")

RELEASED_CODE_SAVES = hasattr(PreTrainedModel, "should_save_on_this_rank")
NOTE = "Tiene neumonía e hipertensión. No presenta fiebre. Consta asma."
STORED = {
    folder.name: folder
    for folder in [*recording.checkpoints("spanish-*"), *sorted(make_checkpoints.FOLDER.glob("*-1"))]
}


def restore(name, work, hub):
    """Give a stored checkpoint back its code, in a folder and on the Hub as `ana/NAME`."""
    folder = shutil.copytree(STORED[name], work / name, ignore=shutil.ignore_patterns("expected.*", "answers.*"))
    config = json.loads((folder / "config.json").read_bytes())
    with zipfile.ZipFile(recording.FOLDER / f"remote-code-{config['format_version']}.zip") as code:
        code.extractall(folder, [file for file in config["model_files"] if file.endswith(".py")])
    hub.repos[f"ana/{name}"] = Repo(private=True)
    hub.repos[f"ana/{name}"].commit({path.name: path.read_bytes() for path in folder.iterdir()})
    return folder


def expected(name):
    codes = pipeline(model=str(STORED[name]))(NOTE, top_k=5)
    assert codes
    return [code | {"score": pytest.approx(code["score"], abs=1e-5)} for code in codes]


@pytest.mark.parametrize("name", STORED)
def test_with_the_package(name, hub, tmp_path):
    folder, wanted = restore(name, tmp_path, hub), expected(name)
    for source in (str(folder), f"ana/{name}"):
        for trust in (None, True):
            assert pipeline(model=source, trust_remote_code=trust)(NOTE, top_k=5) == wanted

    coder = pipeline(model=f"ana/{name}")
    coder.save_pretrained(folder)
    coder.push_to_hub(f"ana/{name}")
    config = json.loads((folder / "config.json").read_bytes())
    assert {each["format_version"] for each in (config, *config.get("members", ()))} == {FORMAT_VERSION}
    # None of the old code is left beside the new.
    files = {*config["model_files"], "handler.py", "requirements.txt"}
    assert {path.name for path in folder.iterdir()} == set(hub.repos[f"ana/{name}"].files) == files
    for source in (str(folder), f"ana/{name}"):
        assert pipeline(model=source)(NOTE, top_k=5) == wanted


def test_without_the_package_as_released_and_as_saved_again(hub, tmp_path):
    sources, origins = {}, {}
    for name in ("spanish-1", "caml-1", "ensemble-1"):
        folder = restore(name, tmp_path / "old", hub)
        hf_icd.load_coder(folder).save_pretrained(tmp_path / "new" / name, push_to_hub=True, repo_id=f"ana/{name}-new")
        forms = {"old": folder, "old-hub": f"ana/{name}", "new": tmp_path / "new" / name, "new-hub": f"ana/{name}-new"}
        forms = {form: source for form, source in forms.items() if RELEASED_CODE_SAVES or "new" in form}
        sources |= {f"{name}-{form}-copy": str(source) for form, source in forms.items()}
        origins |= {f"{name}-{form}-copy": name for form in forms}
    requirements = {requirement for kind in MODEL_CLASSES for requirement in kind.requirements}
    script, work = Path(__file__).with_name("load_and_save.py"), tmp_path / "bare"
    results = run_without_package(script, [NOTE, sources], requirements, work, hub)
    assert not results["has_package"]
    for copy, name in origins.items():
        wanted = expected(name)
        assert results[copy] == [wanted, wanted], copy
        for source in (str(work / copy), f"ana/{copy}-again"):
            assert pipeline(model=source)(NOTE, top_k=5) == wanted, source


@pytest.mark.skipif(not RELEASED_CODE_SAVES, reason="The code of 0.1.0 needs a newer transformers to save.")
def test_a_model_of_the_releases_own_classes_still_codes_blends_and_is_fine_tuned(hub, tmp_path, monkeypatch):
    """A program gets one if it loads the model, with `trust_remote_code`, before it imports `hf_icd`."""
    folder = restore("spanish-1", tmp_path, hub).rename(tmp_path / "released_code")
    monkeypatch.syspath_prepend(tmp_path)
    model = import_module("released_code.modeling_evidence").EvidenceForIcdCoding.from_pretrained(folder)
    assert hf_icd.load_coder(model)(NOTE, top_k=5) == expected("spanish-1")
    notes = fixture.records("es", 8)
    blend = hf_icd.ensemble([model, STORED["spanish-1"]], tmp_path / "blend", notes)
    assert hf_icd.load_coder(blend)(NOTE, top_k=5) == expected("spanish-1")
    tuned = hf_icd.train(notes, tmp_path / "tuned", base_model=model, epochs=1)
    assert hf_icd.load_coder(tuned)("Tiene podagra.", top_k=1)[0]["label"] == "M10.9"
    for name in [name for name in sys.modules if name.startswith("released_code")]:
        del sys.modules[name]
