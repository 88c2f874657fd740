"""Reading codes as people write them: `e119`, ` E11,9 `, `E11,I10`, `['E11.9', 'I10']`."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

from hf_icd.data.files.rows import cell_text
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, OTHER, SYSTEMS, system_of

_CATEGORY = re.compile(r"[A-Z]\d[\dAB]|QA\d")
_DIAGNOSIS = re.compile(rf"(?:{_CATEGORY.pattern})(?:\.[\dA-Z+]{{1,5}}|[\dA-Z]{{0,4}})")
_PROCEDURE = re.compile(r"(?=.*[\dZ])[\dBCDFGHX][\dA-HJ-NP-Z]{2,6}")
_PROCEDURE_SECTIONS = ("B", "C", "D", "F", "G", "X2")  # Where the two systems overlap, once the dot is gone.
_SCIENTIFIC = re.compile(r"\d[.,]\d+E[+-]?\d+|\dE[+-]\d+")
_MARKS = "†‡*+!.-"  # Dagger, asterisk and the like qualify a code, and are no part of it.
_NOTHING = ("", "NULL", "NAN", "\\N")
_NO_CODE = (*_NOTHING, "NA", "N/A", "NONE", "-", "<NA>")
_AS_NUMBER = "is a number, as when a spreadsheet drops a procedure code's leading zeros or reads its E as a power"
_OTHER_LABELS = "For labels that are not ICD-10, use --code-system other."


def parse_codes(cell: Any, systems: Sequence[str]) -> list[str]:
    """Give a cell's codes as labels, in order.

    Example:
        >>> parse_codes("e119; I10", ["icd10cm"])
        ['E11.9', 'I10']
    """
    return list(dict.fromkeys(label for label, _ in find_codes(cell, systems)))


def find_codes(
    cell: Any, systems: Sequence[str], named: str | None = None, spelled: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield a cell's labels, each with its system, which may be one that is not in play.

    `named` is the system that the cell's column implies. `spelled` says that the codes are this package's own labels,
    in which a diagnosis always has its dot.
    """
    if isinstance(cell, Mapping):
        if not (found := cell.get("code") or cell.get("label")):
            raise IcdError('A code is an object with no "code" or "label": give the code as a string.')
        yield from find_codes([found], systems, named, spelled)
    elif isinstance(cell, list | tuple) or getattr(cell, "shape", None):
        for item in cell:
            if OTHER in systems and isinstance(item, str):
                yield from [(item.strip(), OTHER)] if item.strip() else []
            else:
                yield from find_codes(item, systems, named, spelled)
    elif not (text := cell_text(cell)):
        return
    elif isinstance(cell, bool) or not isinstance(cell, str | Number):
        raise IcdError(f"A code is of type {type(cell).__name__}: format the column as text and enter it again.")
    elif (items := _json_list(text)) is not None:
        yield from find_codes(items, systems, named, spelled)
    elif OTHER in systems:
        yield from ((label, OTHER) for label in _other_labels(text))
    elif not isinstance(cell, str):
        raise _number(text)
    else:
        in_play = [named] if named else systems
        for token in _tokens(unicodedata.normalize("NFKC", text).upper(), in_play):
            system = _system(token, in_play, spelled, shown=len(text) <= 12 or len(text.split()) == 1)
            yield SYSTEMS[system].spell(token), system


def _json_list(text: str) -> list | None:
    if text.startswith("[") and text.endswith("]"):
        for spelling in (text, text.replace("'", '"')):
            try:
                return json.loads(spelling)
            except (ValueError, RecursionError):
                continue
    return None


def _other_labels(text: str) -> list[str]:
    """Split at `;`, `|` and line breaks, or else at commas; and at spaces only between things that have digits."""
    if text[0] + text[-1] in ("[]", "{}"):
        text = text[1:-1]
    labels: list[str] = []
    for piece in re.split(r"[;|\r\n\t]" if re.search(r"[;|\r\n\t]", text) else ",", text):
        words = piece.split()
        labels += words if all(re.search(r"\d", word) for word in words) else [" ".join(words)]
    labels = [label.strip("'\" ") for label in labels]
    return [label for label in labels if label.upper() not in _NOTHING]


def _tokens(text: str, systems: Sequence[str]) -> list[str]:
    if text in _NO_CODE:
        return []
    if found := _SCIENTIFIC.match(text):
        raise _number(found[0])
    tokens: list[str] = []
    for group in re.split(r"[;|/\r\n\t]", re.sub(r"[\[\](){}'\"‘’“”\u200b\ufeff]|^=", " ", text)):
        previous = ""
        for separator, word in re.findall(r"([\s,]*)([^\s,]+)", group):
            word = word.rstrip(_MARKS)
            if "," in separator and _CATEGORY.fullmatch(previous) and _continues(previous, word, systems):
                tokens[-1] += f".{word}"
                word = ""
            elif word not in _NO_CODE:
                tokens.append(word)
            previous = word
    return tokens


def _continues(category: str, word: str, systems: Sequence[str]) -> bool:
    """Tell a decimal comma from one between two codes."""
    if not re.fullmatch(r"[\dA-Z]{1,4}", word) or _DIAGNOSIS.fullmatch(word) or word in _NO_CODE:
        return False
    if len(word) == 4 and ICD10PCS in systems and _PROCEDURE.fullmatch(word):
        raise IcdError(f"{category},{word} is one code or two: write {category}.{word} or {category};{word}.")
    return bool(re.search(r"\d|X", word)) or len(word) == 1


def _system(token: str, systems: Sequence[str], spelled: bool, shown: bool) -> str:
    is_whole = len(token) == 7 or (len(token) == 4 and ICD10PCS in systems)  # CodiEsp has four-character procedures.
    if token.isdigit() and not is_whole and not (len(token) > 2 and token[0] == "0"):
        raise _number(token if shown else "A value")
    diagnosis, procedure = _DIAGNOSIS.fullmatch(token), _PROCEDURE.fullmatch(token)
    if not diagnosis and not procedure:
        value = repr(token) if shown and len(token) <= 12 and re.search(r"\d", token) else "A value"
        raise IcdError(f"{value} is not an ICD-10 code: keep only codes in the cell. {_OTHER_LABELS}")
    if not (diagnosis and procedure):
        return ICD10CM if diagnosis else ICD10PCS
    if len(token) == 3 or not token.startswith(_PROCEDURE_SECTIONS):
        return ICD10CM
    if len(token) == 7:  # No diagnosis of these chapters is so long.
        return ICD10PCS
    if spelled or len(systems) == 1:
        return system_of(token, systems).name
    dotted = SYSTEMS[ICD10CM].spell(token)
    raise IcdError(
        f"{token} could be the diagnosis {dotted} or a procedure: write diagnoses with their dot, "
        'and put procedures in a column named "procedures".'
    )


def _number(value: str) -> IcdError:
    return IcdError(f"{value} {_AS_NUMBER}: format the column as text and export it again. {_OTHER_LABELS}")
