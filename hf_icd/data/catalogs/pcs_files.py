"""All that CMS's files say of ICD-10-PCS: its tables, its index, its keys of body parts and devices."""

import json
import lzma
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from xml.etree.ElementTree import Element

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.pcs_tables import TABLE, Row, Table, Values, codes_of, composed_title
from hf_icd.runtime.terminology.systems import ICD10PCS

TABLES_TAG, INDEX_TAG, DEFINITIONS_TAG = PCS_TAGS = ("ICD10PCS.tabular", "ICD10PCS.index", "ICD10PCS.definitions")
Tables = dict[str, Table]
_MOST_SUBTERMS = 12  # A main term with more codes of its own is a root operation or a kind of imaging.


@dataclass
class Procedures:
    """Treat it as frozen: the shipped one is shared.

    Attributes:
        tables: fiscal year → the first three characters of its codes → their table.
        descriptions: label → its official description, in any of those years.
        index: an operation's name → the codes, or starts of codes, that the index gives it.
        keys: the title of a body part or a device → what else it is called.
    """

    tables: dict[int, Tables] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    index: dict[str, list[str]] = field(default_factory=dict)
    keys: dict[str, list[str]] = field(default_factory=dict)

    def catalog(self) -> Catalog:
        """Give the newest year's codes."""
        year = max(self.tables)
        described = {label: self.descriptions.get(label, title) for label, title in _titles(self.tables[year])}
        return Catalog({ICD10PCS: described}, f"ICD-10-PCS {year}")

    def with_xml(self, root: Element, year: int, name: str) -> "Procedures":
        """Tables add an edition, an index replaces ours, and definitions add to the keys."""
        if root.tag == TABLES_TAG:
            return replace(self, tables=self.tables | {year: read_tables(root, name)})
        found = _keys(root)
        keys = self.keys | {title: list(dict.fromkeys([*self.keys.get(title, ()), *found[title]])) for title in found}
        return replace(self, keys=keys, index=read_index(root) if root.tag == INDEX_TAG else self.index)

    def with_codes(self, descriptions: Mapping[str, str], year: int) -> "Procedures":
        """Add a year by its order file: the nearest year's tables, less its lost codes and with its new ones."""
        whole = {label: text for label, text in descriptions.items() if len(label) > TABLE}
        nearest = self.tables[min(self.tables, key=lambda known: abs(known - year))]
        return replace(
            self, tables=self.tables | {year: _fitted(nearest, whole)}, descriptions=self.descriptions | whole
        )

    def pack(self) -> bytes:
        return lzma.compress(json.dumps(asdict(self), separators=(",", ":")).encode(), preset=9)

    @classmethod
    def unpack(cls, packed: bytes) -> "Procedures":
        content = json.loads(lzma.decompress(packed))
        return cls(**content | {"tables": {int(year): tables for year, tables in content["tables"].items()}})


def read_pcs_xml(root: Element, name: str) -> Catalog:
    """Read the tables as codes, and the index as other names for them. The definitions name no code."""
    edition = f"ICD-10-PCS {root.findtext('version', '').strip()}".strip()
    if root.tag == TABLES_TAG:
        return Catalog({ICD10PCS: dict(_titles(read_tables(root, name)))}, edition)
    terms: dict[str, list[str]] = defaultdict(list)
    for title, labels in read_index(root).items():
        for label in labels:
            terms[label] += [title] * (len(label) > TABLE)
    return Catalog(edition=edition, terms={ICD10PCS: {label: names for label, names in terms.items() if names}})


def read_tables(root: Element, name: str) -> Tables:
    tables: Tables = {}
    for node in root.iterfind("pcsTable"):
        head, rows = [_axis(axis) for axis in node.iterfind("axis")], node.findall("pcsRow")
        values = [[_axis(axis) for axis in row.iterfind("axis")] for row in rows]
        is_whole = all(len(row) == len(Values._fields) and all(row) for row in values)
        if [len(axis) for axis in head] != [1] * TABLE or not (values and is_whole):
            raise IcdError(f"{name} has a table that lacks an axis: download it again.")
        axes = [axis.findtext("title", "").strip() for axis in rows[0].iterfind("axis")]
        new = Table(titles=[title for axis in head for title in axis.values()], axes=axes, rows=[])
        tables.setdefault("".join(code for axis in head for code in axis), new)["rows"] += values
    if not tables:
        raise IcdError(f"{name} holds no table: download it again.")
    return tables


