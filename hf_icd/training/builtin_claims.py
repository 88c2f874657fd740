"""Refit the networks with which the built-in coder makes a claim.

    python -m hf_icd.training.builtin_claims coded_notes/train

They learn from the project's own coded notes and from generated text. The same notes give the same weights.
"""

import argparse
import json
from pathlib import Path

import torch

from hf_icd.builtin.compiling import NETWORKS_FILE, compile_book
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.training.claim_networks import ClaimNote, fit_networks
from hf_icd.training.generated_notes import NoteGenerator

YEAR = 2026  # Of the notes' codes.
_STATEMENTS, _VISITS, _ADMISSIONS = 1500, 250, 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=Path, help="a folder of JSON Lines files")
    files = sorted(parser.parse_args().notes.glob("*.jsonl"))
    if not files:
        parser.error("The folder holds no .jsonl file.")
    rows = (json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines())
    notes = [ClaimNote(row["text"], row["setting"], row["codes"]) for row in rows]
    torch.set_num_threads(1)  # Sums are then taken in one order.
    book = compile_book(shipped_terminology(), "en")
    generator = NoteGenerator(book, shipped_terminology(), YEAR)
    notes += [*generator.statements(_STATEMENTS), *generator.visits(_VISITS), *generator.admissions(_ADMISSIONS)]
    networks = fit_networks(book, notes, YEAR).networks
    NETWORKS_FILE.write_text(json.dumps(networks, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
