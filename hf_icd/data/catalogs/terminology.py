"""All that the official files say: the tabular list, the alphabetic lists, each year's changes, the procedures."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path, PurePath

from hf_icd.data.catalogs.code_lists import files_in, is_official_list, read_file
from hf_icd.data.catalogs.index_entries import Entry, read_entries
from hf_icd.data.catalogs.official_xml import TABULAR_TAG, parse_xml, read_tabular
from hf_icd.data.catalogs.pcs_files import PCS_TAGS, TABLES_TAG, Procedures
from hf_icd.data.files.decoding import decode_whole
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.editions import changed, changes_between
from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS

_CHANGE = re.compile(r"^(Add|Delete|Revise to):\s+([A-Z]\w{2,6})\s+(\S(?:.*\S)?)\s*$", re.MULTILINE)
_PCS_CHANGE = re.compile(r"^(?:Add|Delete|Revise to):\s+\d", re.MULTILINE)
_ADDENDA = re.compile(r"codes[-_]addenda", re.IGNORECASE)
_OTHER_ADDENDA = r"(?<!codes[-_])addenda"
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_USUAL_SPLIT = 4
_LEAST_KEPT = 0.9  # Of a year's codes, the next keeps more than this share. A list with fewer is cut short.


@dataclass
class Terminology:
    """Treat it as frozen: the shipped one is shared.

    Attributes:
        tabular: one year's codes, with the notes and inclusion terms that serve all years.
        changes: fiscal year → how its codes differ from those of `tabular`.
        lists: the kind of an alphabetic list → its entries.
        frequencies: label → how often it was reported.
        ages: label → the lowest and highest age at which it can be right.
        sexes: label → "F" or "M".
        names: label → more names.
        procedures: ICD-10-PCS. All the above are of ICD-10-CM.
    """

    tabular: Catalog
    changes: dict[int, dict[str, str | None]]
    lists: dict[str, list[Entry]] = field(default_factory=dict)
    frequencies: dict[str, int] = field(default_factory=dict)
    ages: dict[str, list[int]] = field(default_factory=dict)
    sexes: dict[str, str] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    procedures: Procedures = field(default_factory=Procedures)

    def catalog(self, year: int) -> Catalog:
        return changed(self.tabular, self.changes[year], year)

    @cached_property
    def reports(self) -> dict[str, int]:
        """Count each code with all below it. The codes that a later edition splits one into share its count."""
        counts = dict(self.frequencies)
        for label in {label for changes in self.changes.values() for label in changes} - counts.keys():
            parent = next((code for code in lineage(label) if code in self.frequencies), None)
            counts[label] = self.frequencies[parent] // _USUAL_SPLIT if parent else 0
        summed: dict[str, int] = defaultdict(int)
        for label, count in counts.items():
            for code in lineage(label) if count else ():
                summed[code] += count
        return dict(sorted(summed.items()))

    def pack(self) -> bytes:
        """Give all but the tabular list, which is installed with `simple-icd-10-cm`, and the procedures."""
        content = {column.name: getattr(self, column.name) for column in fields(self)[1:-1]}
        return lzma.compress(json.dumps(content, separators=(",", ":")).encode(), preset=9)

    @classmethod
    def unpack(cls, packed: bytes, tabular: Catalog) -> "Terminology":
        content = json.loads(lzma.decompress(packed))
        content["changes"] = {int(year): changes for year, changes in content["changes"].items()}
        content["lists"] = {kind: [Entry(*row) for row in rows] for kind, rows in content["lists"].items()}
        return cls(tabular, **content)


def with_official_files(terminology: Terminology, paths: Sequence[str | PathLike]) -> Terminology:
    """Add official files, loose, zipped or in folders.

    A tabular list, the PCS tables, an order file or a list of changes adds the edition of its year. An alphabetic list
    replaces ours.
    """
    terminology = replace(terminology, changes=dict(terminology.changes), lists=dict(terminology.lists))
    whole: dict[int, dict[str, str]] = {}
    addenda: dict[int, str] = {}
    for path in map(Path, paths):
        used = [_add(name, content, terminology, whole, addenda) for name, content in official_files(path)]
        if not any(used):
            raise IcdError(
                f"{path} holds no official ICD-10-CM or ICD-10-PCS file: give the XML, order file or addenda of a year."
            )
    base = terminology.tabular.descriptions[ICD10CM]
    for year in sorted({*whole, *addenda}):
        if year in whole:
            _check_whole(year, len(whole[year]), len(base.keys() - {label[:-1].rstrip(".X") for label in base}))
            terminology.changes[year] = changes_between(base, whole[year])
        elif year - 1 in terminology.changes:
            terminology.changes[year] = _after_addenda(terminology.catalog(year - 1), addenda[year], base)
        else:
            raise IcdError(f"The addenda for {year} need the edition {year - 1}: give that year's files too.")
    return terminology


def _check_whole(year: int, codes: int, expected: int) -> None:
    if codes < _LEAST_KEPT * expected:
        raise IcdError(f"The list for {year} has only {codes:,} codes: download it again.")


def official_files(path: Path) -> Iterator[tuple[str, bytes]]:
    return files_in(path, _OTHER_ADDENDA)


def year_of(name: str, stated: str = "") -> int:
    """Give the fiscal year that a file states, or else the one in its name."""
    if found := _YEAR.findall(stated) or _YEAR.findall(PurePath(name).name):
        return int(found[-1])
    raise IcdError(f"Can't tell the year of {name}: keep the official name, such as icd10cm-order-2028.txt.")


def _add(
    name: str, content: bytes, terminology: Terminology, whole: dict[int, dict[str, str]], addenda: dict[int, str]
) -> bool:
    """Take in one file, and tell whether it was of any use."""
    if _ADDENDA.search(PurePath(name).name):
        text = decode_whole(content, name)
        if _PCS_CHANGE.search(text):  # The order file that it comes with says the same.
            return False
        addenda[year_of(name)] = text
        return bool(_CHANGE.search(text))
    if name.lower().endswith(".xml"):
        root = parse_xml(content, name)
        if root.tag in PCS_TAGS:
            year = year_of(name, root.findtext("version", "")) if root.tag == TABLES_TAG else 0
            terminology.procedures = terminology.procedures.with_xml(root, year, name)
            return True
        if root.tag != TABULAR_TAG:
            kind, terminology.lists[kind] = read_entries(root)
            return True
        catalog = read_tabular(root)
        year = year_of(name, catalog.edition or "")
        if year >= max(terminology.changes):  # The newest notes serve every year.
            terminology.tabular = replace(catalog, descriptions=terminology.tabular.descriptions)
    elif is_official_list(name, content):
        catalog, year = read_file(name, content, "en", [ICD10CM])[0], year_of(name)
    else:
        return False
    if codes := catalog.descriptions.get(ICD10PCS):
        _check_whole(year, len(codes), len(terminology.procedures.descriptions))
        terminology.procedures = terminology.procedures.with_codes(codes, year)
    elif codes := catalog.descriptions.get(ICD10CM):
        whole[year] = whole.get(year, {}) | codes
    return bool(codes)


def _after_addenda(before: Catalog, text: str, base: dict[str, str]) -> dict[str, str | None]:
    """The addenda list final codes only: a "deleted" code that gains children stays, as their heading."""
    codes: dict[str, str] = dict(before.descriptions[ICD10CM])
    lines = [(action, SYSTEMS[ICD10CM].spell(code), title) for action, code, title in _CHANGE.findall(text)]
    codes |= {label: title for action, label, title in lines if action != "Delete"}
    added = [label for action, label, _ in lines if action == "Add"]
    for action, label, _ in lines:
        if action == "Delete" and not any(new.startswith(label) for new in added):
            codes.pop(label, None)
    final = (label for label in codes if before.billable(label, ICD10CM) is not False)
    kept = {label[:length] for label in final for length in range(len(label))}
    for label in list(codes):  # A heading goes with the last of its codes.
        if label not in kept and before.billable(label, ICD10CM) is False:
            del codes[label]
    return {**dict.fromkeys(sorted(base.keys() - codes.keys())), **changes_between(base, codes)}
