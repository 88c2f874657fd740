"""`handler.py` and `requirements.txt`. `test_remote_code.py` runs the handler of every kind without the package."""

import runpy
import shutil
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from transformers import AutoModel

import hf_icd
from hf_icd import IcdWarning
from hf_icd.runtime.core.registry import MODEL_CLASSES
from hf_icd.runtime.hub import requirements

pytestmark = [pytest.mark.filterwarnings("ignore:Uploading to"), pytest.mark.filterwarnings("error:.*already there")]

ROOT = Path(__file__).parents[2]
REPO = "ana/coder"


@pytest.fixture
def folder(tmp_path):
    """A stored model, from before these files, saved again."""
    folder = shutil.copytree(ROOT / "tests/checkpoints/caml-1", tmp_path / "coder")
    AutoModel.from_pretrained(folder).save_pretrained(folder)
    return folder


@pytest.fixture(params=["handler.py", "requirements.txt"])
def file(request, folder):
    return folder / request.param


def edit(file, comment):
    file.write_text(file.read_text() + f"# Edit: {comment}\n")


def edits(text):
    return [line.removeprefix("# Edit: ") for line in text.splitlines() if line.startswith("# Edit: ")]


def test_the_versions_are_those_of_the_package():
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    ranges = {canonicalize_name(each.name): each.specifier for each in declared}
    assert {name for kind in MODEL_CLASSES for name in kind.requirements} == requirements.VERSIONS.keys()
    for each in map(Requirement, requirements.with_versions(requirements.VERSIONS)):
        assert each.specifier == ranges[canonicalize_name(each.name)], each.name


@pytest.mark.parametrize(
    ("request_body", "words"),
    [
        ({}, '"inputs" must be'),
        ({"inputs": {"text": "Asma."}}, '"inputs" must be'),
        ({"inputs": ["Asma.", 1]}, "index 1"),
        ({"inputs": "Asma.", "parameters": [3]}, '"parameters" must be'),
        ({"inputs": "Asma.", "parameters": {"top": 3}}, "Unknown parameter 'top'"),
    ],
)
def test_a_bad_request_is_explained(folder, request_body, words):
    handler = runpy.run_path(folder / "handler.py")["EndpointHandler"](str(folder))
    with pytest.raises(ValueError, match=words):
        handler(request_body)


def test_an_edit_stays_and_goes_along_until_the_file_is_deleted(folder, file, tmp_path):
    generated, loaded_before = file.read_text(), AutoModel.from_pretrained(folder)
    edit(file, "first")
    model = AutoModel.from_pretrained(folder)
    edit(file, "second")
    for each in (loaded_before, model):
        each.save_pretrained(folder)
    assert edits(file.read_text()) == ["first", "second"]
    model.save_pretrained(tmp_path / "copy")
    assert edits((tmp_path / "copy" / file.name).read_text()) == ["first"]
    file.unlink()
    model.save_pretrained(folder)
    assert file.read_text() == generated


def test_a_file_is_brought_up_to_date_unless_it_was_edited(folder, monkeypatch):
    file, model = folder / "requirements.txt", AutoModel.from_pretrained(folder)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))  # As git may leave it, which is no edit.
    monkeypatch.setitem(requirements.VERSIONS, "torch", ">=8")
    model.save_pretrained(folder)
    assert file.read_text().startswith("torch>=8\n")
    edit(file, "mine")
    monkeypatch.setitem(requirements.VERSIONS, "torch", ">=9")
    with pytest.warns(IcdWarning, match="requirements.txt already there was edited, and the generated one has changed"):
        model.save_pretrained(folder)
    assert edits(file.read_text()) == ["mine"]


def test_a_file_written_from_nothing_is_left_alone_and_pushed(hub, folder, file):
    model = AutoModel.from_pretrained(folder)
    file.write_text("# Edit: mine")
    with pytest.warns(IcdWarning, match="not a generated file"):
        model.save_pretrained(folder, push_to_hub=True, repo_id=REPO)
    assert file.read_text() == "# Edit: mine"
    assert edits(hub.repos[REPO].files[file.name].decode()) == ["mine"]


def test_edits_in_the_folder_reach_the_hub_and_those_on_the_hub_stay(hub, folder, file):
    def push():
        hf_icd.push(folder, REPO)
        return edits(hub.repos[REPO].files[file.name].decode())

    assert push() == []
    edit(file, "first")
    assert push() == ["first"]
    edit(file, "second")
    assert push() == ["first", "second"]
    repo = hub.repos[REPO]
    repo.commit(repo.files | {file.name: repo.files[file.name] + b"# Edit: on the Hub\n"})
    assert push() == ["first", "second", "on the Hub"]
    edit(file, "third")
    with pytest.warns(IcdWarning, match="different edits"):
        assert push() == ["first", "second", "on the Hub"]
