"""The routes about many notes: adding, listing, sharing out, settling, downloading and removing them."""

from collections import Counter
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hf_icd.app.editions import Editions
from hf_icd.app.intake import Upload, pasted_note, read_upload, remarks_on
from hf_icd.app.listing import Filters, listing
from hf_icd.app.messages import Message, answer, read_body
from hf_icd.app.people import Person
from hf_icd.app.session_routes import Manager, Who
from hf_icd.app.shared_note import SharedNote
from hf_icd.app.store import Arrival, Store
from hf_icd.app.worker import Worker

_LARGEST = 2**63 - 1  # SQLite's.
Number = Annotated[int, Path(ge=0, le=_LARGEST)]
Moment = Annotated[int, Query(ge=0, le=_LARGEST)]


class Paste(Message):
    text: str


def queue_routes(worker: Worker, editions: Editions, store: Store) -> APIRouter:
    router = APIRouter()

    @router.get("/notes")
    def list_notes(person: Who, filters: Annotated[Filters, Query()]) -> Response:
        return answer(listing(store.entries(person), filters))

    @router.post("/notes")
    async def paste(request: Request, person: Who) -> Response:
        with worker.place():
            notes = [pasted_note(Paste.model_validate_json(await read_body(request)).text)]
            arrival = await run_in_threadpool(store.add, person, notes)
        return answer({"number": arrival.numbers[0], "remarks": remarks_on(notes, editions)})

    @router.post("/uploads")
    async def upload(request: Request, person: Manager, file: Annotated[Upload, Query()]) -> Response:
        with worker.place():
            content = await read_body(request)
            notes, remarks = await worker.run(request, 0, lambda: read_upload(file, content, editions))
            arrival = await run_in_threadpool(store.add, person, notes, file.name)
        return answer({"number": arrival.numbers[0], "remarks": _arrival_remarks(arrival) + remarks})

    @router.post("/next")
    def take_next(person: Who, after: Moment = 0) -> Response:
        return answer({"number": store.take_next(person, after)})

    @router.post("/notes/{number}/give-back")
    def give_back(person: Who, number: Number, reviewer: str = "") -> None:
        store.give_back(person, number, reviewer or person.name)

    @router.get("/notes/{number}/reviews")
    def compare(person: Manager, number: Number) -> Response:
        with store.database.lock:
            entry, seen = store.entry(_lead(person), number), store.changed(number)
            text, note = store.database.blank(number).text, SharedNote({})
            if not (damaged := [own.name for own in entry.holders if store.database.is_damaged(number, own.name)]):
                note = store.database.shared(number)
        return answer(entry.shown() | {"text": text, "seen": seen, "damaged": damaged} | _comparison(note, editions))

    @router.post("/notes/{number}/settle")
    def settle(person: Manager, number: Number, reviewer: str, seen: Moment) -> None:
        store.settle(_lead(person), number, reviewer, seen)

    @router.delete("/notes/{number}")
    def remove_note(person: Who, number: Number) -> None:
        store.remove(person, number)

    @router.delete("/notes")
    def remove_notes(person: Manager, only_finished: bool = False) -> Response:
        removed, kept = store.remove_many(person, only_finished)
        return answer({"removed": removed, "kept": kept})

    @router.get("/download")
    def download(person: Manager) -> Response:
        found = store.download(person)
        causes = {"Left out until a lead decides": found.disputed, "Left out as damaged": found.damaged}
        remark = " ".join(f"{cause}: {count}." for cause, count in causes.items() if count)
        if not found.lines:
            raise HTTPException(404, f"No note is ready: finish one first. {remark}".strip())
        headers = {"Content-Disposition": 'attachment; filename="reviewed-notes.jsonl"'}
        headers |= {
            "X-Receipt": str(found.receipt),
            "X-Remark": f"Notes downloaded: {len(found.lines)}. {remark}".strip(),
        }
        return Response("".join(found.lines.values()), media_type="application/jsonl", headers=headers)

    @router.post("/download/arrived")
    def confirm(person: Manager, receipt: Moment) -> None:
        """A download that was cut short must not let its notes be removed, so the page says when it has all of it."""
        store.confirm(person, receipt)

    return router


def _lead(person: Person) -> Person:
    if not person.is_lead:
        raise HTTPException(403, "Only a lead can do this.")
    return person


def _arrival_remarks(arrival: Arrival) -> list[str]:
    remarks = [f"Notes added: {len(arrival.numbers) - arrival.repeated}."]
    if arrival.repeated:
        remarks.append(f"Already here, and left as they were: {arrival.repeated}.")
    if arrival.renamed:
        remarks.append(f"Given a suffix, because another note has their id: {arrival.renamed}.")
    return remarks


def _comparison(note: SharedNote, editions: Editions) -> dict[str, Any]:
    """Give each accepted code with its place in each review, or None where it was not accepted."""
    accepted = {name: review.accepted for name, review in note.reviews.items()}
    codes: dict[str, dict[str, Any]] = {}
    votes = Counter(code for own in accepted.values() for code in own)
    principals = {review.principal for review in note.reviews.values()}
    for name, review in note.reviews.items():
        catalog = editions.codebook(review.setting, review.uploaded.day).catalog
        for place, code in enumerate(accepted[name], 1):
            new = {"label": code, "description": catalog.describe(code, review.system(code) or ""), "places": {}}
            differs = votes[code] < len(accepted) or (len(principals) > 1 and code in principals)
            row = codes.setdefault(code, new | {"spans": [], "differs": differs})
            row["places"][name] = "principal" if code == review.principal else place
            row["spans"] += review.spans(code)
    return {"codes": list(codes.values()), "standing": note.standing, "decided_by": note.ruling and note.ruling.by}
