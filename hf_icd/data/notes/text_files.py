"""Notes in text files, one a file, with brat's annotations where they lie beside them."""

from hf_icd.data.files.decoding import decode, whole_lines
from hf_icd.data.files.sources import FileFault, Source
from hf_icd.data.notes.brat import add_annotations
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.data.notes.table_notes import Reading
from hf_icd.runtime.core.interface import MAX_CHARACTERS


def text_note(source: Source, reading: Reading, annotations: Source | None = None) -> Note | BadRecord:
    """Read one note. Its id is its file's name without the suffix."""
    try:
        note = Note(source.stem, _read_text(source, reading), source.name)
        if annotations is not None and reading.systems:
            lines = whole_lines(decode(annotations, reading.notices), annotations.name)
            add_annotations(note, lines, annotations.name, reading)
    except FileFault as fault:
        return BadRecord(source.stem, fault.place, fault.cause)
    return note


def _read_text(source: Source, reading: Reading) -> str:
    pieces, length = [], 0
    for piece in decode(source, reading.notices):
        pieces.append(piece)
        length += len(piece)
        if length > MAX_CHARACTERS:
            raise FileFault(source.name, f"The note is past the limit of {MAX_CHARACTERS:,} characters: split it.")
    return "".join(pieces)
