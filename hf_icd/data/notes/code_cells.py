"""Reading codes as people write them: `e119`, ` E11,9 `, `E11,I10`, `['E11.9', 'I10']`."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

from hf_icd.data.files.rows import cell_text
from hf_icd.data.notes.icd9_codes import choose_icd9, icd9_systems, is_surely_icd9
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import (
    ICD9CM,
    ICD10,
    ICD10CM,
    ICD10PCS,
    OTHER,
    SYSTEMS,
    code_set_of,
    system_of,
    systems_in,
)

_CATEGORY = re.compile(r"[A-Z]\d[\dAB]|QA\d")
_DIAGNOSIS = re.compile(rf"(?:{_CATEGORY.pattern})(?:\.[\dA-Z+]{{1,5}}|[\dA-Z]{{0,4}})")
_PROCEDURE = re.compile(r"(?=.*[\dZ])[\dBCDFGHX][\dA-HJ-NP-Z]{2,6}")
# What can be ICD-10-PCS though it starts as a diagnosis can: the first characters of its body systems, and whole codes.
# Of whole diagnoses, some of C44 and G71 have seven characters too, and those of X00-X08 have an X as their sixth.
_PROCEDURE_START = re.compile("B[02-57-9]|C[0257-9]|D[07-9]|F[01]|X2|(?!C44)[BCDF].{6}|X0...[^X].")
_ICD9_CATEGORY = re.compile(r"\d{2,3}|V\d\d|E\d{3}")
_BLOCK = re.compile(r"([A-Z]\d[\dA]|\d{3}|E\d{3})[-–]([A-Z]\d[\dA]|\d{3}|E\d{3})")
_CHAPTER_LETTERS = ("AB", "CD", "ST", "VWXY")  # A block's two ends have one letter, or two of one chapter.
_CODE_LIKE = re.compile(r"(?=.*\d)(?!.*[A-Z]{3}).{1,12}")
_SCIENTIFIC = re.compile(r"\d[.,]\d+E[+-]?\d+|\dE[+-]\d+")
_MARKS = "†‡*+!.-"  # Dagger, asterisk and the like qualify a code, and are no part of it.
_NOTHING = ("", "NULL", "NAN", "\\N")
NO_VALUE = (*_NOTHING, "NA", "N/A", "NONE", "-", "<NA>")
_AS_NUMBER = "is a number, as when a spreadsheet drops a code's zeros or reads its E as a power"
_OTHER_LABELS = "For ICD-9, use --code-system icd9cm; for any other labels, --code-system other."


def parse_codes(cell: Any, systems: Sequence[str]) -> list[str]:
    """Give a cell's codes as labels, in order.

    Example:
        >>> parse_codes("e119; I10", ["icd10cm"])
        ['E11.9', 'I10']
    """
    return list(dict.fromkeys(label for label, _ in find_codes(cell, systems)))


def find_codes(
    cell: Any,
    systems: Sequence[str],
    named: str | None = None,
    spelled: bool = False,
    on_block: Callable[[], None] | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield a cell's labels, each with its system, which may be one that is not in play.

    `named` is a system of the task that the cell's column implies. `spelled` says that the codes are this package's own
    labels, in which a diagnosis always has its dot. `on_block` is called for a block such as J00-J06, which is left
    out; without it, a block is refused.
    """
    if isinstance(cell, Mapping):
        if not (found := cell.get("code") or cell.get("label")):
            raise IcdError('A code is an object with no "code" or "label": give the code as a string.')
        yield from find_codes([found], systems, named, spelled, on_block)
    elif isinstance(cell, list | tuple) or getattr(cell, "shape", None):
        for item in cell:
            if OTHER in systems and isinstance(item, str):
                yield from [(item.strip(), OTHER)] if item.strip() else []
            else:
                yield from find_codes(item, systems, named, spelled, on_block)
    elif not (text := cell_text(cell)):
        return
    elif isinstance(cell, bool) or not isinstance(cell, str | Number):
        raise IcdError(f"A code is of type {type(cell).__name__}: format the column as text and enter it again.")
    elif (items := _json_list(text)) is not None:
        yield from find_codes(items, systems, named, spelled, on_block)
    elif OTHER in systems:
        yield from ((label, OTHER) for label in _other_labels(text))
    elif not isinstance(cell, str):
        raise _number(text if len(text) <= 12 else "A value")
    else:
        in_play = (systems_in(code_set_of(systems), SYSTEMS[named].task or "") or [named]) if named else systems
        is_shown = len(text) <= 12 or len(text.split()) == 1
        for token in _tokens(unicodedata.normalize("NFKC", text).upper(), in_play):
            if on_block and _is_block(token):
                on_block()
                continue
            system = _system(token, in_play, spelled, is_shown and bool(_CODE_LIKE.fullmatch(token)))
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
    if text in NO_VALUE:
        return []
    if found := _SCIENTIFIC.match(text):
        raise _number(found[0] if len(found[0]) <= 12 else "A value")
    tokens: list[str] = []
    for group in re.split(r"[;|/\r\n\t]", re.sub(r"[\[\](){}'\"‘’“”\u200b\ufeff]|^=", " ", text)):
        previous = ""
        pieces = re.split(r"([^\s,]+)", group)
        for separator, word in zip(pieces[::2], pieces[1::2], strict=False):
            word = word.rstrip(_MARKS)
            if "," in separator and _continues(previous, word, systems):
                tokens[-1] += f".{word}"
                word = ""
            elif word not in NO_VALUE:
                tokens.append(word)
            previous = word
    return tokens


