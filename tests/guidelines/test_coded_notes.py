"""The project's own coded notes, and the fitting of the networks to them. No test reads a sealed note's text."""

import json
from pathlib import Path

import pytest

import hf_icd
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.training.claim_networks import ClaimNote, fit_networks
from hf_icd.training.generated_notes import NoteGenerator

FOLDER = Path(__file__).parents[2] / "coded_notes"


def notes_of(split):
    files = sorted((FOLDER / split).glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def test_a_third_is_sealed_and_every_code_is_billable(book):
    train, sealed = notes_of("train"), notes_of("sealed")
    assert 2 * len(sealed) == len(train) >= 200
    assert (
        len({note["id"] for note in train + sealed})
        == len({note["text"] for note in train + sealed})
        == 3 * len(sealed)
    )
    assert sum(not book.tabular(2026).is_final(code) for note in train + sealed for code in note["codes"]) == 0


def test_the_shipped_networks_still_suit_the_rules(coder):
    """These notes trained them, so this is no measure of accuracy. It fails if a change needs them fitted again."""
    metrics = hf_icd.evaluate(coder.model, notes_of("train")[::6], setting_column="setting", edition=2026)
    assert metrics["f1"] >= 0.88


def test_fitting_follows_the_notes_and_is_repeatable(book):
    generator = NoteGenerator(book, shipped_terminology(), 2026)
    notes = [*generator.statements(30), *generator.visits(8), *generator.admissions(5)]
    notes += [ClaimNote("Asthma. Gout.", "outpatient", ["J45.909"])] * 12
    fitted = fit_networks(book, notes, 2026)
    assert fitted.networks == fit_networks(book, notes, 2026).networks != book.networks
    codes = close_case(open_case(fitted, "Asthma. Gout.", "outpatient", 2026)).codes
    assert [problem.label for problem in codes] == ["J45.909"]


@pytest.mark.parametrize("split", ["train", "sealed"])
def test_the_card_counts_the_notes(split):
    assert f"| `{split}` | {len(notes_of(split))} |" in (FOLDER / "README.md").read_text(encoding="utf-8")
