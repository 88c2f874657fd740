"""Reading CodiEsp (Miranda-Escalada et al. 2020) and its code lists, packed or unpacked."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources.abc import Traversable
from pathlib import Path

from hf_icd.data.files.decoding import decode_whole
from hf_icd.data.files.download import Download, fetch
from hf_icd.data.files.sources import FileFault, Source, zip_root
from hf_icd.data.notes.label_files import parse_spans
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.interface import Mention, Record
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS, TASK_SYSTEMS

CORPUS = Download(
    "codiesp.zip",
    "https://zenodo.org/records/3837305/files/codiesp.zip?download=1",
    "52b290233906a2eb589ac7b1d9429adeac88f6a9cae8b0d3c180504afbe61688",
    11_239_591,
)
CODE_LISTS = Download(
    "codiesp_codes.zip",
    "https://zenodo.org/records/3706838/files/codiesp_codes.zip?download=1",
    "ed28f25e50fe958d660a07387414e98dbf9f86a172a1c418f11cc1cc449c9b8e",
    2_002_661,
)
NAME = "CodiEsp"  # Saved models record it as their training data.
CREDIT = (
    "[CodiEsp](https://zenodo.org/records/3837305) (Miranda-Escalada et al. 2020), made by the Barcelona "
    "Supercomputing Center and coded by professional clinical coders, under CC BY 4.0. The Spanish code descriptions "
    "are by Spain's Ministry of Health."
)
EDITION = "CodiEsp code lists (ICD-10-CM and ICD-10-PCS 2017)"
SPLIT_FOLDERS = {"train": "train", "validation": "dev", "test": "test", "background": "background"}
TEXT_FOLDERS = {"es": "text_files", "en": "text_files_en"}
MENTION_TYPES = {ICD10CM: "DIAGNOSTICO", ICD10PCS: "PROCEDIMIENTO"}
_LETTERS = {ICD10CM: "D", ICD10PCS: "P"}


def corpus_root() -> Traversable:
    return _locate(CORPUS, "final_dataset_v4_to_publish")


def check_subset(task: str, language: str) -> None:
    check_choice("task", task, TASK_SYSTEMS)
    check_choice("CodiEsp language", language, TEXT_FOLDERS)


def read_split(split: str, task: str, language: str) -> Iterator[Record]:
    """Yield one split's notes by id, and open no other's. Only the Spanish text has evidence."""
    check_subset(task, language)
    check_choice("split", split, SPLIT_FOLDERS)
    name = SPLIT_FOLDERS[split]
    folder = corpus_root() / name
    codes: dict[str, list[str]] = defaultdict(list)
    evidence: dict[str, list[Mention]] = defaultdict(list)
    for system in TASK_SYSTEMS[task] if split != "background" else ():
        for note, code in _rows(folder / f"{name}{_LETTERS[system]}.tsv", 2):
            codes[note].append(SYSTEMS[system].spell(code))
        for note, kind, code, _, offsets in _rows(folder / f"{name}X.tsv", 5) if language == "es" else ():
            if kind == MENTION_TYPES[system]:
                evidence[note].append({"code": SYSTEMS[system].spell(code), "spans": parse_spans(offsets)})

    texts = _require(folder / TEXT_FOLDERS[language])
    for file in sorted(texts.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".txt") and not file.name.startswith("."):
            note = file.name.removesuffix(".txt")
            text = _content(file).decode()  # Its offsets count every character, even a BOM.
            yield {"id": note, "text": text, "codes": list(dict.fromkeys(codes[note])), "evidence": evidence[note]}


def read_code_lists(language: str, systems: Sequence[str]) -> Catalog:
    """Read the descriptions of CodiEsp's valid codes."""
    check_choice("CodiEsp language", language, TEXT_FOLDERS)
    folder = _locate(CODE_LISTS, "codiesp_codes")
    descriptions: dict[str, dict[str, str]] = {system: {} for system in systems}
    for system, known in descriptions.items():
        for row in _rows(folder / f"codiesp-{_LETTERS[system]}_codes.tsv"):
            code, spanish, english = [*row, "", ""][:3]
            label = SYSTEMS[system].spell(code)  # The published list repeats a few codes, and lacks some English.
            known[label] = known.get(label) or (spanish if language == "es" else english).strip()
    return Catalog(descriptions, EDITION)


def code_list(system: str) -> bytes:
    """Give the content of one system's list."""
    return _content(_locate(CODE_LISTS, "codiesp_codes") / f"codiesp-{_LETTERS[system]}_codes.tsv")


def _locate(download: Download, inner: str) -> Traversable:
    setting = os.environ.get("HF_ICD_DATA_DIR")
    if not setting:
        return _open_archive(fetch(download), inner)
    folder = Path(setting).expanduser()
    for unpacked in (folder / Path(download.name).stem / inner, folder / inner):
        if unpacked.is_dir():
            return unpacked
    if (folder / download.name).is_file():
        return _open_archive(folder / download.name, inner)
    raise IcdError(
        f"HF_ICD_DATA_DIR names {folder}, which holds neither {download.name} nor {inner}/: "
        "put one there, or unset the variable to download it."
    )


def _open_archive(path: Path, inner: str) -> Traversable:
    try:
        return _require(zip_root(path) / f"{inner}/")
    except FileFault as error:
        raise IcdError(f"{path} is damaged or is no zip archive: download it again.") from error


def _require(path: Traversable) -> Traversable:
    if not (path.exists() if isinstance(path, Path | zipfile.Path) else path.is_file()):
        raise IcdError(f"CodiEsp is incomplete: {path} is missing. Download it again.")
    return path


def _content(file: Traversable) -> bytes:
    return Source(str(_require(file)), lambda: file.open("rb")).read()


def _rows(file: Traversable, width: int | None = None) -> Iterator[list[str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", decode_whole(_content(file), str(file))), start=1):
        if line.strip():
            row = line.split("\t")
            if width is not None and len(row) != width:
                raise IcdError(f"{file}, line {number}: expected {width} columns. Download CodiEsp again.")
            yield row