def _continues(category: str, word: str, systems: Sequence[str]) -> bool:
    """Tell a decimal comma from one between two codes."""
    if code_set_of(systems) == ICD9CM:
        return bool(_ICD9_CATEGORY.fullmatch(category) and re.fullmatch(r"\d\d?", word))
    if not _CATEGORY.fullmatch(category):
        return False
    if not re.fullmatch(r"[\dA-Z]{1,4}", word) or _DIAGNOSIS.fullmatch(word) or word in NO_VALUE:
        return False
    if len(word) == 4 and ICD10PCS in systems and _PROCEDURE.fullmatch(word):
        raise IcdError(f"{category},{word} is one code or two: write {category}.{word} or {category};{word}.")
    return bool(re.search(r"\d|X", word)) or len(word) == 1


def _is_block(token: str) -> bool:
    if not (found := _BLOCK.fullmatch(token)) or found[1] >= found[2]:
        return False
    letters = {found[1][0], found[2][0]}
    return token[0].isdigit() or len(letters) == 1 or any(letters <= set(own) for own in _CHAPTER_LETTERS)


def _system(token: str, systems: Sequence[str], spelled: bool, shown: bool) -> str:
    """`shown` tells whether a message may quote the token, which could otherwise be a piece of a note."""
    code_set, value = code_set_of(systems), repr(token) if shown else "A value"
    if code_set == ICD9CM:
        if not (fitting := icd9_systems(token)):
            raise IcdError(f"{value} is not an ICD-9-CM code: keep only codes in the cell, with their leading zeros.")
        return choose_icd9(token, fitting, list(systems))
    if is_surely_icd9(token, code_set):
        raise IcdError(f"{token} is an ICD-9-CM code, and this run is in ICD-10: use --code-system icd9cm.")
    if code_set == ICD10:
        if not _DIAGNOSIS.fullmatch(token):
            raise _no_code(value)
        return ICD10
    is_whole = len(token) == 7 or (len(token) == 4 and ICD10PCS in systems)  # CodiEsp has four-character procedures.
    if token.isdigit() and not is_whole and not (len(token) > 2 and token[0] == "0"):
        raise _number(token if shown else "A value")
    diagnosis, procedure = _DIAGNOSIS.fullmatch(token), _PROCEDURE.fullmatch(token)
    if not diagnosis and not procedure:
        raise _no_code(value)
    if not (diagnosis and procedure):
        return ICD10CM if diagnosis else ICD10PCS
    if len(token) == 3 or not _PROCEDURE_START.match(token):
        return ICD10CM
    if len(token) == 7:  # No diagnosis that starts like these is so long.
        return ICD10PCS
    if spelled or len(systems) == 1:
        return system_of(token, systems).name
    dotted = SYSTEMS[ICD10CM].spell(token)
    raise IcdError(
        f"{token} could be the diagnosis {dotted} or a procedure: write diagnoses with their dot, "
        'and put procedures in a column named "procedures".'
    )


def _no_code(value: str) -> IcdError:
    return IcdError(f"{value} is not an ICD-10 code: keep only codes in the cell. {_OTHER_LABELS}")


def _number(value: str) -> IcdError:
    return IcdError(f"{value} {_AS_NUMBER}: format the column as text and export it again. {_OTHER_LABELS}")
