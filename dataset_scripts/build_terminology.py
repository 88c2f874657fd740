"""Compile the tables that the package ships, from the official files of ICD-10-CM and ICD-10-PCS.

    python dataset_scripts/build_terminology.py FOLDER/icd10cm_2026_tables.zip FOLDER/icd10cm_codes_addenda_2027.txt \\
        FOLDER/icd10pcs_2025_xml.zip FOLDER/icd10pcs_2026_order.zip --first-pcs-year 2026 \\
        --flat-index FOLDER/icd10cm_2025_index.zip --old-index icd10cm_2017_xml.zip \\
        --frequencies FOLDER/frequency_california_2023.tsv --edits FOLDER/age_sex_edits.tsv \\
        --names FOLDER/mondo_names.tsv

For a new year, give only its official files: the other tables are then kept as they are. docs/terminology.md names
the sources.
"""

import argparse
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from hf_icd.data.catalogs.code_lists import files_in
from hf_icd.data.catalogs.index_entries import INDEX, Entry, label_of, read_entries, with_paths
from hf_icd.data.catalogs.official_xml import parse_xml
from hf_icd.data.catalogs.pcs_files import Procedures
from hf_icd.data.catalogs.shipped import PROCEDURES_FILE, TABLES_FILE, builtin_catalog_file, installed_tabular
from hf_icd.data.catalogs.terminology import Terminology, with_official_files, year_of
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

CARE = ("emergency", "inpatient", "ambulatory_surgery")


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def flat_entries(path: Path) -> Iterator[Entry]:
    ((_, content),) = files_in(path)
    for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig"))):
        title, modifiers, see, also = (
            " ".join(row[name].split()) for name in ("Term", "NonEssModif", "See", "SeeAlso")
        )
        yield Entry(int(row["Level"]), title, modifiers, [label_of(row["Code"]), ""], see, also)


def mended_index(flat: Path, old: Path) -> list[Entry]:
    """The flat index lacks manifestation codes, and a title's words after its first modifier. An older XML has both."""
    root = next(parse_xml(content, name) for name, content in files_in(old) if re.search(r"_index_\d+\.xml$", name))
    old_entries = read_entries(root)[1]
    cut = [(title.text or "").strip() for title in root.iterfind("letter/mainTerm//title")]
    keyed = (entry._replace(title=" ".join(title.split())) for entry, title in zip(old_entries, cut, strict=True))
    known: dict[tuple[str, ...], list[Entry]] = {}
    for path, entry in zip(with_paths(keyed), old_entries, strict=True):
        known.setdefault(tuple(above.title for above in path), []).append(entry)
    mended = []
    for path in with_paths(flat_entries(flat)):
        entry, alike = path[-1], known.get(tuple(above.title for above in path), [])
        same = [other for other in alike if (other.codes[0], other.see) == (entry.codes[0], entry.see)] or alike
        if same:
            alike.remove(earlier := same[0])
            entry = entry._replace(title=earlier.title, codes=[entry.codes[0], earlier.codes[1]])
        mended.append(entry)
    return mended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("official", nargs="+", type=Path, help="XML, order files or codes addenda, zipped or not")
    for name in ("--flat-index", "--old-index", "--frequencies", "--edits", "--names"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--output", type=Path, default=TABLES_FILE)
    parser.add_argument("--pcs-output", type=Path, default=PROCEDURES_FILE)
    parser.add_argument("--first-pcs-year", type=int, default=0, help="earlier tables only serve to make later ones")
    arguments = parser.parse_args()

    tabular = installed_tabular()
    tables = Terminology(tabular, {year_of(builtin_catalog_file().name, tabular.edition or ""): {}})
    if TABLES_FILE.exists():
        tables = Terminology.unpack(TABLES_FILE.read_bytes(), tabular)
    if PROCEDURES_FILE.exists():
        tables.procedures = Procedures.unpack(PROCEDURES_FILE.read_bytes())
    if arguments.flat_index:
        tables.lists[INDEX] = mended_index(arguments.flat_index, arguments.old_index)
    if arguments.frequencies:
        tables.frequencies = {row["code"]: sum(int(row[c]) for c in CARE) for row in rows_of(arguments.frequencies)}
    if arguments.edits:
        edits = {SYSTEMS[ICD10CM].spell(code): rest for code, *rest in map(dict.values, rows_of(arguments.edits))}
        ranges = {label: [int(age) for age in re.findall(r"\d+", edit)] for label, (edit, _) in edits.items() if edit}
        tables.ages = {label: [ages[0], ages[-1]] for label, ages in ranges.items()}
        tables.sexes = {label: sex for label, (_, sex) in edits.items() if sex}
    if arguments.names:
        tables.names = {}
        for row in rows_of(arguments.names):
            tables.names.setdefault(row["code"], []).append(row["term"])
    tables = with_official_files(tables, arguments.official)
    arguments.output.write_bytes(tables.pack())
    procedures = tables.procedures
    procedures.tables = {year: own for year, own in procedures.tables.items() if year >= arguments.first_pcs_year}
    arguments.pcs_output.write_bytes(procedures.pack())
    print(procedures.catalog())
    for year in sorted(tables.changes):
        catalog = tables.catalog(year)
        print(year, sum(bool(catalog.billable(label, ICD10CM)) for label in catalog.descriptions[ICD10CM]), "codes")


if __name__ == "__main__":
    main()
