"""Coding notes and writing the results."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, tee

import hf_icd
from hf_icd.data.text_files import read_text_files
from hf_icd.export.files import open_output
from hf_icd.export.formats import FORMATS, CodedNote
from hf_icd.runtime.errors import IcdError, check_choice
from hf_icd.runtime.heuristics import HeuristicLike
from hf_icd.runtime.interface import Record
from hf_icd.runtime.loading import ModelLike, load_pipeline


def predict(
    paths: str | os.PathLike | Sequence[str | os.PathLike] = (),
    *,
    text: str | None = None,
    model: ModelLike | None = None,
    top_k: int | None = None,
    threshold: float | None = None,
    heuristic: HeuristicLike | None = None,
    format: str = "table",
    output: str | os.PathLike | None = None,
) -> None:
    """Code files, folders or a `text`, and write the results to `output` or standard output.

    Example:
        >>> predict("notes/", model="runs/codiesp", format="jsonl", output="codes.jsonl")
    """
    check_choice("format", format, FORMATS)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not paths and text is None:
        raise IcdError("There is nothing to code: give files, folders or --text.")
    given: Iterable[Record] = [] if text is None else [{"id": "text", "text": text, "codes": [], "evidence": []}]
    load = hf_icd.load_coder if model is None else load_pipeline
    coder = load(model, top_k=top_k, threshold=threshold, heuristic=heuristic, batch_size=16)
    records, ahead = tee(chain(given, read_text_files(paths)))
    results = coder(record["text"] for record in ahead)
    notes = (CodedNote(record["id"], record["text"], codes) for record, codes in zip(records, results, strict=True))
    with open_output(output) as file:
        file.writelines(FORMATS[format](notes))
