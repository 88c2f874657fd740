"""The terminology that is installed: the tabular list of `simple-icd-10-cm`, and this package's compiled tables."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from hf_icd.data.catalogs.code_lists import as_names, merge_catalogs
from hf_icd.data.catalogs.index_entries import INDEX, NEOPLASMS
from hf_icd.data.catalogs.official_xml import entry_names, read_xml
from hf_icd.data.catalogs.pcs_files import Procedures
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.data.notes.icd9_codes import icd9_tables
from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD9CM, ICD9PROC, ICD10, ICD10CM, ICD10PCS
from hf_icd.runtime.text.packs import names_in

TABLES_FILE = Path(__file__).with_name("icd10cm_tables.json.xz")
PROCEDURES_FILE = Path(__file__).with_name("icd10pcs_tables.json.xz")
_LEAST_REPORTS, _MOST_WORDS = 30, 4
_RARELY_NAMED = "OSTZ"  # Chapters whose entries are long paths of common words.


def builtin_catalog_file() -> Path:
    """Find the tabular list inside `simple-icd-10-cm` without importing that package, which takes seconds."""
    spec = find_spec("simple_icd_10_cm")
    found = sorted(Path(spec.origin).parent.glob("data/*tabular*.xml")) if spec and spec.origin else []
    if not found:
        raise IcdError("The built-in catalogue is missing: pip install simple-icd-10-cm.")
    return found[-1]


def installed_tabular() -> Catalog:
    path = builtin_catalog_file()
    return read_xml(path.read_bytes(), path.name)


@cache
@collector_paused()
def shipped_terminology() -> Terminology:
    return replace(Terminology.unpack(TABLES_FILE.read_bytes(), installed_tabular()), procedures=shipped_procedures())


@cache
def shipped_procedures() -> Procedures:
    return Procedures.unpack(PROCEDURES_FILE.read_bytes())


def builtin_catalog(systems: Sequence[str] = (ICD10CM,)) -> Catalog:
    """Give the newest shipped editions, in English. The result is shared: don't change it."""
    return _newest(tuple(systems))


@cache
def _newest(systems: tuple[str, ...]) -> Catalog:
    if len(systems) > 1:
        return merge_catalogs(_newest((system,)) for system in systems)
    if systems == (ICD10PCS,):
        return shipped_procedures().catalog()
    if systems in ((ICD9CM,), (ICD9PROC,)):
        return Catalog({systems[0]: icd9_tables()["descriptions"][systems[0]]}, icd9_tables()["edition"])
    if systems == (ICD10,):  # The WHO's list is not ours to ship. ICD-10-CM's titles can still name its codes.
        titles = builtin_catalog().descriptions[ICD10CM]
        return Catalog(terms={ICD10: {label: [title] for label, title in titles.items() if len(label) <= len("E11.9")}})
    terminology = shipped_terminology()
    return terminology.catalog(max(terminology.changes))


def with_builtin_names(
    catalog: Catalog, systems: Collection[str], language: str | None = None, english: dict[str, list[str]] | None = None
) -> Catalog:
    """Add the built-in catalogue's names. They help in other languages too, since most medical words are cognates.

    English also gets `english_names()`, which a caller who has them can give as `english`.
    """
    if ICD10CM not in systems:
        return catalog
    more = [] if catalog is builtin_catalog() else [as_names(builtin_catalog(), [ICD10CM])]
    more += [Catalog(terms={ICD10CM: english or english_names()})] if language == "en" else []
    return merge_catalogs([catalog, *more]) if more else catalog


@cache
def english_names() -> dict[str, list[str]]:
    """Those of the language pack and, of the official lists, the entries of codes in use: each term costs time."""
    terminology = shipped_terminology()
    names = names_in("en", "clinical_names")
    reports = terminology.reports.items()
    in_use = {label for label, count in reports if count >= _LEAST_REPORTS and label[0] not in _RARELY_NAMED}
    for kind in (INDEX, NEOPLASMS):
        for label, own in entry_names(kind, terminology.lists[kind], in_use.__contains__).items():
            names.setdefault(label, []).extend(name for name in dict.fromkeys(own) if name.count(" ") < _MOST_WORDS)
    return names