def read_index(root: Element) -> dict[str, list[str]]:
    """Leave out the entries that only repeat a table: "Excision, Appendix"."""
    index: dict[str, list[str]] = defaultdict(list)
    for main in root.iterfind("letter/mainTerm"):
        entries = list(_entries(main, ""))
        if len({node for _, node in entries if node.tag in ("code", "codes")}) < _MOST_SUBTERMS:
            for title, node in entries:
                index[title] += [label.strip() for label in [node.findtext("*") or node.text or ""] if _is_start(label)]
    return {title: list(dict.fromkeys(labels)) for title, labels in index.items() if labels}


def _is_start(text: str) -> bool:
    return TABLE <= len(text.strip()) <= len("0DTJ4ZZ") and text.strip().isalnum() and not text.islower()


def _entries(node: Element, above: str) -> Iterator[tuple[str, Element]]:
    title = f"{above} {node.findtext('title', '')}".strip()
    for child in node:
        if child.tag == "term":
            yield from _entries(child, title)
        elif child.tag in ("code", "codes", "tab") or (child.tag == "see" and len(child)):
            yield title, child


def _keys(root: Element) -> dict[str, list[str]]:
    """An operation's "includes" are examples, and no names for it."""
    keys: dict[str, list[str]] = defaultdict(list)
    for terms in root.iterfind("section/axis/terms"):
        for title in terms.iterfind("title") if terms.find("definition") is None else ():
            keys[(title.text or "").strip()] += [name.text.strip() for name in terms.iterfind("includes") if name.text]
    for main in root.iterfind("letter/mainTerm"):
        for use in (*main.iterfind("use"), *(term[0] for term in main.iterfind("term[use]") if term[0].tag == "use")):
            keys[(use.text or "").strip()].append(main.findtext("title", "").strip())
    return keys


def _axis(axis: Element) -> dict[str, str]:
    return {label.get("code", ""): (label.text or "").strip() for label in axis.iterfind("label[@code]")}


def _titles(tables: Tables) -> Iterator[tuple[str, str]]:
    for name, table in tables.items():
        for row in table["rows"]:
            titles = (composed_title(table, Values(*values)) for values in product(*map(dict.values, row)))
            yield from zip(codes_of(name, [row]), titles, strict=True)


def _fitted(tables: Tables, descriptions: Mapping[str, str]) -> Tables:
    """A row that lost a code is taken apart, and each code that no row then has gets one of its own."""
    fitted: Tables = {}
    left = set(descriptions)
    for name, table in tables.items():
        rows = [row for row in table["rows"] if descriptions.keys() >= set(codes_of(name, [row]))]
        fitted[name] = {**table, "rows": rows}
        left.difference_update(codes_of(name, rows))
    for label in sorted(left):
        name = label[:TABLE]
        alike = sorted(tables, key=lambda other: (other != name, other[:2] != name[:2], other[0] != name[0]))
        operation = descriptions[label].partition(" ")[0]
        new = Table(titles=[*tables[alike[0]]["titles"][:2], operation], axes=tables[alike[0]]["axes"], rows=[])
        fitted.setdefault(name, new)["rows"].append(_row(label, descriptions[label], [tables[own] for own in alike]))
    return {name: table for name, table in fitted.items() if table["rows"]}


def _row(label: str, description: str, tables: list[Table]) -> Row:
    """Title each value as the nearest table does whose title for it is in the description. A new one has it whole."""
    words, row = set(description.replace(",", "").split()), []
    for axis, character in enumerate(label[TABLE:]):
        titles = (own[axis][character] for table in tables for own in table["rows"] if character in own[axis])
        fitting = (title for title in titles if character == "Z" or words >= set(title.replace(",", "").split()))
        row.append({character: next(fitting, description)})
    return row
