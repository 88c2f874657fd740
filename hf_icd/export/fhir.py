"""Results as a FHIR R4 collection Bundle of provisional Conditions and Procedures."""

import hashlib
import json
import re
import uuid
from collections.abc import Callable
from typing import Any

from hf_icd.export.coded_note import REVIEW_NOTICE, CodedNote, Format, status_of
from hf_icd.runtime.core.interface import CodeResult
from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.systems import SYSTEMS

_PROVISIONAL = {"system": "http://terminology.hl7.org/CodeSystem/condition-ver-status", "code": "provisional"}
_VERIFICATIONS: dict[str | None, tuple[str, str]] = {  # By the evidence's status.
    "uncertain": ("unconfirmed", "Uncertain diagnosis"),
    "hypothetical": ("unconfirmed", "Named only as a possibility"),
    "absent": ("refuted", "Denied or ruled out"),
}
_NAMESPACE = uuid.UUID("6f1d3c0e-5a0b-4f43-9a57-1c2e8b7d4a90")  # Never change it: resources keep their ids.


def entries(note: CodedNote) -> str:
    lines, identify = [], _identifiers(note)
    for code in note.in_order:
        resource = _resource(note, code, identify(code))
        lines.append(json.dumps({"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource}, ensure_ascii=False))
    return ",\n".join(lines)


# FHIR forbids an empty list, so `entry` opens with the first resource.
FHIR = Format(
    entries,
    head=lambda: '{"resourceType": "Bundle", "type": "collection"',
    opening=', "entry": [\n',
    separator=",\n",
    tail=lambda any_written: "\n]}\n" if any_written else "}\n",
    icd_only=True,
)


def _identifiers(note: CodedNote) -> Callable[[CodeResult], str]:
    """A resource's id is the `uuid5` of the JSON list [id, text, system, label]. The note is hashed only once."""
    start = hashlib.sha1(
        _NAMESPACE.bytes + f"{json.dumps([note.id, note.text])[:-1]}, ".encode(), usedforsecurity=False
    )

    def identify(code: CodeResult) -> str:
        digest = start.copy()
        digest.update(json.dumps([code["system"], code["label"]])[1:].encode())
        return str(uuid.UUID(bytes=digest.digest()[:16], version=5))

    return identify


def _resource(note: CodedNote, code: CodeResult, identifier: str) -> dict[str, Any]:
    system = SYSTEMS[code["system"]]
    is_diagnosis = system.task == DIAGNOSIS
    concept: dict[str, Any] = {"coding": [{"system": system.fhir_uri, "code": code["label"]}]}
    if code["description"]:  # Not as `display`, which must be the code system's own wording.
        concept["text"] = _string(code["description"])
    resource: dict[str, Any] = {
        "resourceType": "Condition" if is_diagnosis else "Procedure",
        "id": identifier,
        "code": concept,
        "subject": _reference("Patient", note.patient)
        if note.patient
        else {"display": _string(f"Patient of {note.id}")},
    }
    if note.parts:
        resource["encounter"] = _reference("Encounter", note.id)
    remarks = [f"Provisional, with a score of {code['score']:.3f}. {REVIEW_NOTICE}"]
    if "role" in code:
        resource["extension"] = _extensions(code)
        place = (
            f"Number {code['sequence']} on the claim, as {code['role']}." if code["sequence"] else "Not on the claim."
        )
        remarks += filter(None, [place, code["reason"]])
    quotes = [
        (
            _reference("DocumentReference", str(span.get("note", note.id))),
            f"{span['start']}-{span['end']}: {span['text']}",
        )
        for span in code["evidence"]
    ]
    if is_diagnosis:
        resource["verificationStatus"] = _verification(code)
        evidence = [{"code": [{"text": _string(quote)}], "detail": [document]} for document, quote in quotes]
        resource["evidence"] = evidence or [{"detail": _documents(note)}]
    else:
        # A Procedure has no verification status, and nobody has confirmed that this one took place.
        resource |= {"status": "unknown", "meta": {"tag": [_PROVISIONAL]}, "report": _documents(note)}
        remarks += [f"Evidence in {document['identifier']['value']}, {quote}" for document, quote in quotes]
    return resource | {"note": [{"text": _string(remark)} for remark in remarks]}


def _verification(code: CodeResult) -> dict[str, Any]:
    """Every code is provisional until a person reviews it. Some are less than that."""
    if (status := status_of(code)) not in _VERIFICATIONS:
        return {"coding": [_PROVISIONAL]}
    value, text = _VERIFICATIONS[status]
    return {"coding": [_PROVISIONAL | {"code": value}], "text": text}


def _extensions(code: CodeResult) -> list[dict[str, Any]]:
    """A Condition has no element for its place on a claim."""
    values: dict[str, dict[str, Any]] = {"role": {"valueCode": code["role"]}}
    values |= {"sequence": {"valuePositiveInt": code["sequence"]}} if code["sequence"] else {}
    values |= {"reason": {"valueString": code["reason"]}} if code["reason"] else {}
    return [{"url": f"urn:hf-icd:{name}", **value} for name, value in values.items()]


def _documents(note: CodedNote) -> list[dict[str, Any]]:
    return [_reference("DocumentReference", name) for name in [part.id for part in note.parts] or [note.id]]


def _reference(kind: str, identifier: str) -> dict[str, Any]:
    """Refer by the user's own identifier: we don't know the resource's id on their server."""
    return {"type": kind, "identifier": {"value": _string(identifier)}}


def _string(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", text).strip() or "?"
