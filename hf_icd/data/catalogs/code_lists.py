"""Build a catalogue from code lists: CodiEsp's, the US files, ClaML and users' own tables, zipped or not."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path, PurePath

from hf_icd.data.catalogs.claml import CLAML_TAG, is_claml, read_claml
from hf_icd.data.catalogs.official_xml import parse_xml, read_xml
from hf_icd.data.catalogs.term_tables import TABLE_SUFFIXES, read_term_table
from hf_icd.data.files.decoding import decode_whole, head_text
from hf_icd.data.files.sources import FileFault, open_members, unpacked
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD9CM, ICD9PROC, ICD10, ICD10CM, ICD10PCS, SYSTEMS

MAX_BYTES = 500_000_000
_ORDER_LINE = re.compile(r"^\d{5} (\w{3,7}) +[01] .{60} (.*\S)\s*$", re.MULTILINE)
_CODES_LINE = re.compile(r"^(\w{3,7}) +(\S(?:.*\S)?)\s*$", re.MULTILINE)
_CODES_FILE = re.compile(r"icd10(cm|pcs)[-_]codes.*\.txt", re.IGNORECASE)
_ICD9_FILE = re.compile(r"CMS(\d+)_DESC_(LONG|SHORT)_(DX|SG)\.txt", re.IGNORECASE)
_CODIESP_FILE = re.compile(r"codiesp-([DP])_codes\.tsv", re.IGNORECASE)


def read_catalog(
    paths: Sequence[str | PathLike],
    language: str | None = "en",
    systems: Sequence[str] = (ICD10CM,),
    default: Catalog | None = None,
    default_language: str | None = "en",
) -> Catalog:
    """Read files, folders or zip archives into one catalogue of the given code systems.

    Each system's codes and descriptions come from the first of these that has any: the lists in `language`, `default`
    if it is in that language, the other lists, `default`. All else in the files gives the codes other names.

    >>> read_catalog(["icd10cm_2017_xml.zip", "our_terms.csv"]).describe("I10", "icd10cm")  # doctest: +SKIP
    'Essential (primary) hypertension'
    """
    native: list[Catalog] = []
    foreign: list[Catalog] = []
    for path in map(Path, paths):
        parts = [read_file(name, content, language, systems) for name, content in files_in(path)]
        parts = [(_only(part, systems), written_in) for part, written_in in parts]
        if not any(part.descriptions or part.terms for part, _ in parts):
            raise IcdError(f"{path} holds no {' or '.join(systems)} codes: give a code list, or check the task.")
        for part, written_in in parts:
            (native if language in (None, written_in) else foreign).append(part)
    described = {system for part in native for system in part.descriptions}
    if default is not None:
        if default_language != language:
            described |= {system for part in foreign for system in part.descriptions}
        native.insert(0, _only(default, set(systems) - described))
    covered = {system for part in native for system in part.descriptions}
    catalog = merge_catalogs([*native, *(as_names(part, covered) for part in foreign)])
    for system in catalog.terms.keys() - catalog.descriptions.keys():
        catalog.descriptions[system] = {label: names[0] for label, names in catalog.terms[system].items()}
    return catalog


def merge_catalogs(catalogs: Iterable[Catalog]) -> Catalog:
    """Join catalogues. A code takes its first description; later ones become its other names."""
    merged, editions = Catalog(), []
    for catalog in catalogs:
        if catalog.edition and catalog.descriptions:
            editions.append(catalog.edition)
        merged.excludes = catalog.excludes | merged.excludes
        for system, descriptions in catalog.descriptions.items():
            known = merged.descriptions.setdefault(system, {})
            for label, description in descriptions.items():
                if not known.get(label):
                    known[label] = description
                elif description and description != known[label]:
                    merged.terms.setdefault(system, {}).setdefault(label, []).append(description)
        for system, terms in catalog.terms.items():
            for label, names in terms.items():
                merged.terms.setdefault(system, {}).setdefault(label, []).extend(names)
    merged.edition = " + ".join(dict.fromkeys(editions)) or None
    return merged


def as_names(catalog: Catalog, systems: Iterable[str]) -> Catalog:
    """Copy a catalogue with these systems' descriptions turned into other names, so that it adds no codes."""
    descriptions, terms = dict(catalog.descriptions), dict(catalog.terms)
    for system in set(systems) & set(descriptions):
        names = terms.get(system, {})
        terms[system] = names | {code: [text, *names.get(code, [])] for code, text in descriptions.pop(system).items()}
    return Catalog(descriptions, catalog.edition, catalog.excludes, terms)


def _only(catalog: Catalog, systems: Collection[str]) -> Catalog:
    return Catalog(
        {system: codes for system, codes in catalog.descriptions.items() if system in systems and codes},
        catalog.edition,
        catalog.excludes if ICD10CM in systems else {},
        {system: terms for system, terms in catalog.terms.items() if system in systems and terms},
    )


