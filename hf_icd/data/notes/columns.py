"""Finding the columns of a table of notes by their usual names, in English and Spanish."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from hf_icd.data.files.sources import FileFault
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

_NOTE = "notes?|notas?|reports?|informes?|documents?|documentos?|doc"
_TEXT = re.compile(
    rf"(clinical|medical|discharge|progress|free|full|raw)?(({_NOTE})?(text|body|contents?)|{_NOTE}|narrative|summary)\d*"
    rf"|(texto|contenido|{_NOTE}|historia|evolucion|epicrisis|resumen)(del?|dela)?({_NOTE}|alta|clinic[oa]|medic[oa]|libre)?\d*"
)
_KEY = "id|identifier|identificador|number|numero|num|no|nro|nbr|n|key"
_VISIT = "encounter|admission|hadm|visit|stay|episode|episodio|ingreso|visita"
_PATIENT = "patient|subject|paciente"


def _keys(things: str) -> str:
    return f"({things})({_KEY})|({_KEY})(del?)?({things})"


class IdKind(NamedTuple):
    """Names for a column of ids, and what the ids stand for. A `loose` kind serves only if its ids don't repeat."""

    names: re.Pattern[str]
    owner: Literal["note", "visit", "patient"]
    loose: bool = False


_ORDER = "accession|acc|order|study|exam|specimen|dictation|message|sample"
_ACCOUNT = "(hospital|hsp|patient|pat)?(account|acct)|fin|har|financial|cuenta"
# A table with no id for its notes may have one for their admissions or patients. The first kind present is used.
_IDS = [
    IdKind(re.compile(_keys(f"{_NOTE}|text|texto|article")), "note"),
    IdKind(re.compile(r"(id|uid|uuid|identifier|identificador)\d*"), "note"),
    IdKind(re.compile(_keys("record|row|case|caso|registro") + "|filename|file|archivo|fichero"), "note"),
    IdKind(re.compile(_keys(_VISIT) + "|encounter|episodio|csn"), "visit"),
    IdKind(re.compile(_keys(_ORDER) + "|accession"), "note", loose=True),
    IdKind(re.compile(f"{_keys(_ACCOUNT + '|enc|csn|patenccsn')}|{_ACCOUNT}"), "visit", loose=True),
    IdKind(re.compile(_keys("claim|bill|invoice") + "|claim"), "visit", loose=True),
    IdKind(re.compile(_keys(_PATIENT + "|historia") + "|mrn|nhc"), "patient"),
    IdKind(
        re.compile(_keys("pat|pt|mrn?|patientmrn?|person|member|medicalrecord|medrec") + "|pat(ient)?mrn"),
        "patient",
        True,
    ),
    IdKind(re.compile(_keys("chart")), "patient", loose=True),
]
_CODE = "codes?|codigos?|cod|(?:icd|cie|cim)(?:10|9)?(?:es|gm|am|ca)?"
_VERSION = re.compile("(icd|dx|code)(code)?version")
_DIAGNOSIS = "diagnos[ie]s|diagnostic(?:os?)?|diags?|dx|cm"
_PROCEDURE = "procedures?|procedimientos?|procs?|px|pcs"
_HEAD = f"{_CODE}|{_DIAGNOSIS}|{_PROCEDURE}|labels?|etiquetas?"
_MODIFIER = "principal(?:es)?|primary|main|secondary|other|additional|secundarios?|otros?|gold|final|list|lista|de"
_CODES = re.compile(rf"(?:{_MODIFIER})*(?:{_HEAD})(?:{_HEAD}|{_MODIFIER})*\d*")
_LONGEST_NAME = 48
_NAME = re.compile(r"(?![A-Za-z]?[\d./-]+$)\S+( \S+){0,3}")  # No number, date, code or sentence.


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The text, the id and the codes are found by name if they are left out."""

    text: str | None = None
    id: str | None = None
    codes: str | Sequence[str] | None = None
    encounter: str | None = None
    patient: str | None = None
    setting: str | None = None
    date: str | None = None

    def is_header(self, cells: list[str]) -> int:
        """Give 1 for a row that names the column of text, 2 if it names ids or codes as well, or else 0."""
        names = [cell for cell in cells if len(cell) <= max(_LONGEST_NAME, 2 * len(self.text or ""))]
        if not (squash(self.text) in map(squash, names) if self.text else any(map(_is_text_name, names))):
            return 0
        return 1 + any(is_id_name(name) or is_codes_name(name) for name in names)


def squash(name: str) -> str:
    """Drop case, accents, spaces and punctuation: `squash(" Código CIE-10") == "codigocie10"`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(filter(str.isalnum, letters)) or name.strip()


def _spoken(name: str) -> str:
    """Squash a name, but read its # as a word: "Note #" holds numbers, and no notes."""
    return _squashed(name) if len(name) <= _LONGEST_NAME else ""


@lru_cache(maxsize=4096)
def _squashed(name: str) -> str:
    return squash(name.replace("#", "no"))


