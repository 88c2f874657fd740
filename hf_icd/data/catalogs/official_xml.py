"""Read the official XML, and of ICD-10-CM the tabular list, the alphabetic indexes and the two tables."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice, product
from xml.etree.ElementTree import Element, ParseError, fromstring

from hf_icd.data.catalogs.claml import CLAML_TAG
from hf_icd.data.catalogs.index_entries import DRUGS, NEOPLASMS, Entry, read_entries, with_paths
from hf_icd.data.catalogs.pcs_files import PCS_TAGS, read_pcs_xml
from hf_icd.data.catalogs.tabular_notes import references
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

TABULAR_TAG, INDEX_TAG = "ICD10CM.tabular", "ICD10CM.index"
_MAX_WORDINGS = 4
_BARE = frozenset(("name", "desc", "diag"))  # All that most codes hold.
# How a note would say the heading of each of a table's columns. None leaves out one that notes hardly ever name.
_COLUMNS: dict[str, Sequence[str | None]] = {
    NEOPLASMS: ("malignant", "secondary malignant", "carcinoma in situ", "Benign", "Uncertain Behavior", ""),
    DRUGS: ("poisoning", "Poisoning, Intentional self-harm", None, None, "Adverse effect", None),
}


def parse_xml(content: bytes, name: str, tags: Sequence[str] = (TABULAR_TAG, INDEX_TAG, *PCS_TAGS)) -> Element:
    """Parse one XML file of an ICD-10-CM or ICD-10-PCS release, or one whose root is among `tags`."""
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise IcdError(f"{name} is not well-formed XML ({error}): download it again.") from None
    if root.tag == CLAML_TAG and CLAML_TAG not in tags:
        raise IcdError(f"{name} is ClaML, of a WHO or national edition: train a model on it, with --code-system icd10.")
    if root.tag not in tags:
        raise IcdError(
            f"{name} is XML, but not an official ICD-10-CM or ICD-10-PCS file: give one of those, or a table."
        )
    return root


def read_xml(content: bytes, name: str) -> Catalog:
    """Read one XML file as codes, or as other names for them."""
    root = parse_xml(content, name)
    if root.tag in PCS_TAGS:
        return read_pcs_xml(root, name)
    if root.tag == TABULAR_TAG:
        return read_tabular(root)
    return Catalog(edition=_edition(root), terms={ICD10CM: entry_names(*read_entries(root))})


def read_tabular(root: Element) -> Catalog:
    """The notes of a chapter or a block are given to each of its categories."""
    catalog = Catalog({ICD10CM: {}}, _edition(root), terms={ICD10CM: {}})
    for chapter in root.iterfind("chapter"):
        for section in chapter.iterfind("section"):
            for category in section.iterfind("diag"):
                _read_code(category, catalog, {}, (section, chapter))
                _drop_barred_encounters(category, catalog.descriptions[ICD10CM])
    return catalog


def entry_names(kind: str, entries: Iterable[Entry], is_wanted: Callable[[str], bool] = bool) -> dict[str, list[str]]:
    """Give label → the names that the entries of an index or a table give it."""
    wordings = cache(_wordings)  # A title stands in the path of every entry below it.
    paths = [(path[-1], [wordings(entry.title, not entry.depth) for entry in path]) for path in with_paths(entries)]
    codes = {} if kind in _COLUMNS else {_address(titles): entry.codes[0] for entry, titles in paths}
    terms: dict[str, list[str]] = defaultdict(list)
    for entry, titles in paths:
        labels = [entry.codes[0] or codes.get(entry.see.lower().replace(",", ""), ""), *entry.codes[1:]]
        for label, column in zip(labels, _COLUMNS.get(kind, ("", "")), strict=True):
            if column is not None and label and is_wanted(label):
                terms[label] += [" ".join([column, *name]).strip() for name in islice(product(*titles), _MAX_WORDINGS)]
    return dict(terms)


def _edition(root: Element) -> str:
    return f"ICD-10-CM {root.findtext('version', '').strip()}".strip()


def _read_code(node: Element, catalog: Catalog, extensions: dict[str, str], above: Sequence[Element] = ()) -> None:
    label, description = node.findtext("name", "").strip(), node.findtext("desc", "").strip()
    descriptions = catalog.descriptions[ICD10CM]
    descriptions[label] = description
    if above or not _BARE.issuperset([child.tag for child in node]):
        _read_notes(node, above, catalog, label)
    entries = (entry for holder in node.findall("sevenChrDef") for entry in holder.findall("extension"))
    own = {entry.attrib["char"]: (entry.text or "").strip() for entry in entries}
    children = node.findall("diag")
    for child in children:
        _read_code(child, catalog, own or extensions)
    if not children:
        for character, meaning in (own or extensions).items():
            code = label.replace(".", "").ljust(6, "X") + character
            descriptions[SYSTEMS[ICD10CM].spell(code)] = f"{description}, {meaning}"


def _read_notes(node: Element, above: Sequence[Element], catalog: Catalog, label: str) -> None:
    if names := _notes(node, "inclusionTerm") + _notes(node, "includes"):
        catalog.terms[ICD10CM][label] = names
    for named, kinds in (
        (catalog.excludes, ("excludes1",)),
        (catalog.code_first, ("codeFirst",)),
        (catalog.code_also, ("useAdditionalCode", "codeAlso")),
    ):
        notes = (note for holder in (node, *above) for kind in kinds for note in _notes(holder, kind))
        if listed := [reference for note in notes for reference in references(note)]:
            named[label] = list(dict.fromkeys(listed))


def _drop_barred_encounters(category: Element, descriptions: dict[str, str]) -> None:
    """Later editions say in prose that a head injury that ends in death has no later encounter."""
    if category.findtext("name") == "S06" and "do not apply" in "".join(category.itertext()):
        for label in [label for label in descriptions if re.fullmatch(r"S06\...[78][DS]", label)]:
            del descriptions[label]


def _notes(node: Element, kind: str) -> list[str]:
    return [note.text.strip() for holder in node.findall(kind) for note in holder.findall("note") if note.text]


def _wordings(title: str, is_main: bool) -> list[str]:
    """Commas part alternatives in "abdomen, abdominal" and in main terms, but not in "benign, intracranial"."""
    parts = [part.strip() for part in title.split(", ")]
    return parts if is_main or len({part[:3].lower() for part in parts}) == 1 else [title]


def _address(path: list[list[str]]) -> str:
    return " ".join(wordings[0] for wordings in path).lower().replace(",", "")
