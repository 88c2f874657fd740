"""Compile CMS's ICD-9-CM descriptions into the table that the package ships.

python dataset_scripts/build_icd9.py CMS32_DESC_LONG_DX.txt CMS32_DESC_LONG_SG.txt
"""

import json
import lzma
import sys

from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.data.notes.icd9_codes import ICD9_FILE, Icd9Tables
from hf_icd.runtime.terminology.systems import ICD9CM, ICD9PROC, ICD10CM


def lookalikes(labels: list[str]) -> list[str]:
    """List the V and E codes that, without their dot, are no code or heading of any shipped ICD-10-CM."""
    terminology = shipped_terminology()
    codes = {
        label.replace(".", "")
        for year in terminology.changes
        for label in terminology.catalog(year).descriptions[ICD10CM]
    }
    headings = {code[:length] for code in codes for length in range(len(code) + 1)}
    return sorted({label.replace(".", "") for label in labels if label[0] in "EV"} - headings)


def main(paths: list[str]) -> None:
    catalog = read_catalog(paths, "en", (ICD9CM, ICD9PROC))
    tables = Icd9Tables(
        edition=catalog.edition or "",
        descriptions=catalog.descriptions,
        lookalikes=lookalikes(list(catalog.descriptions[ICD9CM])),
    )
    ICD9_FILE.write_bytes(lzma.compress(json.dumps(tables, separators=(",", ":")).encode(), preset=9))


if __name__ == "__main__":
    main(sys.argv[1:])
