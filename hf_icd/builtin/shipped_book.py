"""The English code book and the codes' English names come compiled, since that would take most of a first use.

Beside them is a record of what they were made from. If a word list or the installed tabular list differs, they are not
used.
"""

import gzip
import json

from hf_icd.builtin.cache import PACKAGE, digest_of
from hf_icd.builtin.compiling import RESOURCES
from hf_icd.data.catalogs.shipped import builtin_catalog_file

BOOK_FILE = RESOURCES / "guidelines_en.json.gz"
NAMES_FILE = RESOURCES / "names_en.json.gz"
RECORD_FILE = RESOURCES / "guidelines_en.json"
_SOURCES = (
    *("builtin/compiling.py", "builtin/*_terms.py", "builtin/resources/rules.toml"),
    *("builtin/resources/networks_en.json", "builtin/resources/networks_procedures.json"),
    *("data/catalogs/*.xz", "data/catalogs/shipped.py", "runtime/terminology/tabular.py"),
    *("runtime/text/clinical/stems.py", "runtime/text/languages/en/*.*"),
)


def shipped_book() -> bytes | None:
    """Give the packed book, or None if it is missing, damaged or out of date."""
    return BOOK_FILE.read_bytes() if _is_current() else None


def shipped_names() -> dict[str, list[str]] | None:
    """Likewise for what `english_names` gives."""
    return json.loads(gzip.decompress(NAMES_FILE.read_bytes())) if _is_current() else None


def ship_book(packed: bytes, names: dict[str, list[str]]) -> None:
    BOOK_FILE.write_bytes(packed)
    NAMES_FILE.write_bytes(gzip.compress(json.dumps(names).encode(), mtime=0))
    RECORD_FILE.write_text(json.dumps(_record(), indent=1) + "\n", encoding="utf-8")


def _is_current() -> bool:
    try:
        return json.loads(RECORD_FILE.read_bytes()) == _record()
    except (OSError, ValueError):
        return False


def _record() -> dict[str, str]:
    sources = [builtin_catalog_file(), *(path for pattern in _SOURCES for path in sorted(PACKAGE.glob(pattern)))]
    return {"sources": digest_of(sources), "compiled": digest_of([BOOK_FILE, NAMES_FILE])}
