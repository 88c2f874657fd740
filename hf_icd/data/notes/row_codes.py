"""The codes in a row of a table, which may be of another revision of the ICD than the run's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.notes.code_cells import find_codes
from hf_icd.data.notes.columns import Columns, squash, system_named, version_named
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE
from hf_icd.runtime.terminology.systems import ICD9CM, SYSTEMS, code_set_of, has_free_labels

_LEFT_OUT: dict[str | None, str] = {
    DIAGNOSIS: "Diagnosis codes are left out, as the task is procedures. To keep them, train with --task all.",
    PROCEDURE: "Procedure codes are left out, as the task is diagnoses. To keep them, train with --task all.",
}
OTHER_VERSION = "Left out: it is coded in the other version of the ICD. See --code-system."
_BLOCK = "A block of codes, such as J00-J06, is no code, and is left out."
_VERSIONS = {"9": 9, "09": 9, "icd9": 9, "icd9cm": 9, "10": 10, "0": 10, "icd10": 10, "icd10cm": 10, "icd10pcs": 10}


@dataclass
class Reading:
    """How to read notes, and what came up while reading.

    Attributes:
        systems: the code systems in play; none if codes are not wanted.
        needs_codes: a table must have a column of codes.
        admissions: the files of labels are keyed by this column, so a table that has it is grouped by it.
    """

    columns: Columns = field(default_factory=Columns)
    systems: Sequence[str] = ()
    needs_codes: bool = False
    notices: Notices = field(default_factory=Notices)
    admissions: str | None = None

    @property
    def version(self) -> int | None:
        """The revision of the ICD that is in play."""
        if not self.systems or has_free_labels(self.systems):
            return None
        return 9 if code_set_of(self.systems) == ICD9CM else 10

    def codes(self, cell: Any, place: str, named: str | None = None, spelled: bool = False) -> list[str]:
        """Give a cell's labels of the systems in play."""
        found = self._find(cell, place, named, spelled)
        for system in {system for _, system in found} - set(self.systems):
            self.notices.add(place, self._left_out(system))
        return [label for label, system in found if system in self.systems]

    def _find(self, cell: Any, place: str, named: str | None, spelled: bool) -> list[tuple[str, str]]:
        return list(find_codes(cell, self.systems, named, spelled, lambda: self.notices.add(place, _BLOCK)))

    def _left_out(self, system: str) -> str:
        return _LEFT_OUT[SYSTEMS[system].task]


class CodeColumns:
    """A table's columns of codes.

    Args:
        version: the column that tells each row's revision.
        system: what the columns hold whose names don't say.
    """

    def __init__(self, names: Iterable[str], version: str | None = None, system: str | None = None) -> None:
        self.version = version
        self._columns = {
            name: (place, system_named(name) or system, version_named(name)) for place, name in enumerate(names)
        }

    def read(self, row: Row, reading: Reading, spelled: bool = False) -> tuple[list[str], set[int]]:
        """Give a row's labels, and the revisions that it has codes of. Those of another revision are not read."""
        codes, versions, wanted = [], set(), reading.version
        for name in sorted(filter(self._columns.__contains__, row.cells), key=self._columns.__getitem__):
            (_, system, version), cell = self._columns[name], row.cells[name]
            if cell_text(cell) in ("", "[]"):
                continue
            if wanted:
                version = self._version(row) or version or wanted
                versions.add(version)
            try:
                codes += reading.codes(cell, row.place, system, spelled) if wanted in (None, version) else []
            except IcdError as error:
                raise IcdError(f"In the column {name!r}: {error}") from None
        return codes, versions

    def _version(self, row: Row) -> int | None:
        if self.version is None:
            return None
        if (text := squash(cell_text(row.cells.get(self.version)).removesuffix(".0"))) not in _VERSIONS:
            raise IcdError(f"Its {self.version!r} is not 9 or 10: fill it in on every row that has a code.")
        return _VERSIONS[text]
