"""A user's coded notes, whole and in memory, in the record schema."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from hf_icd.data.files.hub_rows import has_splits
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.encounters import group_encounters
from hf_icd.data.notes.label_files import apply_labels, read_labels
from hf_icd.data.notes.note import BadRecord, Note, text_key
from hf_icd.data.notes.reading import all_records
from hf_icd.data.notes.reviews import DISPUTE, REPLACED
from hf_icd.data.notes.row_codes import OTHER_VERSION, Reading
from hf_icd.data.notes.scanning import input_name, open_inputs
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.terminology.systems import ICD9CM, SYSTEMS, TASK_SYSTEMS, systems_in

Paths = str | os.PathLike | Sequence[str | os.PathLike] | None


def load_notes(
    data: Any,
    *,
    labels: Paths = None,
    task: str | None = None,
    code_system: str | None = None,
    split: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
) -> Any:
    """Load your own notes as a `Dataset` with `id`, `text`, `codes` and `evidence`, in memory and in no cache.

    `data` is anything that `hf-icd train` reads, and the other arguments are its flags. Where patients are known, there
    is a `patient` column too.

    Example:
        >>> load_notes("export.csv", text_column="Informe")[0]["codes"]
        ['E11.9', 'I10']
    """
    columns = Columns(text_column, id_column, codes_column, encounter_column, patient_column)
    reader = CodedNotes(choose_systems(task, code_system), columns, labels, needs_codes=False)
    notes = reader.read(data, [split] if split else [])
    reader.finish()

    from datasets import Dataset, Features, Value

    from hf_icd.data.notes.schema import FEATURES

    features = Features({**FEATURES, **({"patient": Value("string")} if any(n.patient for n in notes) else {})})
    return Dataset.from_dict({key: [getattr(note, key) for note in notes] for key in features}, features)


def read_evaluation_notes(data: Any, reader: "CodedNotes", split: str | None = None) -> list[Note]:
    """Read notes to measure on. Of a dataset that has several splits, the default is `validation`."""
    inputs = open_inputs(data)
    divided = [item for item in inputs if has_splits(item)]
    if split is not None and not divided:
        raise IcdError("--split needs CodiEsp or a dataset that has splits: leave it out.")
    return reader.read(inputs, [split or "validation"] if split or any(len(item) > 1 for item in divided) else [])


def refuse_for_codiesp(columns: Columns, labels: Paths) -> None:
    if labels or any(vars(columns).values()):
        raise IcdError("--labels and the column flags are for your own notes, not for CodiEsp: leave them out.")


def choose_systems(task: str | None, code_system: str | None) -> tuple[str, ...]:
    """Give the code systems that `--task` and `--code-system` ask for; diagnoses if neither does."""
    if task is not None:
        check_choice("task", task, TASK_SYSTEMS)
    if code_system is None:
        return TASK_SYSTEMS[task or "diagnosis"]
    check_choice("code system", code_system, SYSTEMS)
    if code_system == ICD9CM:  # This one name stands for its diagnoses and its procedures.
        return systems_in(ICD9CM, task or "diagnosis")
    if task is not None and task != SYSTEMS[code_system].task:
        raise IcdError(f"--task {task} and --code-system {code_system} disagree: give one of them.")
    return (code_system,)


def as_paths(paths: Paths) -> list[str | os.PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


class CodedNotes:
    """Reads sets of notes that share their columns and files of labels, such as training and evaluation notes.

    Attributes:
        repeated: how many notes had several rows, which were merged.
    """

    def __init__(
        self, systems: Sequence[str], columns: Columns, labels: Paths = None, needs_codes: bool = True
    ) -> None:
        paths = as_paths(labels)
        self.needs_codes = needs_codes
        self.reading = Reading(columns, systems, needs_codes and not paths)
        self.labels = read_labels(paths, self.reading)
        self.repeated = 0
        self._labelled: set[str] = set()

    def read(self, data: Any, splits: Sequence[str] = ()) -> list[Note]:
        """Read every note, or stop at the first that is bad."""
        inputs = open_inputs(data)
        notes = self._merge(_all_good(all_records(inputs, self.reading, splits)))
        notes = _all_good(group_encounters(notes))
        self._labelled |= apply_labels(notes, self.labels)
        name = ", ".join(map(input_name, inputs)) or "The data"
        if not notes:
            raise IcdError(f"{name} holds no notes: a table needs a header, and rows below it.")
        notes = self._in_version(notes, name)
        for note in notes:
            note.codes = list(dict.fromkeys(note.codes))
            note.evidence = list({repr(mention): mention for mention in note.evidence}.values())
            if not note.text.strip():
                self.reading.notices.add(note.place, "The note is empty.")
        if self.needs_codes and not any(note.codes for note in notes):
            fix = "check that the ids in --labels are the notes'" if self.labels else "add them, or give --labels"
            raise IcdError(f"{name} holds no {' or '.join(self.reading.systems)} codes: {fix}; or check --task.")
        return notes

    def finish(self) -> None:
        """Give the warnings, once every set is read."""
        for note_id, rows in self.labels.items():
            if note_id not in self._labelled:
                self.reading.notices.add(rows[0].place, "No note has this id, so its codes are not used.")
        self.reading.notices.warn()

    def _in_version(self, notes: list[Note], name: str) -> list[Note]:
        """Leave out what was coded in the other revision of the ICD: it would teach that its conditions get no code."""
        version = self.reading.version
        labelled = {own for rows in self.labels.values() for row in rows for own in row.versions}
        found = {own for note in notes for own in note.versions}
        if not found or not (others := (labelled | found) - {version}):
            return notes
        other = others.pop()
        flag = "--code-system icd9cm" if other == 9 else "--code-system icd10cm"
        kept = []
        for note in notes:
            if version in note.versions:
                kept.append(note)
                if other in note.versions:
                    self.reading.notices.add(note.place, f"It has ICD-{other} codes too, which are not read.")
            elif note.versions:
                self.reading.notices.add(note.place, OTHER_VERSION)
            else:
                self.reading.notices.add(note.place, "Left out: it has no codes, and may be of either ICD version.")
        if not kept:
            raise IcdError(f"The codes of {name} are ICD-{other}, and this run is in ICD-{version}: train with {flag}.")
        return kept

    def _merge(self, rows: list[Note]) -> list[Note]:
        """Join the rows of one note: those of one id or, where there are no ids, of one text. A review overrules."""
        notes: dict[tuple, Note] = {}
        repeated, disputed = set(), set()
        for row in rows:
            key = (row.encounter, (row.patient, text_key(row.text)) if row.numbered else row.id)
            note = notes.setdefault(key, row)
            if note is not row:
                note.patient = note.patient or row.patient
                if row.patient not in (None, note.patient):
                    raise IcdError(str(row.refused("This id has two patients: check --id-column.")))
                if row.is_review != note.is_review:
                    review, other = (row, note) if row.is_review else (note, row)
                    notes[key] = replace(review, patient=note.patient)
                    self.reading.notices.add(other.place, REPLACED)
                    continue
                if row.evidence and row.text != note.text:
                    raise IcdError(str(row.refused("Its evidence is for another spacing of the text.")))
                if row.is_review and set(row.codes) != set(note.codes):
                    disputed.add(key)
                    self.reading.notices.add(row.place, DISPUTE)
                repeated.add(key)
                note.codes += row.codes
                note.versions |= row.versions
                note.evidence += row.evidence
        self.repeated += len(repeated - disputed)
        return [note for key, note in notes.items() if key not in disputed]


def _all_good(records: Iterable[Note | BadRecord]) -> list[Note]:
    notes = []
    for record in records:
        if isinstance(record, BadRecord):
            raise IcdError(str(record))
        notes.append(record)
    return notes
