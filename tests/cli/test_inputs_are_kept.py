"""No command writes over a file that it reads."""

import shutil
import sys
from pathlib import Path

import pytest

import hf_icd

NOTES = "id,text,codes\n1,Consta asma.,I10\n"
COMMANDS = {"predict": ([], "--output"), "audit": ([], "--output"), "evaluate": (["--data"], "--report")}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("folder").mkdir()
    for name in ("notes.csv", "folder/table.csv"):
        Path(name).write_text(NOTES)
    Path("link.csv").symlink_to("folder/table.csv")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("flag", ["--terms", "--catalog"])
@pytest.mark.parametrize("given", ["folder/table.csv", "folder", "link.csv"])
def test_terms_and_catalogues(cli, command, flag, given):
    before, output = COMMANDS[command]
    assert cli(command, *before, "notes.csv", flag, given, output, "folder/table.csv").refused("also an input")
    assert Path("folder/table.csv").read_text() == NOTES


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_of_tables_standard_input_and_the_model(cli, command, trained, monkeypatch):
    before, output = COMMANDS[command]
    for data in ("folder", "~/folder/table.csv"):
        assert cli(command, *before, data, output, "folder/table.csv").refused("also an input")
    with Path("notes.csv").open() as notes, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", notes)
        assert cli(command, *before, "-", output, "notes.csv").refused("also an input")
    shutil.copytree(trained("caml"), "model")
    assert cli(command, *before, "notes.csv", "--model", "model", output, "model/tokenizer.json").refused("an input")


@pytest.mark.parametrize("name", ["terms", "catalog"])
def test_in_python(name):
    for call in (
        lambda **given: hf_icd.predict("notes.csv", output="link.csv", **given),
        lambda **given: hf_icd.audit("notes.csv", output="link.csv", **given),
        lambda **given: hf_icd.evaluate(data="notes.csv", report="link.csv", **given),
    ):
        for paths in ("folder/table.csv", Path("folder").glob("*.csv")):
            with pytest.raises(hf_icd.IcdError, match="also an input"):
                call(**{name: paths})


def test_the_files_that_a_run_keeps_beside_its_output(cli):
    Path("out.partial").write_text(NOTES)
    assert cli("predict", "out.partial", "--output", "out").refused("out.partial is also an input")


def test_results_may_be_kept_beside_text_files(cli, trained):
    Path("folder/a.txt").write_text("Consta asma.")
    assert cli("predict", "folder", "--model", trained("caml"), "--output", "folder/table.csv").status == 0
    assert "J45.909" in Path("folder/table.csv").read_text()


@pytest.mark.parametrize("manuals", [("manual.pdf", "manual.docx"), ("README.pdf", "LICENSE.rtf")])
def test_a_table_beside_its_manuals(cli, manuals):
    for name in manuals:
        Path("folder", name).touch()
    assert cli("predict", "folder", "--output", "folder/table.csv").refused("also an input")
    assert Path("folder/table.csv").read_text() == NOTES


def test_training_keeps_its_encoder(cli):
    assert cli("train", "--data", "codiesp", "--encoder", "folder", "--output", "folder").refused("--encoder")
