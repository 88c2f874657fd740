"""From bytes to text, as a stream: UTF-8, UTF-16, UTF-32 or Windows-1252. Line endings are kept, for offsets."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import FileFault, Source
from hf_icd.runtime.core.interface import MAX_CHARACTERS

MAX_RECORD = 16 * MAX_CHARACTERS  # Room for a note at the limit with every character escaped, and other fields.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SIGNATURES = {
    b"%PDF-": "It is a PDF: save its text as a .txt file.",
    b"{\\rtf": "It is RTF: save its text as a .txt file.",
    b"\xd0\xcf\x11\xe0": "It is an old or password-protected Office file: save it as .xlsx, .csv or .txt.",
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
        raise FileFault(name, "It is a binary file, not text: give text, CSV, TSV, xlsx, JSON or Parquet.")
    return _as_windows_1252(text, errors="replace")


def decode(source: Source, notices: Notices) -> Iterator[str]:
    """Yield a file's lines. A very long line comes in pieces."""
    head, source = source.peek()
    head_text(head, source.name)
    encoding, is_legacy = _encoding(head), False
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "strict", newline="")
        try:
            while piece := text.readline(MAX_CHARACTERS):
                if not piece.isascii() and _UNDECODED.search(piece):
                    piece = _as_windows_1252(piece)
                    if not is_legacy:
                        notices.add(source.name, "Not UTF-8, so read as Windows-1252. If it is neither, save as UTF-8.")
                    is_legacy = True
                yield piece
        except UnicodeError:
            raise FileFault(source.name, "It is not whole UTF-8, UTF-16 or Windows-1252: save it as UTF-8.") from None
        finally:
            if not stream.closed:
                text.detach()  # Standard input is not ours to close.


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


def _as_windows_1252(piece: str, errors: str = "strict") -> str:
    """Decode a line again or, where it is mostly UTF-8 with something pasted in, only its stray bytes."""

    def convert(text: str) -> str:
        return text.encode(errors="surrogateescape").decode("cp1252", errors)

    if len(_DECODED.findall(piece)) > len(_UNDECODED.findall(piece)):
        return _UNDECODED.sub(lambda match: convert(match[0]), piece)
    return convert(piece)
