"""A reader that leaves early, as `head` does."""

import os
import sys

import pytest

from hf_icd.cli.main import main


@pytest.fixture
def run_unread(monkeypatch):
    """Run a command with a stream that nobody reads, and flush that as Python does at exit."""

    def run(name, *arguments):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "w", buffering=1 if name == "stderr" else -1) as pipe, monkeypatch.context() as patch:
            for own in ("stdout", "stderr"):  # Typer replaces both.
                patch.setattr(sys, own, pipe if own == name else getattr(sys, own))
            return main([str(argument) for argument in arguments])

    return run


@pytest.mark.parametrize("command", ["predict", "audit", "evaluate", "score", "--help", "--version", "nothing"])
def test_a_command_ends_well_when_its_reader_has_enough(run_unread, command, trained, tmp_path, capsys):
    notes, codes = tmp_path / "notes.csv", tmp_path / "codes.tsv"
    notes.write_text("id,text,codes\n1,Consta asma.,I10\n")
    codes.write_text("a\ti10\n")
    arguments = {
        "predict": ["predict", notes, "--model", trained("caml")],
        "audit": ["audit", notes, "--model", trained("caml")],
        "evaluate": ["evaluate", "--data", notes, "--model", trained("caml")],
        "score": ["score", "--gold", codes, "--run", codes],
        "nothing": [],
    }
    assert run_unread("stdout", *arguments.get(command, [command])) == 0
    assert "error" not in capsys.readouterr().err.lower()


def test_a_run_goes_on_when_nobody_reads_its_messages(run_unread, trained, tmp_path):
    twice = ("--text", "Consta fiebre.", "--text", "Consta asma.")  # This gets a warning.
    assert run_unread("stderr", "predict", *twice, "--model", trained("caml"), "--output", tmp_path / "out") == 0
    assert "J45.909" in (tmp_path / "out").read_text()
    assert run_unread("stderr", "predict", tmp_path / "absent.txt") == 2
