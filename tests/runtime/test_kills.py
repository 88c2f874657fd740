"""A kill or a full disk loses no model, and what it leaves behind is cleared away later."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch
from transformers import AutoModel

import hf_icd
from hf_icd.export.files import open_output
from hf_icd.runtime.core.errors import writing
from hf_icd.runtime.core.loading import load_model
from hf_icd.runtime.hub import scratch, staging
from hf_icd.training.progress import TrainingBar
from tests import make_checkpoints

TRAIN = {"model": "caml", "recipe": "paper"}


def hidden(folder):
    return sorted(path.name for path in folder.glob(".*"))


def scores(model):
    return model.score_notes([model.processor.encode("Consta asma y fiebre.")])[0].scores.tolist()


def states_of_a_save(model, folder, monkeypatch):
    """Copy the folder before each change to its names, as a kill at that moment would leave it."""
    states = []

    def watched(function):
        def call(*args, **kwargs):
            if not str(args[-1]).endswith((".py", ".next")):
                states.append(shutil.copytree(folder, folder.with_name(f"state-{len(states)}")))
            return function(*args, **kwargs)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        model.save_pretrained(folder)
    return states


@pytest.mark.parametrize("old", ["caml-1", "evidence-1"])
def test_a_save_that_is_killed_at_any_point_leaves_one_whole_model(old, trained, tmp_path, monkeypatch):
    folder = shutil.copytree(make_checkpoints.FOLDER / old, tmp_path / "model")
    new = load_model(trained("caml"))
    whole, seen = [scores(load_model(folder)), scores(new)], []
    for state in states_of_a_save(new, folder, monkeypatch):
        with monkeypatch.context() as patch:  # As for a user who may only read the folder.
            patch.setattr(scratch.FileLock, "acquire", lambda _: (_ for _ in ()).throw(PermissionError()))
            patch.setattr(tempfile, "tempdir", str(tmp_path))
            seen.append(whole.index(scores(AutoModel.from_pretrained(state))))
        assert scores(load_model(state)) == whole[seen[-1]]
        if seen[-1]:
            assert {path.name for path in folder.iterdir()} == {path.name for path in state.glob("[!.]*")}
        if len(seen) % 5 == 1:
            new.save_pretrained(state)
            assert (hidden(state), scores(load_model(state))) == ([], whole[1])
    assert seen == sorted(seen) and seen.count(0) >= 1 and seen.count(1) > 5


def test_a_save_needs_no_hard_links(trained, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "No links")

    monkeypatch.setattr(os, "link", refuse)
    model = load_model(trained("caml"))
    model.save_pretrained(tmp_path)
    assert (hidden(tmp_path), scores(load_model(tmp_path))) == ([], scores(model))


def test_a_model_that_saved_a_subfolder_can_be_replaced(tmp_path, monkeypatch):
    model = load_model(make_checkpoints.FOLDER / "caml-1")
    with monkeypatch.context() as patch:
        patch.setattr(model.processor, "save", lambda folder: model.processor.tokenizer.save_pretrained(folder / "own"))
        model.save_pretrained(tmp_path)
    assert (tmp_path / "own/tokenizer.json").is_file()
    model.save_pretrained(tmp_path)
    assert (hidden(tmp_path), (tmp_path / "own").exists(), scores(load_model(tmp_path))) == ([], False, scores(model))


def test_a_save_clears_away_only_what_dead_runs_left(trained, tmp_path):
    kept = [".git", ".saving-mine", ".training-0123456789ab", ".training-0123456789ab.lock", ".training-notes"]
    for name in (*kept[:3], kept[4], ".saving-k3_x9abc", ".training-ba9876543210", staging.STAGING):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tokenizer.json").write_text("Ana")
    (tmp_path / ".training-aaaaaaaaaaaa.lock").touch()
    with scratch.claimed(tmp_path / kept[2]):
        load_model(trained("caml")).save_pretrained(tmp_path)
        assert hidden(tmp_path) == kept


def test_a_later_run_removes_the_drafts_of_a_killed_one_and_not_of_a_live_one(tmp_path, monkeypatch):
    program = (
        "import runpy, sys, pathlib\n"
        "with runpy.run_path(sys.argv[1])['scratch_path'](pathlib.Path(sys.argv[2])) as path:\n"
        "    path.write_text('Ana'); print(flush=True); input()"
    )
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def write():
        with open_output(tmp_path / "out") as file:
            file.write("codes")

    for later in (write, lambda: load_model(make_checkpoints.FOLDER / "caml-1")):
        command = [sys.executable, "-c", program, scratch.__file__, tmp_path]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            later()
            assert [path.read_text() for path in tmp_path.glob(".*.partial")] == ["Ana"]
            other.kill()
        later()
        assert hidden(tmp_path) == []
    for process in (other.pid, os.getpid()):  # As release 0.1.0 named them.
        (tmp_path / f".out.{process}.partial").touch()
    write()
    assert hidden(tmp_path) == [f".out.{os.getpid()}.partial"]


def test_training_guards_its_checkpoints_passes_over_a_damaged_one_and_clears_up(tmp_path, monkeypatch, cli):
    def interrupt(self, args, state, control, **kwargs):
        if state.epoch > 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TrainingBar, "on_step_end", interrupt)
        hf_icd.train("codiesp", tmp_path, epochs=3, **TRAIN)
    (work,) = tmp_path.glob(".*")
    weights = max(work.glob("*/model.safetensors"), key=lambda path: int(path.parent.name.split("-")[1]))
    weights.write_bytes(weights.read_bytes()[:-400].ljust(weights.stat().st_size, b"\0"))
    train = ("train", "--data", "codiesp", "--model", "caml", "--recipe", "paper", "--epochs", 3, "--output", tmp_path)
    with scratch.claimed(work):
        assert "already running" in cli(*train).err
    shutil.copytree(work, tmp_path / ".training-0123456789ab")  # Of a run with other options.
    resumed = cli(*train).err
    assert "epoch 1 of" not in resumed and "epoch 2 of" in resumed
    assert hidden(tmp_path) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("library", ["safetensors", "torch", "tokenizers"])
def test_a_failed_write_in_training_gets_one_line(library, trained, tmp_path, monkeypatch, cli):
    from safetensors.torch import save_file
    from transformers import PreTrainedTokenizerFast, modeling_utils

    folder, save = shutil.copytree(trained("caml"), tmp_path / "model"), torch.save
    if library == "safetensors":
        monkeypatch.setattr(modeling_utils, "safe_save_file", lambda t, *_, **__: save_file(t, tmp_path / "no/file"))
    elif library == "torch":
        monkeypatch.setattr(torch, "save", lambda content, _: save(content, "/dev/full"))
    else:
        monkeypatch.setattr(PreTrainedTokenizerFast, "save_pretrained", lambda t, _: t._tokenizer.save("/dev/full"))
    outcome = cli("train", "--data", "codiesp", "--model", "caml", "--recipe", "paper", "--output", folder)
    assert outcome.status == 2
    assert all(words in outcome.err.splitlines()[-1] for words in ("Can't write", str(folder), "free space"))
    assert scores(load_model(folder)) == scores(load_model(trained("caml")))


def test_an_output_that_can_t_be_made_is_named(tmp_path, monkeypatch):
    def refuse(path, *_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    with monkeypatch.context() as patch, pytest.raises(PermissionError) as caught:
        patch.setattr(Path, "open", refuse)
        with open_output(tmp_path / "report.html"):
            pass
    assert (caught.value.filename, hidden(tmp_path)) == (str(tmp_path / "report.html"), [])


def test_a_failed_save_is_still_an_os_error(trained, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="Can't write the model") as caught:
        load_model(trained("caml")).save_pretrained(tmp_path / "file/model")
    assert (caught.value.errno, isinstance(caught.value, hf_icd.IcdError)) == (errno.ENOTDIR, True)


@pytest.mark.parametrize("kind, number", [(PermissionError, errno.EACCES), (NotADirectoryError, errno.ENOTDIR)])
def test_a_failed_write_keeps_its_kind(kind, number):
    with pytest.raises(kind, match="Can't write the model") as caught, writing("the model"):
        raise OSError(number, "refused")
    assert isinstance(caught.value, hf_icd.IcdError) and caught.value.errno == number
