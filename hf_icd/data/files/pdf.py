"""The text layer of a PDF."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import FileFault

_OCR = "run text recognition (OCR) on it first"
_STAMP_WORDS = 20  # A fax machine's or a scanner's own line has no more.
_LIGATURES = re.compile("[\ufb00-\ufb06]")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")


def pdf_pages(content: bytes, name: str, notices: Notices) -> Iterator[str]:
    """Yield each page's text, with a blank line between pages. Refuse a scan."""
    from pypdf import PdfReader

    with _without_log():
        reader = PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise FileFault(name, "The PDF needs a password: save a copy without one.")
        scanned, has_text = [], False
        for number, page in enumerate(reader.pages, 1):
            text, is_picture = _read_page(page)
            if len(_UNMAPPED.findall(text)) > len(text) / 4:
                raise FileFault(name, f"The PDF's fonts don't say which letters they draw: {_OCR}.")
            if is_picture and len(text.split()) <= _STAMP_WORDS:
                scanned.append(number)
            elif text:
                yield "\n\n" * has_text + _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
                has_text = True
    if not has_text:
        raise FileFault(name, f"The PDF is a scan, with no text layer: {_OCR}.")
    for number in scanned:
        notices.add(f"{name}, page {number}", f"Not read: the page is a scan. To have it coded, {_OCR}.")


def _read_page(page: Any) -> tuple[str, bool]:
    """Give a page's text, and tell whether a picture covers half of the page or stands in place of any text."""
    areas = []

    def visit(operator: bytes, operands: Any, matrix: list[float], text_matrix: Any) -> None:
        if operator in (b"Do", b"INLINE IMAGE"):
            areas.append(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))

    text = page.extract_text(visitor_operand_before=visit).strip()
    return text, bool(areas) and (not text or 2 * sum(areas) > abs(page.mediabox.width * page.mediabox.height))


@contextmanager
def _without_log() -> Iterator[None]:
    """pypdf's remarks on a flawed file quote its content."""
    logger = logging.getLogger("pypdf")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
