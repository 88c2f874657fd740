"""Round trips through the real `huggingface_hub` client and a Hub on the loopback interface."""

import json
import shutil

import pytest
from huggingface_hub import ModelCard, constants
from transformers import AutoModel, TrainerCallback, pipeline

import hf_icd
from hf_icd import IcdError, IcdWarning
from hf_icd.runtime.hub.repository import Repository
from tests.hub_server import TOKEN, Repo
from tests.training.test_trainer import make_trainer

pytestmark = pytest.mark.filterwarnings("ignore:Uploading to")

NOTE = "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión."
REPO = "ana/coder"


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained("caml"), tmp_path / "coder")


class Near(float):
    """A score's last digit depends on where the weights lie in memory."""

    def __eq__(self, other):
        return abs(self - other) < 1e-6


def codes(source, **arguments):
    found = pipeline("icd-coding", model=str(source), **arguments)(NOTE, top_k=5)
    return [code | {"score": Near(code["score"])} for code in found]


def names(folder):
    return {path.name for path in folder.iterdir()}


def card_on(hub):
    return hub.repos[REPO].files["README.md"].decode()


def edit_on(hub, old, new):
    assert old in card_on(hub)
    hub.repos[REPO].commit(hub.repos[REPO].files | {"README.md": card_on(hub).replace(old, new).encode()})


def test_every_model_comes_back_the_same_and_then_offline(hub, model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: pytest.fail("It asked whether to trust the code."))
    hf_icd.push(model_folder, REPO)
    assert set(hub.repos[REPO].files) == names(model_folder)
    assert not [name for name, content in hub.repos[REPO].files.items() if str(tmp_path.parent).encode() in content]
    coder = pipeline(model=REPO)
    assert type(coder) is hf_icd.IcdCodingPipeline
    assert type(coder.model).__module__.startswith("hf_icd.")
    assert coder(NOTE, top_k=5) == codes(model_folder)
    coder.save_pretrained(tmp_path)
    assert names(tmp_path) == names(model_folder)

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    requests = hub.requests
    assert codes(REPO) == codes(tmp_path) == codes(model_folder)
    assert hub.requests == requests


def test_revision_subfolder_and_token_reach_every_file(hub, model_folder, monkeypatch):
    hub.repos[REPO] = Repo(private=True)
    hub.repos[REPO].commit({f"es/{path.name}": path.read_bytes() for path in model_folder.iterdir()}, "v1")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(IcdError, match="token"):
        hf_icd.load_coder(REPO, revision="v1", subfolder="es")
    where = {"revision": "v1", "token": TOKEN}
    assert codes(REPO, model_kwargs={"subfolder": "es"}, **where) == codes(model_folder)
    model = AutoModel.from_pretrained(REPO, subfolder="es", **where)
    assert model.card == (model_folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "upload",
    [
        lambda folder: hf_icd.push(folder, REPO),
        lambda folder: AutoModel.from_pretrained(folder).push_to_hub(REPO),
        lambda folder: AutoModel.from_pretrained(folder).save_pretrained(folder, push_to_hub=True),
        lambda folder: pipeline(model=str(folder)).push_to_hub(REPO),
        lambda folder: pipeline(model=str(folder)).save_pretrained(folder, push_to_hub=True, repo_id=REPO),
    ],
)
def test_every_way_is_private_warns_and_takes_only_the_model(hub, folder, upload):
    own = names(folder)
    for name in ("notes.csv", "notes.json", "script.py"):
        (folder / name).write_text("Zoraida")
    with pytest.warns(IcdWarning, match="private repository ana/coder.*words and phrases from its training notes"):
        upload(folder)
    assert hub.repos[REPO].private
    assert set(hub.repos[REPO].files) == own
    assert f'source = "{REPO}"' in card_on(hub)
    assert codes(REPO) == codes(folder)


@pytest.mark.filterwarnings("default:Uploading to")
def test_the_command(hub, folder, cli):
    outcome = cli("push", folder, REPO, "--public", "--revision", "v1")
    repo = hub.repos[REPO]
    assert (outcome.status, outcome.out) == (0, f"{hub.url}/{REPO}/commit/{repo.branches['v1']}\n")
    assert "public repository" in outcome.err
    assert "training notes" in outcome.err
    assert (repo.private, repo.files) == (False, {})
    assert codes(REPO, revision="v1") == codes(folder)


def test_a_public_repository_takes_nothing_unasked(hub, folder, cli):
    hub.repos[REPO] = Repo(private=False)
    assert cli("push", folder, REPO).refused("already exists and is public", "--public")
    with pytest.raises(IcdError, match="is public"):
        AutoModel.from_pretrained(folder).push_to_hub(REPO)
    with pytest.raises(IcdError, match="is public"):
        make_trainer(folder, push_to_hub=True, hub_private_repo=None)
    assert hub.repos[REPO].files == {}


def test_a_private_repository_is_not_made_public(hub, folder):
    hub.repos[REPO] = Repo(private=True)
    with pytest.warns(IcdWarning, match="is private. It stays so"):
        hf_icd.push(folder, REPO, private=False)


