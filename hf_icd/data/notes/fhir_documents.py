"""FHIR DocumentReference resources as rows: alone, in a Bundle, or one a line. No address is ever fetched."""

import base64
import binascii
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from hf_icd.data.files.documents import document_text
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.rows import Row, cell_text
from hf_icd.data.files.sources import FileFault, Source

_DOCUMENT = "DocumentReference"
_HTML = ("text/html", "application/xhtml+xml")
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# A resource's attachments are forms of one document. The first of these that it has is read.
_TYPES = ("text/plain", "text/markdown", *_HTML, _WORD, "text/rtf", "application/rtf", "application/pdf")
_WITHDRAWN = ("entered-in-error", "superseded")
_NO_CONTENT = (
    "It has no text, HTML, Word, RTF or PDF in attachment.data, and no address is fetched: export its content."
)


@dataclass
class _Bundle:
    """The resources that others can refer to, by each of their addresses."""

    resources: dict[str, Mapping] = field(default_factory=dict)

    def add(self, resource: Mapping, *addresses: Any) -> None:
        for address in (f"{resource.get('resourceType')}/{resource.get('id')}", *addresses):
            self.resources[cell_text(address)] = resource

    def find(self, address: Any) -> Mapping:
        text = cell_text(address)
        return (self.resources.get(text) or self.resources.get(_relative(text), {})) if text else {}


def with_documents(rows: Iterable[Row], notices: Notices) -> Iterator[Row]:
    """Turn each resource into the rows of its documents. Pass any other row on."""
    for row in rows:
        if not isinstance(row.cells.get("resourceType"), str) or row.loose or isinstance(row.cells.get("text"), str):
            yield row
        else:
            yield from _rows(row.cells, row.place, None, _Bundle(), notices)


def _rows(resource: Mapping, place: str, url: Any, bundle: _Bundle, notices: Notices) -> Iterator[Row]:
    kind = resource.get("resourceType")
    if kind == "Bundle":
        entries, inner = _objects(resource.get("entry")), _Bundle()
        for entry in entries:
            inner.add(_object(entry, "resource"), entry.get("fullUrl"))
        if any(link.get("relation") == "next" for link in _objects(resource.get("link"))):
            notices.add(place, "The Bundle is one page of a search: give its other pages too.")
        for number, entry in enumerate(entries, 1):
            own = _object(entry, "resource")
            yield from _rows(own, f"{place}, entry {number}", entry.get("fullUrl"), inner, notices)
    elif kind != _DOCUMENT:
        notices.add(place, f"Not read: of FHIR resources, only a {_DOCUMENT} is a note.")
    elif resource.get("status") in _WITHDRAWN or resource.get("docStatus") in _WITHDRAWN:
        notices.add(place, "Not read: the document is superseded, or was entered in error.")
    else:
        yield _document(resource, place, url, bundle, notices)


def _document(resource: Mapping, place: str, url: Any, bundle: _Bundle, notices: Notices) -> Row:
    context = _object(resource, "context")  # In R4 it holds the encounter. In R5 it is a reference to it.
    names = (_object(resource, key).get("value") for key in ("masterIdentifier", "identifier"))
    cells = {
        "id": next(filter(None, map(cell_text, (resource.get("id"), *names, _last(url)))), ""),
        "text": "",
        "patient_id": _referred(_object(resource, "subject"), bundle),
        "encounter": _referred(_object(context, "encounter") or context, bundle),
        "date": _object(context, "period").get("end") or _object(resource, "period").get("end") or resource.get("date"),
    }
    if not cells["id"]:
        cells["id"] = place
        notices.add(place, "The resource has no id or identifier, so it is numbered by its place.")
    try:
        return Row(place, cells | {"text": _text(resource, place, bundle, notices)})
    except FileFault as fault:
        return Row(place, cells, fault.cause)


def _text(resource: Mapping, place: str, bundle: _Bundle, notices: Notices) -> str:
    contained = {f"#{own.get('id')}": own for own in _objects(resource.get("contained"))}
    forms: dict[str, list[tuple[Any, str | None]]] = {}
    for content in _objects(resource.get("content")):
        attachment = _object(content, "attachment")
        url = cell_text(attachment.get("url"))
        holder = attachment if attachment.get("data") else contained.get(url) or bundle.find(url)
        header = Message()
        header["Content-Type"] = " ".join(cell_text(holder.get("contentType") or attachment.get("contentType")).split())
        if holder.get("data"):
            forms.setdefault(header.get_content_type(), []).append((holder["data"], header.get_content_charset()))
    if (kind := next(filter(forms.__contains__, _TYPES), None)) is None:
        raise FileFault(place, _NO_CONTENT)
    # Several of one type are its parts, such as a report and its addendum.
    sources = (Source.from_bytes(place, _decoded(data, charset, kind, place)) for data, charset in forms[kind])
    return "\n\n".join(dict.fromkeys(document_text(source, notices, kind in _HTML) for source in sources))


def _decoded(data: Any, charset: str | None, kind: str, place: str) -> bytes:
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except (binascii.Error, ValueError, TypeError, AttributeError):
        raise FileFault(place, "Its attachment.data is not base64: export it again.") from None
    if charset and kind in ("text/plain", "text/markdown", *_HTML):
        # The web's "ISO-8859-1" is Windows-1252. A charset that doesn't fit is found from the bytes, with a warning.
        with suppress(LookupError, ValueError):
            return content.decode("cp1252" if charset in ("iso-8859-1", "latin1") else charset).encode()
    return content


def _referred(reference: Mapping, bundle: _Bundle) -> str | None:
    """Give the id of what a reference names, the same however it is addressed."""
    address = cell_text(reference.get("reference"))
    if address.startswith("#"):  # Such an id means something only inside one resource.
        address = ""
    known = bundle.find(address).get("id") or _last(address) or _object(reference, "identifier").get("value")
    return cell_text(known) or None


def _relative(address: str) -> str:
    return "/".join(address.partition("/_history/")[0].split("/")[-2:])


def _last(address: Any) -> str:
    return _relative(cell_text(address)).rpartition("/")[2].removeprefix("urn:uuid:")


def _objects(value: Any) -> list[Mapping]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Mapping)]


def _object(holder: Mapping, key: str) -> Mapping:
    """Give an element, or the first if it repeats."""
    return next(iter(_objects(holder.get(key))), {})
