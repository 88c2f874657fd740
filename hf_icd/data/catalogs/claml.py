"""ClaML, the XML in which the WHO and national agencies publish their editions of ICD-10."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10, SYSTEMS

CLAML_TAG = "ClaML"
_START = re.compile(rb"<ClaML[\s>]")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_MOST_CODES = 500_000  # Modifiers multiply codes. No edition has a tenth of this.
_LONGEST_LABEL = len("S72.0012")
Modifiers = dict[str, Element]  # A modifier's code → the `ModifiedBy` that applies it.


def is_claml(content: bytes) -> bool:
    return bool(_START.search(content[:10_000].replace(b"\0", b"")))


def read_claml(root: Element, name: str) -> tuple[Catalog, str | None]:
    """Give the categories with their inclusion terms, and the language that they are in."""
    classes = {node.get("code", ""): node for node in root.iterfind("Class")}
    endings = defaultdict(list)
    for node in root.iterfind("ModifierClass"):
        endings[node.get("modifier", "")].append(node)
    descriptions: dict[str, str] = {}
    terms = {}
    for code, node in classes.items():
        if node.get("kind") in ("chapter", "block") or not SYSTEMS[ICD10].labels.fullmatch(label := _label(code)):
            continue
        descriptions[label] = _title(node)
        if names := _rubrics(node, "inclusion"):
            terms[label] = names
        modifiers = _modifiers(node, classes) if node.find("SubClass") is None else {}
        for longer, title in _modified(label, descriptions[label], list(modifiers.values()), endings):
            descriptions.setdefault(longer, title)
            if len(descriptions) > _MOST_CODES:
                raise IcdError(f"{name} stands for over {_MOST_CODES:,} codes: give an edition of ICD-10.")
    if not descriptions:
        raise IcdError(f"{name} is ClaML, but of no edition of ICD-10: give one that is, or a table.")
    heading, label_node = root.find("Title"), root.find("Class/Rubric/Label")
    edition = " ".join(heading.get(key, "") for key in ("name", "version")).strip() if heading is not None else ""
    language = "" if label_node is None else label_node.get(_LANGUAGE, "")
    return Catalog({ICD10: descriptions}, edition or "ICD-10", terms={ICD10: terms}), language[:2].lower() or None


def _label(code: str) -> str:
    return SYSTEMS[ICD10].spell(code.rstrip("†*+!.-"))


def _modifiers(node: Element, classes: dict[str, Element]) -> Modifiers:
    """A class has the modifiers of those above it, less any that it or one of them excludes."""
    lineage = [node]
    while (above := lineage[-1].find("SuperClass")) is not None:
        if (parent := classes.get(above.get("code", ""))) is None or parent in lineage:
            break
        lineage.append(parent)
    modifiers: Modifiers = {}
    for holder in reversed(lineage):
        for excluded in holder.iterfind("ExcludeModifier"):
            modifiers.pop(excluded.get("code", ""), None)
        modifiers |= {applied.get("code", ""): applied for applied in holder.iterfind("ModifiedBy")}
    required = (item for item in modifiers.items() if item[1].find("Meta[@value='optional']") is None)
    return dict(sorted(required, key=lambda item: item[1].get("position") or item[0][-1:]))


def _modified(
    label: str, title: str, modifiers: list[Element], endings: dict[str, list[Element]], before: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield the longer codes that modifiers make, such as E11.9 of E11. `before` is the ending that made `label`."""
    if not modifiers or len(label) >= _LONGEST_LABEL:
        return
    applied, *later = modifiers
    valid = {node.get("code") for node in applied.iterfind("ValidModifierClass")}
    for ending in endings.get(applied.get("code", ""), ()):
        code = ending.get("code", "")
        barred = {meta.get("value") for meta in ending.iterfind("Meta[@name='excludeOnPrecedingModifier']")}
        # A fourth character is written ".9", and a fifth "9": each fits only its own place.
        if code.startswith(".") == ("." in label) or (valid and code not in valid) or before in barred:
            continue
        longer, described = _label(label + code), f"{title}: {_title(ending)}"
        if len(longer) > len(label):
            yield longer, described
            yield from _modified(longer, described, later, endings, f"{applied.get('code')} {code}")


def _title(node: Element) -> str:
    return next(iter(_rubrics(node, "preferredLong") or _rubrics(node, "preferred")), "")


def _rubrics(node: Element, kind: str) -> list[str]:
    labels = (rubric.find("Label") for rubric in node.iterfind(f"Rubric[@kind='{kind}']"))
    return [text for label in labels if label is not None and (text := " ".join(_words(label).split()))]


def _words(node: Element) -> str:
    """A label's references are other codes, and the colon after a fragment only opens a list."""
    if node.tag == "Reference":
        return ""
    text = (node.text or "") + "".join(_words(child) + (child.tail or "") for child in node)
    return f" {text.rstrip().removesuffix(':')} " if node.tag in ("Fragment", "Para", "ListItem") else text
