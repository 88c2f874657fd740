"""The text of a Word document, as it reads with its tracked changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import FileFault, Source, open_zip

WORD_PART = "word/document.xml"
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr")  # Deleted text, a text box's second copy, and tab stops.
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def word_lines(content: bytes, name: str, notices: Notices) -> Iterator[str]:
    """Yield the body: a line for each paragraph, and for each row of a table, with tabs between its cells."""
    from docx import Document

    with open_zip(Source.from_bytes(name, content)) as archive:
        if WORD_PART not in archive.namelist():
            raise FileFault(name, "It is an archive, but no Word document: save it as .docx or .txt.")
    blocks = Document(io.BytesIO(content)).element.body
    if any(_kind(element) == "altChunk" for element in blocks.iter()):
        raise FileFault(name, "Part of it is an embedded file: open it in Word and save it again.")
    text = _text(blocks)
    if not text.strip():
        raise FileFault(name, "It holds no text. If it is a scan, run text recognition (OCR) on it first.")
    yield text


def _text(element: Any) -> str:
    """Walk the XML, since python-docx's own text leaves out form fields, text boxes and tracked insertions."""
    kind = _kind(element)
    if kind in _UNSEEN:
        return ""
    if kind == "t":
        return element.text or ""
    inner = _CHARACTERS.get(kind) or "".join(map(_text, element))
    if kind == "tc":
        return inner.rstrip("\n") + "\t"
    if kind == "txbxContent":
        return f"\n{inner}"
    return inner.rstrip("\t") + "\n" if kind in ("p", "tr") else inner


def _kind(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