def files_in(path: Path, skipped: str = "addenda") -> Iterator[tuple[str, bytes]]:
    """Give the name and content of a file, or of the code lists in a folder or zip whose names lack `skipped`."""
    if not path.exists():
        raise IcdError(f"Can't read the catalogue {path}: No such file or directory. Check the path.")
    with open_members(path) as members:
        sizes = {name: source.size or 0 for name, source in members.items()}
        size = 0
        for name in [""] if "" in members else _code_lists(sizes, path, skipped):
            source = unpacked(members[name])
            with source.open() as stream:
                content = (
                    stream.read(MAX_BYTES + 1) if source.size is None or source.size > MAX_BYTES else stream.read()
                )
            _check_size(size := size + len(content), path)
            yield source.name, content


def _code_lists(sizes: dict[str, int], source: Path, skipped: str) -> list[str]:
    """Pick the code lists among a release's manuals, schemas and lists of changes."""
    names = [
        name
        for name in sorted(sizes)
        if PurePath(name.removesuffix(".gz")).suffix.lower() in (".xml", ".txt", *TABLE_SUFFIXES)
        and not re.search(rf"{skipped}|readme|licen[cs]e|__macosx|(^|[/\\])\.", name, re.IGNORECASE)
    ]
    _check_size(sum(sizes[name] for name in names), source)
    return names


def _check_size(size: int, source: Path) -> None:
    if size > MAX_BYTES:
        raise IcdError(f"{source} holds {size:,} bytes and a catalogue may have {MAX_BYTES:,}: give only code lists.")


def read_file(name: str, content: bytes, language: str | None, systems: Sequence[str]) -> tuple[Catalog, str | None]:
    """Give a file's codes, and the language that they are described in."""
    file = PurePath(name)
    if file.suffix.lower() == ".xml":
        if ICD10 in systems and is_claml(content):
            catalog, written_in = read_claml(parse_xml(content, name, [CLAML_TAG]), name)
            return catalog, written_in or language
        return read_xml(content, name), "en"
    if icd9 := _ICD9_FILE.fullmatch(file.name):
        system = ICD9CM if icd9[3].upper() == "DX" else ICD9PROC
        rows = _fixed_width_rows(decode_whole(content, name), _CODES_LINE, name)
        described = {SYSTEMS[system].spell(code): description for code, description in rows}
        return Catalog({system: described}, f"ICD-9-CM version {icd9[1]}"), "en"
    if codiesp := _CODIESP_FILE.fullmatch(file.name):
        system, written_in = ICD10CM if codiesp[1] in "Dd" else ICD10PCS, "en" if language == "en" else "es"
        return _read_codiesp(decode_whole(content, name) if system in systems else "", system, written_in), written_in
    if _is_order_file(content, name):
        return _read_fixed_width(decode_whole(content, name), _ORDER_LINE, name), "en"
    if _CODES_FILE.fullmatch(file.name):
        return _read_fixed_width(decode_whole(content, name), _CODES_LINE, name), "en"
    return read_term_table(content, name, systems), language


def is_official_list(name: str, content: bytes) -> bool:
    """Tell whether a file is a US order file or codes file."""
    return bool(_is_order_file(content, name) or _CODES_FILE.fullmatch(PurePath(name).name))


def _is_order_file(content: bytes, name: str) -> bool:
    try:
        return bool(_ORDER_LINE.match(head_text(content[:1000], name)))
    except FileFault:  # A workbook or a Parquet file.
        return False


def _read_codiesp(text: str, system: str, language: str) -> Catalog:
    descriptions: dict[str, str] = {}
    for line in text.split("\n"):
        code, spanish, english, *_ = (*line.split("\t"), "", "")
        if (label := SYSTEMS[system].spell(code)) and not descriptions.get(label):
            descriptions[label] = (english if language == "en" else spanish).strip()
    return Catalog({system: descriptions}, f"{SYSTEMS[system].title} 2017")


def _fixed_width_rows(text: str, line: re.Pattern[str], name: str) -> list[tuple[str, ...]]:
    rows = []
    for number, content in enumerate(text.split("\n"), 1):
        if row := line.match(content):
            rows.append(row.groups())
        elif content.strip(" \r\t\x1a"):
            raise IcdError(f"{name}, line {number}, is not a code and its description: download the file again.")
    return rows


def _read_fixed_width(text: str, line: re.Pattern[str], name: str) -> Catalog:
    rows = _fixed_width_rows(text, line, name)
    is_procedures = "pcs" in PurePath(name).name.lower() or any(code[0].isdigit() for code, _ in rows)
    system = ICD10PCS if is_procedures else ICD10CM
    year = re.findall(r"20\d\d", PurePath(name).name)
    descriptions = {SYSTEMS[system].spell(code): description for code, description in rows}
    return Catalog({system: descriptions}, " ".join([SYSTEMS[system].title, *year[:1]]))
