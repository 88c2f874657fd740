"""Build a catalogue from code lists: CodiEsp's, the US order files and XML, and users' own tables, zipped or not."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path, PurePath

from hf_icd.data.catalogs.official_xml import read_xml
from hf_icd.data.catalogs.term_tables import TABLE_SUFFIXES, read_term_table
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS

MAX_BYTES = 500_000_000
_ORDER_LINE = re.compile(r"^\d{5} (\w{3,7}) +[01] .{60} (.+?)\s*$", re.MULTILINE)
_CODES_LINE = re.compile(r"^(\w{3,7}) +(\S.*?)\s*$", re.MULTILINE)
_CODES_FILE = re.compile(r"icd10(cm|pcs)[-_]codes.*\.txt", re.IGNORECASE)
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
    try:
        if path.is_dir():
            sizes = {str(file.relative_to(path)): file.stat().st_size for file in path.rglob("*") if file.is_file()}
            yield from ((str(path / name), (path / name).read_bytes()) for name in _code_lists(sizes, path, skipped))
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                yield from ((f"{path}/{name}", archive.read(name)) for name in _code_lists(sizes, path, skipped))
        else:
            _check_size(path.stat().st_size, path)
            yield str(path), path.read_bytes()
    except (zipfile.BadZipFile, zlib.error, RuntimeError):
        raise IcdError(f"{path} is a damaged or encrypted zip archive: download it again, or unpack it.") from None
    except OSError as error:
        raise IcdError(f"Can't read the catalogue {path}: {error.strerror}. Check the path.") from None


def _code_lists(sizes: dict[str, int], source: Path, skipped: str) -> list[str]:
    """Pick the code lists among a release's manuals, schemas and lists of changes."""
    names = [
        name
        for name in sorted(sizes)
        if PurePath(name).suffix.lower() in (".xml", ".txt", *TABLE_SUFFIXES)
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
        return read_xml(content, name), "en"
    if codiesp := _CODIESP_FILE.fullmatch(file.name):
        system, written_in = ICD10CM if codiesp[1] in "Dd" else ICD10PCS, "en" if language == "en" else "es"
        return _read_codiesp(decode_list(content) if system in systems else "", system, written_in), written_in
    if _ORDER_LINE.match(decode_list(content[:1000])):
        return _read_fixed_width(decode_list(content), _ORDER_LINE, name), "en"
    if _CODES_FILE.fullmatch(file.name):
        return _read_fixed_width(decode_list(content), _CODES_LINE, name), "en"
    return read_term_table(content, name, systems), language


def is_official_list(name: str, content: bytes) -> bool:
    """Tell whether a file is a US order file or codes file."""
    return bool(_ORDER_LINE.match(decode_list(content[:1000])) or _CODES_FILE.fullmatch(PurePath(name).name))


def decode_list(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("latin-1")


def _read_codiesp(text: str, system: str, language: str) -> Catalog:
    descriptions: dict[str, str] = {}
    for line in text.split("\n"):
        code, spanish, english, *_ = (*line.split("\t"), "", "")
        if (label := SYSTEMS[system].spell(code)) and not descriptions.get(label):
            descriptions[label] = (english if language == "en" else spanish).strip()
    return Catalog({system: descriptions}, f"{SYSTEMS[system].title} 2017")


def _read_fixed_width(text: str, line: re.Pattern[str], name: str) -> Catalog:
    rows = []
    for number, content in enumerate(text.split("\n"), 1):
        if row := line.match(content):
            rows.append(row.groups())
        elif content.strip(" \r\t\x1a"):
            raise IcdError(f"{name}, line {number}, is not a code and its description: download the file again.")
    is_procedures = "pcs" in PurePath(name).name.lower() or any(code[0].isdigit() for code, _ in rows)
    system = ICD10PCS if is_procedures else ICD10CM
    year = re.findall(r"20\d\d", PurePath(name).name)
    descriptions = {SYSTEMS[system].spell(code): description for code, description in rows}
    return Catalog({system: descriptions}, " ".join([SYSTEMS[system].title, *year[:1]]))
