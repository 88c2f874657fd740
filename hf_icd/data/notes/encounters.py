"""Admissions: their notes are coded as one text, and evidence is traced back to its note."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from hf_icd.data.notes.note import BadRecord, Note, Part
from hf_icd.runtime.core.interface import INPATIENT, MAX_CHARACTERS, Evidence

_SEPARATOR = "\n\n"


class NoteEvidence(Evidence):
    """Evidence in an admission. Its offsets are in the text of `note`."""

    note: str


def group_encounters(
    records: Iterable[Note | BadRecord], sizes: Mapping[str | None, int] | None = None
) -> Iterator[Note | BadRecord]:
    """Join each admission's notes, in the order of its first row.

    With `sizes`, each admission's number of records, one is held only until it and those before it are whole.
    """
    for encounter, members in group_records(records, lambda record: record.encounter, sizes):
        yield from members if encounter is None else _join(encounter, members)


def group_records(
    records: Iterable[Note | BadRecord], key_of: Callable[[Note | BadRecord], Any], sizes: Mapping[Any, int] | None
) -> Iterator[tuple[Any, list[Note | BadRecord]]]:
    """Yield each key with its records. A record whose key is None comes at once, and alone."""
    waiting: dict[Any, list[Note | BadRecord]] = {}
    for record in records:
        if (key := key_of(record)) is None:
            yield None, [record]
            continue
        waiting.setdefault(key, []).append(record)
        while sizes and waiting and len(waiting[first := next(iter(waiting))]) == sizes.get(first):
            yield first, waiting.pop(first)
    yield from waiting.items()


def split_evidence(evidence: Iterable[Evidence], text: str, parts: Sequence[Part]) -> list[Evidence]:
    """Give spans of an admission's joined text as spans of its notes."""
    found: list[Evidence] = []
    for span in evidence:
        for part in parts:
            start, end = max(span["start"], part.start), min(span["end"], part.end)
            if start < end:
                own = {"start": start - part.start, "end": end - part.start, "text": text[start:end], "note": part.id}
                found.append(cast(NoteEvidence, {**span, **own}))
    return found


def _join(encounter: str, members: list[Note | BadRecord]) -> Iterator[Note | BadRecord]:
    notes = [member for member in members if isinstance(member, Note)]
    place = members[0].place
    if len(notes) < len(members):  # Codes from a part of an admission would pass for the whole's.
        # In a row that is malformed, what stands in the admission's place may be a piece of a note.
        admission = f"Admission {encounter!r}" if any(note.has_plain_id for note in notes) else "Its admission"
        for bad in members:
            if isinstance(bad, BadRecord):
                yield BadRecord(bad.id, bad.place, f"{bad.cause} {admission} is left out with it.")
        return
    patients = {note.patient for note in notes} - {None}
    joined = Note(encounter, "", place, has_plain_id=all(note.has_plain_id for note in notes))
    if len(patients) > 1:
        yield joined.refused("The admission has several patients: check --encounter-column and --patient-column.")
        return
    joined.patient = next(iter(patients), None)
    settings = [note.setting for note in notes if note.setting]
    joined.setting = INPATIENT if INPATIENT in settings else next(iter(settings), None)
    joined.day = max((note.day for note in notes if note.day), default=None)  # A stay is coded as of its discharge.
    starts: dict[str, int] = {}  # One row for each code repeats a note.
    for note in notes:
        joined.codes += note.codes
        joined.versions |= note.versions
        if note.text.strip() and note.text not in starts:
            start = starts[note.text] = joined.parts[-1].end + len(_SEPARATOR) if joined.parts else 0
            joined.parts.append(Part(note.id, start, start + len(note.text)))
        for mention in note.evidence:
            shift = starts.get(note.text, 0)
            spans = mention["spans"]
            joined.evidence.append(
                {
                    "code": mention["code"],
                    "spans": [{"start": s["start"] + shift, "end": s["end"] + shift} for s in spans],
                }
            )
    joined.text = _SEPARATOR.join(starts)
    if len(joined.text) > MAX_CHARACTERS:
        cause = f"The admission has {len(joined.text):,} characters and the limit is {MAX_CHARACTERS:,}: split it."
        yield joined.refused(cause)
    else:
        yield joined