def test_mistakes_get_one_line(hub, folder, cli, monkeypatch):
    assert cli("push", folder / "absent", REPO).refused("no model folder")
    assert cli("push", folder, "a/b/c").refused("owner/name")
    assert cli("push", folder, "eva/coder").refused("HTTP 403", "may not write there")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert cli("push", folder, REPO).refused("HTTP 401", "hf auth login")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert cli("push", folder, REPO).refused("HF_HUB_OFFLINE")
    monkeypatch.delenv("HF_TOKEN")
    assert cli("push", folder, REPO).refused("needs a Hub token", "hf auth login")
    assert not hub.repos


@pytest.mark.parametrize(
    ("route", "status", "words"),
    [("create", None, "check your connection"), ("commit", None, "check your connection"), ("commit", 500, "later")],
)
def test_a_failed_upload_says_so_and_changes_nothing(hub, folder, cli, route, status, words):
    hub.repos[REPO], hub.faults[route] = Repo(private=True), status
    outcome = cli("push", folder, REPO)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err.splitlines()[-1]
    assert hub.repos[REPO].files == {}


def test_a_commit_made_meanwhile_is_not_overwritten(hub):
    repository = Repository(REPO)
    hub.repos[REPO].commit({"README.md": b"Theirs"})
    with pytest.raises(IcdError, match="changed during the upload"):
        repository.commit({"README.md": b"Ours"}, "Upload")


def test_a_new_model_clears_away_the_files_of_the_last(hub, folder):
    model = AutoModel.from_pretrained(folder)
    model.push_to_hub(REPO)
    hub.repos[REPO].commit(hub.repos[REPO].files | {"LICENSE": b"Mine"})
    model.push_to_hub(REPO, max_shard_size=1000)
    assert {"LICENSE", "model.safetensors"} & set(hub.repos[REPO].files) == {"LICENSE"}
    assert codes(REPO) == codes(folder)


def test_edits_on_the_hub_and_in_the_folder_outlast_pushes_and_retraining(hub, folder):
    readme = folder / "README.md"
    readme.write_text(readme.read_text(encoding="utf-8") + "\nAsk Ana.\n", encoding="utf-8")
    hf_icd.push(folder, REPO)
    edit_on(hub, "library_name:", "license: mit\nlibrary_name:")
    edit_on(hub, "## Privacy", "Tried in one clinic.\n\n## Privacy")
    readme.write_text(readme.read_text(encoding="utf-8").replace("Ask Ana.", "Ask Eva."), encoding="utf-8")
    hf_icd.push(folder, REPO)
    assert "Ask Ana." not in card_on(hub)

    model = hf_icd.train("codiesp", folder.with_name("other"), model="caml", epochs=1, seed=7)
    model.push_to_hub(REPO, tags=["clinic"])
    card = ModelCard(card_on(hub))
    assert (card.data.license, card.data.tags[-1]) == ("mit", "clinic")
    assert card.data.eval_results == ModelCard(model.card).data.eval_results
    assert [card.text.count(text) for text in ("Ask Eva.", "one clinic", "| `seed` |", "| `seed` | 7 |")] == [1] * 4


def test_a_trainer_pushes_the_model_alone(hub, tmp_path):
    trainer = make_trainer(tmp_path / "coder", num_train_epochs=1)
    trainer.train()
    assert hub.requests == 0
    commit = trainer.push_to_hub(license="mit", blocking=False).result()
    repo = hub.repos[REPO]
    assert (repo.private, repo.branches["main"]) == (True, commit.oid)
    assert set(repo.files) == {path.name for path in (tmp_path / "coder").iterdir() if path.is_file()}
    assert not [name for name in repo.files if name.endswith((".bin", ".pt", ".pth"))]
    assert ModelCard(card_on(hub)).data.license == "mit"
    assert codes(REPO) == codes(tmp_path / "coder")


def test_a_trainer_pushes_as_it_goes_and_outlasts_a_failure(hub, tmp_path):
    class FailOnce(TrainerCallback):
        def on_epoch_end(self, args, state, control, **kwargs):
            hub.faults = {"commit": None} if state.epoch == 2 else {}

    trainer = make_trainer(tmp_path, callbacks=[FailOnce()], push_to_hub=True, hub_model_id=REPO)
    with pytest.warns(IcdWarning, match="did not finish"):
        trainer.train()
    repo = hub.repos[REPO]
    _, first, _, last = repo.commits.values()
    assert repo.private
    assert set(first) == set(last) == {path.name for path in tmp_path.iterdir() if path.is_file()}
    assert json.loads(last["config.json"])["threshold"] == trainer.model.config.threshold
    assert codes(REPO) == hf_icd.IcdCodingPipeline(trainer.model)(NOTE, top_k=5)


def test_a_trainer_can_wait_for_the_end_and_never_pushes_checkpoints(hub, tmp_path):
    with pytest.raises(IcdError, match="pickles"):
        make_trainer(tmp_path, push_to_hub=True, hub_model_id=REPO, hub_strategy="checkpoint")
    trainer = make_trainer(tmp_path, num_train_epochs=1, push_to_hub=True, hub_model_id=REPO, hub_strategy="end")
    trainer.train()
    assert hub.repos[REPO].files == {}
    trainer.save_model()
    assert "model.safetensors" in hub.repos[REPO].files


def test_a_model_fine_tuned_from_the_hub_names_its_base(hub, folder, tmp_path):
    hf_icd.push(folder, REPO)
    model = hf_icd.train("codiesp", tmp_path / "tuned", base_model=REPO, epochs=1)
    assert ModelCard(model.card).data.base_model == REPO
