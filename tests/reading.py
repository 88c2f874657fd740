from hf_icd.data.notes.coded import CodedNotes
from hf_icd.data.notes.columns import Columns


def read_records(data, systems, columns=None):
    """Read coded notes as training does."""
    reader = CodedNotes(systems, columns or Columns())
    notes = reader.read(data)
    reader.finish()
    return [note.record() for note in notes]
