"""Train the CodiEsp model without the package's word lists, which suit that corpus closely.

    python benchmarks/without_lists.py runs/plain
    python benchmarks/evidence_accuracy.py runs/plain

The model then has no names, synonyms, abbreviations or glossary of ours, and no hints from the guidelines, which are
made of them. It keeps the official catalogues, the stop words, the cues of negation and the Greek and Latin roots.
"""

import sys
from unittest import mock

import hf_icd
from hf_icd.builtin import indexing
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.runtime.text import packs
from hf_icd.training import recipe_evidence


def main(output: str) -> None:
    packed_guidelines("es")  # Training tries them on the held-out notes, so they are compiled with their lists.
    with (
        mock.patch.object(packs, "list_rows", return_value=[]),
        mock.patch.object(indexing, "has_usage", return_value=False),
        mock.patch.object(recipe_evidence, "has_usage", return_value=False),
    ):
        hf_icd.train("codiesp", output, task="all")


if __name__ == "__main__":
    main(*sys.argv[1:])
