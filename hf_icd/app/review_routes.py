"""The routes behind the review page. They are not a public interface."""

import re
import secrets
import warnings
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hf_icd.app.actions import Action, view
from hf_icd.app.codebook import Codebook
from hf_icd.app.messages import MAX_BODY_BYTES, Message, answer, read_body, set_cookie
from hf_icd.app.review import WEAKEST_SHARE, ModelInfo
from hf_icd.app.store import Store
from hf_icd.app.worker import Worker
from hf_icd.data.files.sources import Source
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.language import language_remark
from hf_icd.data.notes.reading import read_notes
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.core.interface import check_note

REVIEWER_COOKIE = "hf_icd_reviewer"
_SAMPLE = 20  # The notes of a file that tell its language.
_OTHER_MODEL = "expect poor suggestions from this model"
_KEY = re.compile(r"[\w-]{43}", re.ASCII)


class Paste(Message):
    text: str


class Upload(BaseModel):
    """A file's name, and any of its columns that the reviewer names."""

    name: str = Field(max_length=255)
    text: str = ""
    id: str = ""
    encounter: str = ""
    patient: str = ""


async def _reviewer(request: Request) -> str:
    key = request.cookies.get(REVIEWER_COOKIE, "")
    if not _KEY.fullmatch(key):
        raise HTTPException(403, "A cookie keeps your notes apart from others': allow cookies, and reload the page.")
    return key


Key = Annotated[str, Depends(_reviewer)]


def review_routes(coder: Any, model: ModelInfo, worker: Worker, codebook: Codebook, store: Store) -> APIRouter:
    router, language = APIRouter(prefix="/review"), coder.model.config.language

    @router.get("/notes")
    def list_notes(request: Request) -> Response:
        key = request.cookies.get(REVIEWER_COOKIE, "")
        key = key if _KEY.fullmatch(key) else secrets.token_urlsafe(32)
        notes = [{"number": n, "id": r.id, "finished": bool(r.finished_at)} for n, r in store.reviews(key).items()]
        response = answer({"notes": notes, "model": asdict(model), "stored": bool(store.folder), "max": MAX_BODY_BYTES})
        set_cookie(request, response, REVIEWER_COOKIE, key, lasting=True)
        return response

    @router.post("/notes")
    async def paste(request: Request, key: Key) -> Response:
        with worker.place():
            text = check_note(Paste.model_validate_json(await read_body(request)).text)
            if not text.strip():
                raise IcdError("The note is empty: paste its text.")
            name = f"note-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(4)}"  # Several downloads can then be joined.
            arrival = await run_in_threadpool(store.add, key, [(name, text)])
        remark = language_remark([text], language, _OTHER_MODEL)
        return answer({"number": arrival.numbers[0], "remarks": [remark] if remark else []})

    @router.post("/uploads")
    async def upload(request: Request, key: Key, file: Annotated[Upload, Query()]) -> Response:
        with worker.place():
            source = Source.from_bytes(file.name, await read_body(request))
            columns = Columns(**file.model_dump(exclude={"name"}, exclude_defaults=True))
            return answer(await worker.run(request, 0, lambda: _add_file(store, key, source, columns, language)))

    @router.post("/notes/{number}/open")
    async def open_note(request: Request, key: Key, number: int) -> Response:
        review = store.get(key, number)
        if review.model is None:
            with worker.place():
                await read_body(request, limit=0)
                text, floor = review.text, WEAKEST_SHARE * model.threshold
                results = await worker.run(request, len(text), lambda: coder(text, threshold=floor))
            review = await run_in_threadpool(store.change, key, number, lambda r: r.suggest(results, model))
        return answer(await run_in_threadpool(view, review, codebook))

    @router.post("/notes/{number}")
    async def change_note(request: Request, key: Key, number: int) -> Response:
        action = Action.model_validate_json(await read_body(request, limit=100_000))
        review = await run_in_threadpool(store.change, key, number, lambda r: action.apply(r, codebook))
        return answer(await run_in_threadpool(view, review, codebook))

    @router.delete("/notes/{number}")
    def remove_note(key: Key, number: int) -> None:
        store.remove(key, [number])

    @router.delete("/notes")
    def remove_notes(key: Key, only_finished: bool = False) -> None:
        store.remove(key, [n for n, review in store.reviews(key).items() if review.finished_at or not only_finished])

    @router.get("/download")
    def download(key: Key) -> Response:
        if not (content := store.finished(key)):
            raise HTTPException(404, "No note is finished yet: finish one first.")
        headers = {"Content-Disposition": 'attachment; filename="reviewed-notes.jsonl"'}
        return Response(content, media_type="application/jsonl", headers=headers)

    return router


def _add_file(store: Store, key: str, source: Source, columns: Columns, language: str | None) -> dict[str, Any]:
    """Add a file's notes. The reader's warnings go to the reviewer, not to the server's log."""
    with warnings.catch_warnings(record=True) as caught:  # Safe on the worker's thread, which runs one job at a time.
        warnings.simplefilter("always", IcdWarning)
        notes = ((note.id, check_note(note.text)) for note in read_notes(source, columns))
        first = list(islice(notes, _SAMPLE))
        arrival = store.add(key, chain(first, notes))
    if not arrival.numbers:
        raise IcdError("The file holds no notes: choose another.")
    remarks = [f"Notes added: {len(arrival.numbers) - arrival.repeated}."]
    if arrival.repeated:
        remarks.append(f"Already here, and left as they were: {arrival.repeated}.")
    if arrival.renamed:
        remarks.append(f"Given a suffix such as -2, because another note has their id: {arrival.renamed}.")
    if remark := language_remark((text for _, text in first), language, _OTHER_MODEL):
        remarks.append(remark)
    remarks += [str(warning.message) for warning in caught if issubclass(warning.category, IcdWarning)]
    return {"number": arrival.numbers[0], "remarks": remarks}