def _is_text_name(name: str) -> bool:
    return bool(_TEXT.fullmatch(_spoken(name)))


def is_id_name(name: str) -> bool:
    return any(_is_of(kind, name) for kind in _IDS)


def _is_of(kind: IdKind, name: str) -> bool:
    spoken = _spoken(name)
    return bool(kind.names.fullmatch(spoken) or ("#" in name and kind.names.fullmatch(spoken.removesuffix("no"))))


def version_column(names: Iterable[str]) -> str | None:
    """Find the column that tells each row's revision of the ICD, as MIMIC-IV's `icd_version` does."""
    return next((name for name in names if _VERSION.fullmatch(_spoken(name))), None)


def version_named(name: str) -> int | None:
    """Give the revision of the ICD that a column's or a database's name implies."""
    found = re.search("(?:icd|cie|cim)(10|9)", _spoken(name))
    return int(found[1]) if found else None


def is_codes_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and bool(_CODES.fullmatch(squash(name)))


def says_codes(name: str) -> bool:
    """Tell `diagnosis_code` from `diagnosis`, which may hold words."""
    return bool(re.search(_CODE, squash(name)))


def system_named(name: str) -> str | None:
    """Give the code system that a column's name implies."""
    diagnosis, procedure = (bool(re.search(words, squash(name))) for words in (_DIAGNOSIS, _PROCEDURE))
    if diagnosis == procedure or not is_codes_name(name):
        return None
    return TASK_SYSTEMS[DIAGNOSIS if diagnosis else PROCEDURE][0]


@dataclass
class Header:
    """One table's column names, in which to find each role."""

    names: Sequence[str]
    table: str

    def named(self, wanted: str, flag: str) -> str:
        found = [name for name in self.names if name == wanted.strip()]
        found = found or [name for name in self.names if squash(name) == squash(wanted)]
        if not found:
            raise FileFault(self.table, f"It has no column {wanted!r}{self._listing()}: check {flag}.")
        return self._only(found, repr(wanted), flag)

    def text(self, wanted: str | None, taken: Sequence[str | None] = ()) -> str:
        if wanted:
            return self.named(wanted, "--text-column")
        if not (found := self._matching(_is_text_name, taken)):
            raise FileFault(self.table, f"No column of text was found{self._listing()}: name it with --text-column.")
        return self._only(found, "the text", "--text-column")

    def id(
        self,
        wanted: str | None,
        taken: Sequence[str | None] = (),
        owners: Sequence[str] = ("note", "visit", "patient"),
        is_unique: Callable[[str], bool] = lambda name: True,
    ) -> str | None:
        """Where the patients' column is taken, an admission's id too must be unique to serve."""
        if wanted:
            return self.named(wanted, "--id-column")
        for kind in (kind for kind in _IDS if kind.owner in owners):
            found = self._matching(partial(_is_of, kind), taken)
            if kind.loose or (kind.owner == "visit" and "patient" not in owners):
                found = list(filter(is_unique, found))[:1]
            if found:
                return self._only(found, "the id", "--id-column")
        return None

    def patient(self, taken: Sequence[str | None] = ()) -> str | None:
        kinds = (kind for kind in _IDS if kind.owner == "patient")
        return next((name for kind in kinds for name in self._matching(partial(_is_of, kind), taken)), None)

    def codes(self, wanted: str | Sequence[str] | None, taken: Sequence[str | None] = ()) -> list[str]:
        if not wanted:
            return [name for name in self.names if name not in taken and is_codes_name(name)]
        given = [wanted] if isinstance(wanted, str) else wanted
        parts = [part for name in given for part in ([name] if name in self.names else name.split(",")) if part.strip()]
        return [self.named(part, "--codes-column") for part in parts]

    def no_codes(self) -> FileFault:
        fix = "name it with --codes-column, or give --labels"
        return FileFault(self.table, f"No column of codes was found{self._listing()}: {fix}.")

    def _matching(self, test: Callable[[str], object], taken: Sequence[str | None]) -> list[str]:
        return [name for name in self.names if name not in taken and test(name)]

    def _only(self, found: list[str], role: str, flag: str) -> str:
        if len(found) > 1:
            names = " and ".join(map(repr, found))
            raise FileFault(self.table, f"In the header row, {names} could each be {role}: choose one with {flag}.")
        return found[0]

    def _listing(self) -> str:
        """List the names, unless the table may have no header: they would then be a note."""
        known = [name for name in self.names if is_id_name(name) or is_codes_name(name) or _is_text_name(name)]
        sure = [name for name in known if not name[-1].isdigit()]  # "note1" and "id1" may be ids.
        has_header = len(sure) > 1 or any(not _is_text_name(name) for name in sure)
        if has_header and all(len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) for name in self.names):
            return f" among {', '.join(self.names[:20])}{', …' * (len(self.names) > 20)}"
        return " in its first row, which must be a header"
