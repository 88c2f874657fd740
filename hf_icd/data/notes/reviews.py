"""The review page's folder and downloads as training data."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from hf_icd.data.files.sources import FileFault
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import SYSTEMS

MARKER_FILE = "hf_icd_reviews.json"
FINISHED_FILE = "finished.jsonl"
DISPUTE = "Two reviews of this note differ, so it is left out: serve its folder with --team, and let a lead decide."
REPLACED = "This note has a review, whose codes are used in place of this row's."


def finished_files(folder: str, names: list[str]) -> list[str]:
    """Give a folder's files, but of each reviews folder among them only those with the finished notes."""
    roots = tuple(name.removesuffix(MARKER_FILE) for name in names if PurePosixPath(name).name == MARKER_FILE)
    kept = [name for name in names if not name.startswith(roots) or PurePosixPath(name).name == FINISHED_FILE]
    if roots and not kept:
        raise FileFault(folder, "No note in it is finished: finish some on the review page.")
    return kept


def reviewed_with(data: Any, language: str | None) -> tuple[str | None, tuple[str, ...]]:
    """Give the language and the code systems of the models behind some reviews. A given `language` stays."""
    languages, systems = set[Any](), set[str]()
    for row in _rows(data if isinstance(data, list | tuple) else [data]):
        model = row["model"] if row["model"].get("code_systems") else _config_of(row)
        languages.add(model.get("language"))
        systems.update(model.get("code_systems") or ())
    languages.discard(None)
    if language is None and len(languages) > 1:
        raise IcdError(f"The reviews' models are of {' and '.join(sorted(languages))}: choose one with --language.")
    return language or next(iter(languages), None), tuple(name for name in SYSTEMS if name in systems)


def _rows(inputs: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Stop at a line that is no review. If it is a fault, the reader of notes reports it."""
    for path in (Path(item).expanduser() for item in inputs if isinstance(item, str | os.PathLike)):
        is_folder = os.path.isfile(path / MARKER_FILE)  # noqa: PTH113  Unlike `Path`'s, it takes any string.
        is_download = path.suffix == ".jsonl" and os.path.isfile(path)  # noqa: PTH113
        for file in sorted(path.glob(f"*/{FINISHED_FILE}")) if is_folder else [path] * is_download:
            with file.open("rb") as lines:
                for line in lines:
                    if (row := _review(line)) is None:
                        break
                    yield row


def _review(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
        return row if isinstance(row["model"], dict) and isinstance(row["decisions"], list) else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _config_of(row: dict[str, Any]) -> dict[str, Any]:
    """A review of version 1 has only its model's name, which may be a folder, and the systems of its decisions."""
    try:
        config = json.loads(Path(row["model"]["name"], "config.json").read_bytes())
        return {key: config[key] for key in ("language", "code_systems")}
    except (OSError, ValueError, KeyError, TypeError):
        return {"code_systems": [own.get("system") for own in row["decisions"] if isinstance(own, dict)]}
