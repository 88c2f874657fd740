"""Reading ICD-9-CM's codes, and noticing them where ICD-10 is expected."""

import json
import lzma
import re
from functools import cache
from pathlib import Path
from typing import TypedDict

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD9CM, ICD9PROC, ICD10CM, SYSTEMS

ICD9_FILE = Path(__file__).with_name("icd9cm_tables.json.xz")
_EXTERNAL_CAUSE = re.compile(r"E[089]\d\d\.\d")


class Icd9Tables(TypedDict):
    edition: str
    descriptions: dict[str, dict[str, str]]  # system → label → description
    lookalikes: list[str]  # Undotted codes that have the shape of ICD-10-CM's, and are not among them.


@cache
def icd9_tables() -> Icd9Tables:
    return json.loads(lzma.decompress(ICD9_FILE.read_bytes()))


@cache
def _lookalikes() -> frozenset[str]:
    return frozenset(icd9_tables()["lookalikes"])


def is_surely_icd9(token: str, code_set: str) -> bool:
    """Tell V58.67 and E8859 from ICD-10. A national edition may have any fifth character, so there only a dot tells."""
    if _EXTERNAL_CAUSE.fullmatch(token):
        return True
    if code_set != ICD10CM or not token.startswith(("E", "V")):
        return False
    return (token.replace(".", "") if token[0] == "V" else token) in _lookalikes()


def icd9_systems(token: str) -> list[str]:
    """Give the systems that a code could be of."""
    fitting = []
    for name in (ICD9CM, ICD9PROC):
        system = SYSTEMS[name]
        if system.labels.fullmatch(token if "." in token else system.spell(token)) and len(token) > len("39"):
            fitting.append(name)
    return fitting


def is_listed_icd9(token: str) -> bool:
    """Tell whether ICD-9-CM has this code, with or without its dot."""
    return any(SYSTEMS[name].spell(token) in icd9_tables()["descriptions"][name] for name in icd9_systems(token))


def choose_icd9(token: str, fitting: list[str], in_play: list[str]) -> str:
    if len(in_play) > 1 and len(fitting) > 1:
        diagnosis, procedure = (SYSTEMS[name].spell(token) for name in fitting)
        raise IcdError(
            f"{token} could be the diagnosis {diagnosis} or the procedure {procedure}: write the dot, "
            'or name the columns "diagnoses" and "procedures".'
        )
    return next((name for name in fitting if name in in_play), fitting[0])
