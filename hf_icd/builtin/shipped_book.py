"""The English code book comes compiled, since compiling it takes longer than all else in a first use.

Beside it is a record of what it was made from. If a word list or the installed tabular list differs, it is not used.
"""

import hashlib
import json

from hf_icd.builtin.cache import PACKAGE, digest_of
from hf_icd.builtin.compiling import RESOURCES
from hf_icd.data.catalogs.shipped import builtin_catalog_file

BOOK_FILE = RESOURCES / "guidelines_en.json.gz"
RECORD_FILE = RESOURCES / "guidelines_en.json"
_SOURCES = (
    *("builtin/compiling.py", "builtin/*_terms.py", "builtin/resources/rules.toml"),
    *("builtin/resources/networks_en.json", "builtin/resources/networks_procedures.json"),
    *("data/catalogs/*.xz", "runtime/terminology/tabular.py"),
    *("runtime/text/clinical/stems.py", "runtime/text/languages/en/*.*"),
)


def shipped_book() -> bytes | None:
    """Give the packed book, or None if it is missing, damaged or out of date."""
    try:
        packed = BOOK_FILE.read_bytes()
        return packed if json.loads(RECORD_FILE.read_bytes()) == _record(packed) else None
    except (OSError, ValueError):
        return None


def ship_book(packed: bytes) -> None:
    BOOK_FILE.write_bytes(packed)
    RECORD_FILE.write_text(json.dumps(_record(packed), indent=1) + "\n", encoding="utf-8")


def _record(packed: bytes) -> dict[str, str]:
    sources = [builtin_catalog_file(), *(path for pattern in _SOURCES for path in sorted(PACKAGE.glob(pattern)))]
    return {"sources": digest_of(sources), "book": hashlib.sha256(packed).hexdigest()}
