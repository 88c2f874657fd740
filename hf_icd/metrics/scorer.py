"""Scoring a CodiEsp run file by the rules of the track's official scripts."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hf_icd.data.files.decoding import decode, whole_lines
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import Source, open_members, unpacked
from hf_icd.metrics.classification import micro
from hf_icd.metrics.ranking import mean_average_precision
from hf_icd.metrics.spans import CodedSpan, span_scores
from hf_icd.runtime.core.errors import IcdError, IcdWarning

_CODE = re.compile(r"[^\s,;]+")
_OFFSETS = re.compile(r"\d{1,9} +\d{1,9}( *; *\d{1,9} +\d{1,9})*")
_MENTION_TYPES = ("DIAGNOSTICO", "PROCEDIMIENTO")
# The columns of each kind of file, by how many there are.
_GOLD_LAYOUTS = {2: ("document", "code"), 5: ("document", "type", "code", "text", "start end")}
_RUN_LAYOUTS = {2: ("document", "code"), 4: ("document", "start end", "type", "code")}

Documents = dict[str, list[CodedSpan]]


def score(
    gold: str | os.PathLike, run: str | os.PathLike, valid_codes: str | os.PathLike | None = None
) -> dict[str, float]:
    """Give a run's `map`, `precision`, `recall` and `f1`. A run with evidence spans has no `map`.

    `valid_codes` is a list of codes (the first column of a TSV file, or of those in a zip archive or a folder).
    Codes that are neither in it nor a prefix of one of its codes are dropped from the run.

    Example:
        >>> score("devD.tsv", "run.tsv", valid_codes="codiesp_codes.zip")["map"]
    """
    golds, layout = _read(Path(gold), _GOLD_LAYOUTS)
    if not golds:
        raise IcdError(f"{gold} holds no gold codes.")
    has_spans = len(layout) > 2
    runs, _ = _read(Path(run), {4: _RUN_LAYOUTS[4]} if has_spans else {2: _RUN_LAYOUTS[2]})
    if valid_codes is not None:
        runs = _drop_invalid(runs, _read_valid(Path(valid_codes)))
    if missing := len(golds.keys() - runs.keys()):
        effect = "" if has_spans else " MAP leaves them out too, so it is not comparable with published figures."
        warnings.warn(f"The run leaves out {missing} of {len(golds)} gold documents.{effect}", IcdWarning, stacklevel=2)
    if unknown := [document for document in runs if document not in golds]:
        message = f"The gold lacks {len(unknown)} of the run's documents, such as {unknown[0]}: their codes are wrong."
        warnings.warn(message, IcdWarning, stacklevel=2)

    documents = list(runs | golds)  # Those of the run come first.
    predicted, wanted = ([table.get(document, []) for document in documents] for table in (runs, golds))
    if has_spans:
        return span_scores(predicted, wanted)
    rankings, codes = ([[row["code"] for row in rows] for rows in table] for table in (predicted, wanted))
    return {"map": mean_average_precision(rankings[: len(runs)], codes[: len(runs)]), **micro(rankings, codes)}


def _read(path: Path, layouts: dict[int, tuple[str, ...]]) -> tuple[Documents, tuple[str, ...]]:
    documents: Documents = defaultdict(list)
    layout: tuple[str, ...] = ()
    _check_exists(path)
    for number, cells in _rows(Source.from_path(path)):
        where = f"{path}, line {number}"
        if len(cells) not in layouts:
            expected = " or ".join("<TAB>".join(columns) for columns in layouts.values())
            raise IcdError(f"{where}: expected {expected}, but found {len(cells)} column(s).")
        layout = layouts[len(cells)]
        layouts = {len(cells): layout}
        row = dict(zip(layout, cells, strict=True))
        if not row["document"] or not _CODE.fullmatch(row["code"]):
            raise IcdError(f"{where}: expected a document id and one code.")
        if row["code"].lower() in ("code", "codes", "label"):
            raise IcdError(f"{where}: this looks like a header, which CodiEsp's files don't have. Remove it.")
        offsets = row.get("start end", "0 0")
        if not _OFFSETS.fullmatch(offsets) or row.get("type", _MENTION_TYPES[0]).upper() not in _MENTION_TYPES:
            raise IcdError(f"{where}: expected offsets such as `120 134`, and {' or '.join(_MENTION_TYPES)}.")
        numbers = re.findall(r"\d+", offsets)
        documents[row["document"]].append(
            {"code": row["code"].upper(), "start": int(numbers[0]), "end": int(numbers[-1])}
        )
    return dict(documents), layout


def _read_valid(path: Path) -> set[str]:
    _check_exists(path)
    with open_members(path) as members:
        lists = [source for name, source in members.items() if not name or name.endswith(".tsv")]
        codes = {cells[0].upper() for source in lists for _, cells in _rows(source)}
    if not codes:
        raise IcdError(f"{path} lists no codes: give a TSV file with a code first on each line.")
    return {code[:length].rstrip(".") for code in codes for length in range(3, len(code))} | codes


def _drop_invalid(runs: Documents, valid: set[str]) -> Documents:
    if invalid := sorted({row["code"] for rows in runs.values() for row in rows} - valid):
        message = f"Dropped {len(invalid)} code(s) that are not in the valid list, such as {invalid[0]}."
        warnings.warn(message, IcdWarning, stacklevel=3)
    kept = {document: [row for row in rows if row["code"] in valid] for document, rows in runs.items()}
    return {document: rows for document, rows in kept.items() if rows}


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise IcdError(f"Can't read {path}: No such file or directory.")


def _rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(whole_lines(decode(unpacked(source), Notices()), source.name), start=1):
        if line.strip():
            yield number, [cell.strip().strip('"').strip() for cell in line.rstrip().split("\t")]
