"""An audit as one page, with the encounters most worth a look first.

Each encounter is drafted as one line when it is audited. At the end only their priorities and places in the draft are
sorted, so the notes are never all in memory.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Any

from hf_icd.auditing.checks import CONFLICT
from hf_icd.auditing.findings import NOTICE, UNSUPPORTED, WEIGHTS, AuditedNote, AuditFinding
from hf_icd.data.notes.note import BadRecord
from hf_icd.export.coded_note import Format
from hf_icd.export.html import marked_texts
from hf_icd.export.pages import page_template

_RANKED = 25  # Encounters in the table at the top.


def _draft(note: AuditedNote) -> str:
    line: dict[str, Any] = {"id": note.id, "priority": note.priority, "kinds": note.kinds}
    if note.findings:
        evidence = [(_caption(own), own.evidence) for own in note.findings]
        first = note.findings[0]
        line["first"] = {"code": first.code, "reason": first.reason}
        line["body"] = str(_macros().body(note, marked_texts(note.text, note.parts, evidence)))
    return json.dumps(line) + "\n"


def _caption(finding: AuditFinding) -> str:
    """Say which code a finding's evidence speaks for, or against."""
    return finding.other or ("not " if finding.kind in (UNSUPPORTED, CONFLICT) else "") + finding.code


def _arrange(draft: IO[bytes], failed: Sequence[BadRecord]) -> Iterator[str]:
    def entry_at(offset: int) -> dict[str, Any]:
        draft.seek(offset)
        return json.loads(draft.readline())

    places, clean, kinds, offset = [], [], Counter(dict.fromkeys(WEIGHTS, 0)), draft.seek(0)
    for line in draft:
        entry = json.loads(line)
        kinds.update(entry["kinds"])
        if entry["kinds"]:
            places.append((-entry["priority"], offset))
        else:
            clean.append(entry["id"])
        offset += len(line)
    places.sort()
    macros, top = _macros(), (entry_at(offset) for _, offset in places[:_RANKED])
    yield str(macros.head(NOTICE, len(places), len(clean), len(failed), kinds, top))
    for rank, (_, offset) in enumerate(places, 1):
        yield str(macros.section(rank, entry_at(offset)))
    yield str(macros.tail(clean, failed))


def _macros() -> Any:
    return page_template("audit.html.jinja").module


PAGE = Format(_draft, arrange=_arrange)
