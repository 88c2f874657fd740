"""The project's own coded notes, and the fitting of the networks to them. No test reads a sealed note's text."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import hf_icd
from hf_icd.data.catalogs.shipped import shipped_procedures, shipped_terminology
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.training.claim_networks import ClaimNote, fit_diagnoses
from hf_icd.training.generated_notes import NoteGenerator

FOLDER = Path(__file__).parents[2] / "coded_notes"


def notes_of(split, series="*"):
    files = sorted((FOLDER / split).glob(f"{series}-*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def test_a_third_is_sealed_and_every_code_is_billable(book):
    train, sealed = notes_of("train"), notes_of("sealed")
    assert 2 * len(sealed) == len(train) >= 200
    assert (
        len({note["id"] for note in train + sealed})
        == len({note["text"] for note in train + sealed})
        == 3 * len(sealed)
    )
    codes = {code for note in train + sealed for code in note["codes"]} - shipped_procedures().descriptions.keys()
    assert sum(not book.tabular(2026).is_final(code) for code in codes) == 0


@pytest.mark.parametrize(
    ("series", "name", "least"), [("en", "diagnosis", 0.88), ("op", "procedure", 0.8), ("es", "diagnosis", 0.84)]
)
def test_the_shipped_networks_still_suit_the_rules(coders, series, name, least):
    """These notes trained them, so this is no measure of accuracy. It fails if a change needs them fitted again."""
    model, notes = coders("es" if series == "es" else "en").model, notes_of("train", series)[::10]
    assert hf_icd.evaluate(model, notes, setting_column="setting", edition=2026)[f"{name}_f1"] >= least


def test_fitting_follows_the_notes_and_is_repeatable(book):
    generator = NoteGenerator(book, shipped_terminology(), 2026)
    notes = [*generator.statements(30), *generator.visits(8), *generator.admissions(5)]
    notes += [ClaimNote("Asthma. Gout.", "outpatient", ["J45.909"])] * 12
    fitted = replace(book, networks=book.networks | fit_diagnoses([(book, notes)], 2026))
    assert fitted.networks == book.networks | fit_diagnoses([(book, notes)], 2026) != book.networks
    codes = close_case(open_case(fitted, "Asthma. Gout.", "outpatient", 2026)).codes
    assert [problem.label for problem in codes] == ["J45.909"]


@pytest.mark.parametrize("series", ["en", "op", "es"])
def test_the_card_counts_the_notes(series):
    assert f"| `{series}` | {len(notes_of('train', series))} | {len(notes_of('sealed', series))} |" in (
        FOLDER / "README.md"
    ).read_text(encoding="utf-8")
