"""Notes in text files and documents, one a file, with brat's annotations where they lie beside them."""

from hf_icd.data.files.decoding import decode, whole_lines
from hf_icd.data.files.documents import document_text
from hf_icd.data.files.sources import FileFault, Source
from hf_icd.data.notes.brat import add_annotations
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.data.notes.row_codes import Reading


def text_note(source: Source, reading: Reading, annotations: Source | None = None) -> Note | BadRecord:
    """Read one note. Its id is its file's name without the suffix."""
    try:
        note = Note(source.stem, document_text(source, reading.notices), source.name)
        if annotations is not None and reading.systems:
            lines = whole_lines(decode(annotations, reading.notices), annotations.name)
            add_annotations(note, lines, annotations.name, reading)
    except FileFault as fault:
        return BadRecord(source.stem, fault.place, fault.cause)
    return note
