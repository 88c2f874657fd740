"""Refit the networks with which the built-in coders make a claim.

    python -m hf_icd.training.builtin_claims coded_notes/train [--only es]

They learn from the project's own coded notes and from generated text. The same notes give the same weights.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch

from hf_icd.builtin.compiling import networks_file
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.procedures.coding import PROCEDURES
from hf_icd.training.claim_networks import ClaimNote, fit_diagnoses, fit_procedures
from hf_icd.training.generated_notes import NoteGenerator
from hf_icd.training.generated_procedures import procedure_statements

YEAR = 2026  # Of the notes' codes.
NETWORKS = ("en", "es", PROCEDURES)  # Each is one file. Both languages share that of the procedures.
_STATEMENTS, _VISITS, _ADMISSIONS, _OPERATIONS = 1500, 250, 150, 1200
_SPANISH_WEIGHT = 2.0  # The English notes teach the Spanish networks too.


def read_notes(folder: Path, series: str, weight: float = 1.0) -> list[ClaimNote]:
    lines = (line for file in sorted(folder.glob(f"{series}-*.jsonl")) for line in file.read_bytes().splitlines())
    return [ClaimNote(row["text"], row["setting"], row["codes"], weight) for row in map(json.loads, lines)]


def fit(name: str, folder: Path) -> dict[str, Any]:
    english, spanish = (unpack_book(packed_guidelines(language)) for language in ("en", "es"))
    terminology = shipped_terminology()
    if name == PROCEDURES:
        generated = procedure_statements(english, list(terminology.procedures.index), YEAR, _OPERATIONS)
        stays = [note for note in read_notes(folder, "es") if note.setting == "inpatient"]
        return {name: fit_procedures([(english, [*read_notes(folder, "op"), *generated]), (spanish, stays)], YEAR)}
    generator, notes = NoteGenerator(english, terminology, YEAR), read_notes(folder, "en")
    notes += [*generator.statements(_STATEMENTS), *generator.visits(_VISITS), *generator.admissions(_ADMISSIONS)]
    own = [(spanish, read_notes(folder, "es", _SPANISH_WEIGHT))] if name == "es" else []
    return fit_diagnoses([(english, notes), *own], YEAR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=Path, help="a folder of JSON Lines files")
    parser.add_argument("--only", choices=NETWORKS, nargs="+", default=NETWORKS)
    arguments = parser.parse_args()
    if not any(arguments.notes.glob("*.jsonl")):
        parser.error("The folder holds no .jsonl file.")
    torch.set_num_threads(1)  # Sums are then taken in one order.
    fitted = {name: fit(name, arguments.notes) for name in arguments.only}
    for name, networks in fitted.items():
        networks_file(name).write_text(json.dumps(networks, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
