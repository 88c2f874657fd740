"""The routes about one review: opening it, changing it, and finding codes for it."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from hf_icd.app.actions import Action
from hf_icd.app.editions import Editions
from hf_icd.app.messages import answer, read_body
from hf_icd.app.people import Person
from hf_icd.app.queue_routes import Number
from hf_icd.app.review import WEAKEST_SHARE, ModelInfo, Review
from hf_icd.app.session_routes import Who
from hf_icd.app.store import Store
from hf_icd.app.views import view
from hf_icd.app.worker import Worker
from hf_icd.runtime.terminology.editions import check_coding
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of

_MOST_FOUND, _MOST_RELATIVES = 50, 300
Words = Annotated[str, Query(max_length=200)]


def review_routes(coder: Any, model: ModelInfo, worker: Worker, editions: Editions, store: Store) -> APIRouter:
    router = APIRouter(prefix="/notes/{number}")

    def shown(person: Person, number: int, review: Review) -> Response:
        return answer(store.entry(person, number).shown() | view(review, editions))

    async def code(request: Request, person: Person, number: int, review: Review, setting: str | None) -> Review:
        """Suggest codes for a note that has none yet, or again under a `setting` that the reviewer chose."""
        given, floor = review.uploaded, WEAKEST_SHARE * model.threshold

        def run() -> tuple[list[dict[str, Any]], str]:
            used = editions.checks(setting or given.setting, given.day).approach.setting
            return coder(
                review.text, threshold=floor, setting=used, **({"edition": given.day} if given.day else {})
            ), used

        def keep(stored: Review) -> None:
            if setting:
                stored.check_open()
            if setting or stored.model is None:
                stored.suggest(results, model, used)

        with worker.place():
            await read_body(request, limit=0)
            results, used = await worker.run(request, len(review.text), run)
        return await run_in_threadpool(store.change, person, number, keep)

    @router.post("/open")
    async def open_note(
        request: Request, person: Who, number: Number, second: bool = False, setting: str | None = None
    ) -> Response:
        check_coding(setting, None)
        review = await run_in_threadpool(store.take, person, number, second)
        if review.model is None or setting:
            review = await code(request, person, number, review, setting)
        return await run_in_threadpool(shown, person, number, review)

    @router.post("")
    async def change_note(request: Request, person: Who, number: Number) -> Response:
        action = Action.model_validate_json(await read_body(request, limit=100_000))
        review = await run_in_threadpool(store.change, person, number, lambda own: action.apply(own, editions))
        return await run_in_threadpool(shown, person, number, review)

    @router.get("/search")
    def search(person: Who, number: Number, q: Words = "", near: Words = "") -> Response:
        """Search the note's own edition. With `near`, the relatives of that code come first."""
        review = store.own(person, number)
        codebook = editions.codebook(review.setting, review.uploaded.day)
        found = codebook.search(q, _MOST_FOUND)
        if near:
            task = system_of(near, codebook.systems).task
            alike = [entry for entry in found if SYSTEMS[entry.system].task == task and entry.label != near]
            found = list({own.label: own for own in codebook.relatives(near, q, _MOST_RELATIVES) + alike}.values())
        return answer([asdict(entry) for entry in sorted(found, key=lambda entry: entry.billable is False)])

    return router
