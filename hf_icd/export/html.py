"""Results as one self-contained page, with the evidence highlighted. It has no script."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hf_icd.data.notes.note import Part
from hf_icd.export.coded_note import REVIEW_NOTICE, CodedNote, Format
from hf_icd.export.pages import page_template
from hf_icd.runtime.core.interface import Evidence

_TEMPLATE = "notes.html.jinja"


@dataclass
class Piece:
    """A run of text with the codes that it is evidence for, and those of them whose evidence ends with it."""

    text: str
    labels: list[str]
    ending: list[str]


def section(note: CodedNote) -> str:
    texts = marked_texts(note.text, note.parts, [(code["label"], code["evidence"]) for code in note.codes])
    return str(page_template(_TEMPLATE).module.section(note, texts))


HTML = Format(
    section,
    head=lambda: str(page_template(_TEMPLATE).module.head(REVIEW_NOTICE)),
    tail=lambda any_written: str(page_template(_TEMPLATE).module.tail(any_written)),
    failures=lambda failed: str(page_template(_TEMPLATE).module.failures(failed, "coded")),
)


def marked_texts(
    text: str, parts: Sequence[Part], evidence: Sequence[tuple[str, list[Evidence]]]
) -> list[tuple[str | None, list[Piece]]]:
    """Give the pieces of each of an admission's notes with its id, or those of a lone note with None."""
    by_note: dict[str | None, list[tuple[str, Evidence]]] = defaultdict(list)
    for label, spans in evidence:
        for span in spans:
            by_note[span.get("note") if parts else None].append((label, span))  # type: ignore[index]
    texts: list[tuple[str | None, str]] = [(part.id, text[part.start : part.end]) for part in parts]
    return [(name, list(_pieces(own, by_note[name]))) for name, own in texts or [(None, text)]]


def _pieces(text: str, spans: Iterable[tuple[str, Evidence]]) -> Iterator[Piece]:
    """Cut a text wherever a span starts or ends, since spans may overlap and elements may not."""
    starts, ends = defaultdict(list), defaultdict(list)
    for label, span in spans:
        if span["start"] < span["end"]:
            starts[span["start"]].append(label)
            ends[span["end"]].append(label)
    current: list[str] = []
    for start, end in pairwise(sorted({0, len(text), *starts, *ends})):
        current += starts[start]
        yield Piece(text[start:end], list(dict.fromkeys(current)), list(dict.fromkeys(ends[end])))
        for label in ends[end]:
            current.remove(label)
