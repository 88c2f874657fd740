"""Output formats. A format turns a stream of coded notes into a stream of text."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hf_icd.data.codiesp import MENTION_TYPES
from hf_icd.runtime.errors import IcdError
from hf_icd.runtime.interface import CodeResult

REVIEW_NOTICE = "These codes are suggestions for a person to review."


@dataclass
class CodedNote:
    id: str
    text: str
    codes: list[CodeResult]


def table(notes: Iterable[CodedNote]) -> Iterator[str]:
    console = Console(color_system=None, highlight=False)
    for note in notes:
        grid = Table(box=None, pad_edge=False)
        for column in ("code", "score", "description", "evidence"):
            grid.add_column(column, no_wrap=column in ("code", "score"), overflow="fold")
        for code in note.codes:
            evidence = " | ".join(_printable(span["text"]) for span in code["evidence"])
            grid.add_row(*map(Text, (code["label"], f"{code['score']:.2f}", code["description"], evidence)))
        with console.capture() as capture:
            console.print(grid if note.codes else "no codes")
        yield "\n".join([_printable(note.id), *(line.rstrip() for line in capture.get().splitlines()), "\n"])
    yield f"{REVIEW_NOTICE}\n"


def jsonl(notes: Iterable[CodedNote]) -> Iterator[str]:
    for note in notes:
        yield json.dumps({"id": note.id, "codes": note.codes}, ensure_ascii=False) + "\n"


def codiesp(notes: Iterable[CodedNote]) -> Iterator[str]:
    for note in notes:
        yield "".join(f"{_cell(note.id)}\t{code['label'].lower()}\n" for code in note.codes)


def codiesp_x(notes: Iterable[CodedNote]) -> Iterator[str]:
    """One span a code: extra spans cost nothing under the official rule, so more would flatter a run."""
    for note in notes:
        for code in note.codes:
            if code["system"] not in MENTION_TYPES:
                raise IcdError("The codiesp-x format holds only ICD-10 codes: use jsonl.")
            for span in code["evidence"][:1]:
                kind = MENTION_TYPES[code["system"]]
                yield f"{_cell(note.id)}\t{span['start']} {span['end']}\t{kind}\t{code['label'].lower()}\n"


FORMATS: dict[str, Callable[[Iterable[CodedNote]], Iterator[str]]] = {
    "table": table,
    "jsonl": jsonl,
    "codiesp": codiesp,
    "codiesp-x": codiesp_x,
}


def _printable(text: str) -> str:
    """Keep a note's control characters away from the terminal."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _cell(note_id: str) -> str:
    if set(note_id) & set("\t\r\n"):
        raise IcdError(f"The id {note_id!r} has a tab or a line break, which a CodiEsp run can't hold: use jsonl.")
    return note_id
