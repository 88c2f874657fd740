"""The entries of ICD-10-CM's four alphabetic lists: the index, the neoplasm and drug tables, the external causes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hf_icd.data.catalogs.tabular_notes import CODE

INDEX, NEOPLASMS, DRUGS, EXTERNAL_CAUSES = "index", "neoplasms", "drugs", "external_causes"
# The tables' columns, in the order of `Entry.codes`. Headings are compared by their letters: some years have commas.
COLUMNS = {
    NEOPLASMS: (
        *("Malignant Primary", "Malignant Secondary", "Ca in situ"),
        *("Benign", "Uncertain Behavior", "Unspecified Behavior"),
    ),
    DRUGS: (
        *("Poisoning Accidental (unintentional)", "Poisoning Intentional self-harm", "Poisoning Assault"),
        *("Poisoning Undetermined", "Adverse effect", "Underdosing"),
    ),
}


class Entry(NamedTuple):
    """One line of a list.

    Attributes:
        depth: 0 for a main term. An entry belongs to the last one above it of a lower depth.
        modifiers: the bracketed words that a note may say or leave out.
        codes: a table's columns, or an index entry's code and its manifestation. A missing one is "".
    """

    depth: int
    title: str
    modifiers: str
    codes: list[str]
    see: str
    see_also: str


def read_entries(root: Element) -> tuple[str, list[Entry]]:
    """Give the kind and the entries of an `ICD10CM.index` document."""
    headings = {_letters(head.text): head.get("col") for head in root.iterfind("indexHeading/head")}
    kind = next((kind for kind, names in COLUMNS.items() if _letters(names[0]) in headings), "")
    columns = [headings.get(_letters(name)) for name in COLUMNS.get(kind, ())]
    entries = [entry for main in root.iterfind("letter/mainTerm") for entry in _walk(main, 0, columns)]
    return kind or (EXTERNAL_CAUSES if "EXTERNAL" in root.findtext("title", "").upper() else INDEX), entries


def with_paths(entries: Iterable[Entry]) -> Iterator[tuple[Entry, ...]]:
    """Give, for each entry, the entries from its main term down to itself."""
    path: tuple[Entry, ...] = ()
    for entry in entries:
        path = (*(above for above in path if above.depth < entry.depth), entry)
        yield path


def label_of(text: str | None) -> str:
    """Give the code in a cell such as "S52.50-", or "" for one such as "--"."""
    found = re.match(CODE, (text or "").strip())
    return found[0] if found else ""


def _walk(node: Element, depth: int, columns: list[str | None]) -> Iterator[Entry]:
    cells = {cell.get("col"): cell.text for cell in node.iterfind("cell")}
    own = [node.findtext("code") or node.findtext("subcat") or node.findtext("seecat"), node.findtext("manif")]
    title = node.find("title")
    words = [] if title is None else [title.text or "", *(modifier.tail or "" for modifier in title)]
    yield Entry(
        depth,
        _tidy(" ".join(words)),
        _tidy(" ".join(modifier.text or "" for modifier in node.iterfind("title/nemod"))),
        [label_of(text) for text in (map(cells.get, columns) if columns else own)],
        _tidy(node.findtext("see", "")),
        _tidy(node.findtext("seeAlso", "")),
    )
    for child in node.iterfind("term"):
        yield from _walk(child, depth + 1, columns)


def _tidy(text: str) -> str:
    return " ".join(text.split()).replace(" ,", ",")


def _letters(heading: str | None) -> str:
    return re.sub("[^a-z]", "", (heading or "").lower())
