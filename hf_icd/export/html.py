"""Results as one self-contained page, with the evidence highlighted. It has no script."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from hf_icd.data.notes.note import Part
from hf_icd.export.coded_note import REVIEW_NOTICE, CodedNote, Format
from hf_icd.export.pages import page_template

_TEMPLATE = "notes.html.jinja"


@dataclass
class Piece:
    """A run of text with the codes that it is evidence for, and those of them whose evidence ends with it."""

    text: str
    labels: list[str]
    ending: list[str]


def section(note: CodedNote) -> str:
    parts = note.parts or [Part(note.id, 0, len(note.text))]
    texts = [(part.id if note.parts else None, list(_pieces(note, part))) for part in parts]
    return str(page_template(_TEMPLATE).module.section(note, texts))


HTML = Format(
    section,
    head=lambda: str(page_template(_TEMPLATE).module.head(REVIEW_NOTICE)),
    tail=lambda any_written: str(page_template(_TEMPLATE).module.tail(any_written)),
)


def _pieces(note: CodedNote, part: Part) -> Iterator[Piece]:
    """Cut a text wherever a span starts or ends, since spans may overlap and elements may not."""
    text = note.text[part.start : part.end]
    starts, ends = defaultdict(list), defaultdict(list)
    for code in note.codes:
        for span in code["evidence"]:
            if span.get("note", part.id) == part.id and span["start"] < span["end"]:
                starts[span["start"]].append(code["label"])
                ends[span["end"]].append(code["label"])
    current: list[str] = []
    for start, end in pairwise(sorted({0, len(text), *starts, *ends})):
        current += starts[start]
        yield Piece(text[start:end], list(dict.fromkeys(current)), list(dict.fromkeys(ends[end])))
        for label in ends[end]:
            current.remove(label)
