"""From bytes to text, as a stream: UTF-8, UTF-16, UTF-32 or a code page. Line endings are kept, for offsets."""

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from hf_icd.data.files.code_pages import CODE_PAGES, WESTERN, code_page_of
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import HEAD_BYTES, FileFault, Source
from hf_icd.runtime.core.interface import MAX_CHARACTERS

MAX_RECORD = 16 * MAX_CHARACTERS  # Room for a note at the limit with every character escaped, and other fields.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SIGNATURES = {
    b"%PDF-": "It is a PDF, where a table or plain text is needed: export it as that.",
    b"{\\rtf": "It is RTF, where a table or plain text is needed: export it as that.",
    b"\xd0\xcf\x11\xe0": "It is an old or password-protected Office file: save it as .xlsx, .docx, .csv or .txt.",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")


def head_text(head: bytes, name: str) -> str:
    """Decode a file's first bytes roughly, to tell its format. Refuse a file that is not text."""
    for signature, cause in _SIGNATURES.items():
        if head.startswith(signature):
            raise FileFault(name, cause)
    encoding = _encoding(head)
    is_wide = encoding != "utf-8-sig"
    text = codecs.getincrementaldecoder(encoding)("replace" if is_wide else "surrogateescape").decode(head)
    controls = _CONTROL.findall(text if is_wide else text.replace("\ufffd", ""))
    if len(controls) > max(len(text) // 50, 1):  # A stray control character is common in exports.
        raise FileFault(name, "It is a binary file, not text: give text, Word, PDF, CSV, xlsx, JSON or Parquet.")
    if not _UNDECODED.search(text):
        return text
    lines = list(io.StringIO(text, newline=""))
    return "".join(_mended(lines, _code_page(lines), errors="replace"))


def decode(source: Source, notices: Notices) -> Generator[str, None, None]:
    """Yield a file's lines. A very long line comes in pieces."""
    head, source = source.peek()
    head_text(head, source.name)
    encoding = _encoding(head)
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "strict", newline="")
        pieces = iter(lambda: text.readline(MAX_CHARACTERS), "")
        try:
            for piece in pieces:
                if piece.isascii() or not _UNDECODED.search(piece):
                    yield piece
                    continue
                sample = [piece, *_first(pieces, HEAD_BYTES)]
                code_page = _code_page(sample)
                notices.add(
                    source.name, f"Not UTF-8, so read as {CODE_PAGES[code_page]}. If it is neither, save as UTF-8."
                )
                yield from _mended(chain(sample, pieces), code_page)
        except UnicodeError:
            raise FileFault(source.name, "It is not whole UTF-8, UTF-16 or one code page: save it as UTF-8.") from None
        finally:
            if not stream.closed:
                text.detach()  # Standard input is not ours to close.


def decode_whole(content: bytes, name: str, notices: Notices | None = None) -> str:
    """Without `notices`, nothing is said of the encoding. That suits official lists, which are not UTF-8."""
    return "".join(decode(Source.from_bytes(name, content), notices or Notices()))


def whole_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    line = ""
    for piece in pieces:
        line += piece
        if len(line) > MAX_RECORD:
            raise record_too_long(name)
        if line.endswith(("\n", "\r")):
            yield line
            line = ""
    if line:
        yield line


def record_too_long(place: str) -> FileFault:
    limits = f"A record has over {MAX_RECORD:,} characters, and a note may have {MAX_CHARACTERS:,}"
    return FileFault(place, f"{limits}: split it, or close its quotes.")


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 100:  # Latin letters, in UTF-16 with no mark.
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8-sig"


def _first(pieces: Iterator[str], characters: int) -> Iterator[str]:
    while characters > 0 and (piece := next(pieces, "")):
        characters -= len(piece)
        yield piece


def _is_legacy(piece: str) -> bool:
    """Tell a line in a code page from one that is UTF-8, perhaps with something pasted in."""
    undecoded = not piece.isascii() and len(_UNDECODED.findall(piece))
    return bool(undecoded) and undecoded >= len(_DECODED.findall(piece))


def _code_page(pieces: Iterable[str]) -> str:
    return code_page_of("".join(filter(_is_legacy, pieces)).encode(errors="surrogateescape"))


def _mended(pieces: Iterable[str], code_page: str, errors: str = "strict") -> Iterator[str]:
    """Decode again each line that is not UTF-8 or, where Western text was pasted into UTF-8, only its stray bytes."""
    decoder = codecs.getincrementaldecoder(code_page)(errors)

    def convert(text: str) -> str:
        return decoder.decode(text.encode(errors="surrogateescape"))

    for piece in pieces:
        if code_page == WESTERN and not _is_legacy(piece):
            yield _UNDECODED.sub(lambda match: convert(match[0]), piece)
        else:
            yield convert(piece) if _UNDECODED.search(piece) or decoder.getstate()[0] else piece
    decoder.decode(b"", final=True)
