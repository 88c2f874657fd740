"""Read the ICD-10-CM XML: the tabular list, the alphabetic indexes, and the neoplasm and drug tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from xml.etree.ElementTree import Element, ParseError, fromstring

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

_CODE = r"[A-Z][0-9A-Z]{2}(?:\.[0-9A-Z]{1,4})?"
_REFERENCE = re.compile(rf"({_CODE})(?:\.?-\s*({_CODE}))?")
_REFERENCE_LIST = re.compile(r"\(([A-Z][0-9A][0-9A-Z][^()]*)\)")
_MAX_WORDINGS = 4
# How a note would say a column's heading. None leaves out a column that notes hardly ever name.
_COLUMNS = {
    "Malignant Primary": "malignant",
    "Malignant Secondary": "secondary malignant",
    "Ca in situ": "carcinoma in situ",
    "Unspecified Behavior": "",
    "Poisoning, Accidental (unintentional)": "poisoning",
    "Poisoning, Assault": None,
    "Poisoning, Undetermined": None,
    "Underdosing": None,
}


def read_xml(content: bytes, name: str) -> Catalog:
    """Read one XML file of an ICD-10-CM release."""
    try:
        root = fromstring(content)
    except ParseError as error:
        raise IcdError(f"{name} is not well-formed XML ({error}): download it again.") from None
    edition = f"ICD-10-CM {root.findtext('version', '').strip()}".strip()
    if root.tag == "ICD10CM.tabular":
        catalog = Catalog({ICD10CM: {}}, edition, terms={ICD10CM: {}})
        for section in root.iterfind("chapter/section"):
            for category in section.iterfind("diag"):
                _read_code(category, catalog, {})
                _drop_barred_encounters(category, catalog.descriptions[ICD10CM])
        return catalog
    if root.tag == "ICD10CM.index":
        return Catalog(edition=edition, terms={ICD10CM: _read_index(root)})
    raise IcdError(f"{name} is XML, but not an ICD-10-CM tabular list or index: give one of those, or a table.")


def _read_code(node: Element, catalog: Catalog, extensions: dict[str, str]) -> None:
    label, description = node.findtext("name", "").strip(), node.findtext("desc", "").strip()
    descriptions = catalog.descriptions[ICD10CM]
    descriptions[label] = description
    if names := _notes(node, "inclusionTerm") + _notes(node, "includes"):
        catalog.terms[ICD10CM][label] = names
    if excluded := [code for note in _notes(node, "excludes1") for code in _references(note)]:
        catalog.excludes[label] = list(dict.fromkeys(excluded))
    own = {entry.attrib["char"]: (entry.text or "").strip() for entry in node.iterfind("sevenChrDef/extension")}
    children = node.findall("diag")
    for child in children:
        _read_code(child, catalog, own or extensions)
    if not children:
        for character, meaning in (own or extensions).items():
            code = label.replace(".", "").ljust(6, "X") + character
            descriptions[SYSTEMS[ICD10CM].spell(code)] = f"{description}, {meaning}"


def _drop_barred_encounters(category: Element, descriptions: dict[str, str]) -> None:
    """Later editions say in prose that a head injury that ends in death has no later encounter."""
    if category.findtext("name") == "S06" and "do not apply" in "".join(category.itertext()):
        for label in [label for label in descriptions if re.fullmatch(r"S06\...[78][DS]", label)]:
            del descriptions[label]


def _notes(node: Element, kind: str) -> list[str]:
    return [note.text.strip() for note in node.iterfind(f"{kind}/note") if note.text]


def _references(note: str) -> Iterator[str]:
    for listed in _REFERENCE_LIST.findall(note):
        if " with " not in listed:  # "E08-E13 with .36" means only some codes of the range.
            for first, last in _REFERENCE.findall(listed):
                yield f"{first}-{last}" if last else first


def _read_index(root: Element) -> dict[str, list[str]]:
    headings = {head.get("col"): (head.text or "").strip() for head in root.iterfind("indexHeading/head")}
    entries = [entry for main in root.iterfind("letter/mainTerm") for entry in _walk(main, [])]
    codes = {_address(path): node.findtext("code") for node, path in entries}
    terms = defaultdict(list)
    for node, path in entries:
        target = node.findtext("see", "").lower().replace(",", "")
        found = [(node.findtext("code") or codes.get(target), ""), (node.findtext("manif"), "")]
        for cell in node.iterfind("cell"):
            heading = headings.get(cell.get("col"), "")
            if (column := _COLUMNS.get(heading, heading)) is not None:
                found.append((cell.text, column))
        for code, column in found:
            if label := re.match(_CODE, code or ""):
                for titles in islice(product(*path), _MAX_WORDINGS):
                    terms[label[0]].append(" ".join([column, *titles]).strip())
    return dict(terms)


def _walk(node: Element, above: list[list[str]]) -> Iterator[tuple[Element, list[list[str]]]]:
    """Give each entry with the titles that lead to it. `title.text` stops at the modifiers that may be left out."""
    path = [*above, _wordings(node.findtext("title", ""), is_main=not above)]
    yield node, path
    for child in node.iterfind("term"):
        yield from _walk(child, path)


def _wordings(title: str, is_main: bool) -> list[str]:
    """Commas part alternatives in "abdomen, abdominal" and in main terms, but not in "benign, intracranial"."""
    parts = [part.strip() for part in title.split(", ")]
    return parts if is_main or len({part[:3].lower() for part in parts}) == 1 else [title]


def _address(path: list[list[str]]) -> str:
    return " ".join(wordings[0] for wordings in path).lower().replace(",", "")
