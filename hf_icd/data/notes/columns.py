"""Finding the columns of a table of notes by their usual names, in English and Spanish."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hf_icd.data.files.sources import FileFault
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

_NOTE = "notes?|notas?|reports?|informes?|documents?|documentos?|doc"
_TEXT = re.compile(
    rf"(clinical|medical|discharge|progress|free|full|raw)?(({_NOTE})?(text|body|contents?)|{_NOTE}|narrative|summary)\d*"
    rf"|(texto|contenido|{_NOTE}|historia|evolucion|epicrisis|resumen)(del?|dela)?({_NOTE}|alta|clinic[oa]|medic[oa]|libre)?\d*"
)
_KEY = "id|identifier|identificador|number|numero|num|no|nro|n|key"
_VISIT = "encounter|admission|hadm|visit|stay|episode|episodio|ingreso|visita"
_PATIENT = "patient|subject|paciente"


def _keys(things: str) -> str:
    return f"({things})({_KEY})|({_KEY})(del?)?({things})"


# A table with no id for its notes may have one for their admissions or patients. The first kind present is used.
_IDS = [
    re.compile(_keys(f"{_NOTE}|text|texto|article")),
    re.compile(r"(id|uid|uuid|identifier|identificador)\d*"),
    re.compile(_keys("record|row|case|caso|registro") + "|filename|file|archivo|fichero"),
    re.compile(_keys(_VISIT) + "|encounter|episodio|csn"),
    re.compile(_keys(_PATIENT + "|historia") + "|mrn|nhc"),
]
_CODE = "codes?|codigos?|cod|(?:icd|cie)(?:10)?(?:es)?"
_DIAGNOSIS = "diagnos[ie]s|diagnostic(?:os?)?|diags?|dx|cm"
_PROCEDURE = "procedures?|procedimientos?|procs?|px|pcs"
_HEAD = f"{_CODE}|{_DIAGNOSIS}|{_PROCEDURE}|labels?|etiquetas?"
_MODIFIER = "principal(?:es)?|primary|main|secondary|other|additional|secundarios?|otros?|gold|final|list|lista|de"
_CODES = re.compile(rf"(?:{_MODIFIER})*(?:{_HEAD})(?:{_HEAD}|{_MODIFIER})*\d*")
_LONGEST_NAME = 48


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
        names = [squash(cell) for cell in cells if len(cell) <= max(_LONGEST_NAME, 2 * len(self.text or ""))]
        if not (squash(self.text) in names if self.text else any(map(_TEXT.fullmatch, names))):
            return 0
        return 1 + any(is_id_name(name) or is_codes_name(name) for name in names)


def squash(name: str) -> str:
    """Drop case, accents, spaces and punctuation: `squash(" Código CIE-10") == "codigocie10"`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(filter(str.isalnum, letters)) or name.strip()


def is_id_name(name: str) -> bool:
    return any(pattern.fullmatch(squash(name)) for pattern in _IDS)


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
        if not (found := self._matching(_TEXT.fullmatch, taken)):
            raise FileFault(self.table, f"No column of text was found{self._listing()}: name it with --text-column.")
        return self._only(found, "the text", "--text-column")

    def id(self, wanted: str | None, taken: Sequence[str | None] = (), of_notes_only: bool = False) -> str | None:
        if wanted:
            return self.named(wanted, "--id-column")
        for pattern in _IDS[: 3 if of_notes_only else None]:
            if found := self._matching(pattern.fullmatch, taken):
                return self._only(found, "the id", "--id-column")
        return None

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
        return [name for name in self.names if name not in taken and len(name) <= _LONGEST_NAME and test(squash(name))]

    def _only(self, found: list[str], role: str, flag: str) -> str:
        if len(found) > 1:
            names = " and ".join(map(repr, found))
            raise FileFault(self.table, f"In the header row, {names} could each be {role}: choose one with {flag}.")
        return found[0]

    def _listing(self) -> str:
        """List the names, unless the table may have no header: they would then be a note."""
        known = any(is_id_name(name) or is_codes_name(name) for name in self.names) or Columns().is_header(
            [*self.names]
        )
        plain = len(self.names) > 1 and all(re.fullmatch(r"[^\W\d]+(_\w+)*", name) for name in self.names)
        if (known or plain) and all(len(name) <= _LONGEST_NAME for name in self.names):
            return f" among {', '.join(self.names[:20])}{', …' * (len(self.names) > 20)}"
        return " in its first row, which must be a header"
