"""The text of Word, PDF, RTF and HTML documents. Their libraries are the extra `documents`."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from hf_icd.data.files.decoding import decode, decode_whole
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.pdf import pdf_pages
from hf_icd.data.files.sources import ZIP, FileFault, Source
from hf_icd.data.files.word import word_lines
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import MAX_CHARACTERS

DOCUMENT_SUFFIXES = (".docx", ".rtf", ".pdf")  # Of one note in several of these, the first has the truest text.
_MOST_BYTES = 200_000_000
Reader = Callable[[bytes, str, Notices], Iterator[str]]  # It takes a file's content and its name.


def document_text(source: Source, notices: Notices, is_html: bool = False) -> str:
    """Give the text of a file that is one note, whatever its name says."""
    head, source = source.peek()
    readers: dict[bytes, Reader] = {b"%PDF-": pdf_pages, b"{\\rtf": _rtf, ZIP: word_lines}
    reader = next((own for start, own in readers.items() if head.startswith(start)), _html if is_html else None)
    pieces, length = [], 0
    with closing(decode(source, notices) if reader is None else _read(reader, source, notices)) as stream:
        for piece in stream:
            pieces.append(piece)
            length += len(piece)
            if length > MAX_CHARACTERS:
                raise FileFault(source.name, f"The note is past the limit of {MAX_CHARACTERS:,} characters: split it.")
    if not length and source.suffix in DOCUMENT_SUFFIXES:
        raise FileFault(source.name, "The file is empty: copy or export it again.")
    return "".join(pieces)


def _read(reader: Reader, source: Source, notices: Notices) -> Generator[str, None, None]:
    with source.open() as stream:
        content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise FileFault(source.name, f"A document may have {_MOST_BYTES:,} bytes: split it, or save its text.")
    try:
        for piece in reader(content, source.name, notices):
            yield piece.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes pairs in halves.
    except ImportError:
        raise IcdError(
            f"Reading {source.name} needs more packages: install hf_icd with its extra [documents]."
        ) from None
    except IcdError:
        raise
    except Exception:  # Each library has errors of its own, and their messages may quote the note.
        kind = "PDF" if reader is pdf_pages else "document"
        raise FileFault(source.name, f"The {kind} is damaged: export it again, or save its text.") from None


def _rtf(content: bytes, name: str, notices: Notices) -> Iterator[str]:
    from striprtf.striprtf import rtf_to_text

    text = rtf_to_text(content.decode("latin-1"))  # RTF is ASCII, and names its own code page for the rest.
    if not text.strip():
        raise FileFault(name, "It holds no text. If it is a scan, run text recognition (OCR) on it first.")
    yield text


def _html(content: bytes, name: str, notices: Notices) -> Iterator[str]:
    from inscriptis import get_text

    yield get_text(decode_whole(content, name, notices))
