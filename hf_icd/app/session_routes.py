"""Who is at the page. Like all routes below `/review/`, these are not a public interface."""

import re
import secrets
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hf_icd.app.access import REVIEWER_COOKIE
from hf_icd.app.editions import Editions
from hf_icd.app.messages import MAX_BODY_BYTES, Message, answer, read_body, set_cookie
from hf_icd.app.people import Person
from hf_icd.app.review import ModelInfo
from hf_icd.app.store import Store
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS

_KEY = re.compile(r"[\w-]{43}", re.ASCII)


class GuestKey(Message):
    key: str


def _key_of(request: Request) -> str | None:
    key = request.cookies.get(REVIEWER_COOKIE, "")
    return key if _KEY.fullmatch(key) else None


async def _person(request: Request) -> Person:
    if request.state.member:
        return request.state.member
    if (key := _key_of(request)) is None:
        raise HTTPException(403, "A cookie keeps your notes apart from others': allow cookies, and reload the page.")
    return Person.with_key(key)


Who = Annotated[Person, Depends(_person)]


async def _manager(person: Who) -> Person:
    if not person.manages:
        raise HTTPException(403, "Only a lead can do this.")
    return person


Manager = Annotated[Person, Depends(_manager)]


def session_routes(model: ModelInfo, editions: Editions, store: Store) -> APIRouter:
    router = APIRouter()

    @router.get("/session")
    def session(request: Request) -> Response:
        """Describe the person and the server. A new guest gets their key."""
        member, key = request.state.member, _key_of(request) or secrets.token_urlsafe(32)
        guest = Person.with_key(key)
        response = answer(
            {
                "name": (member or guest).name,
                "role": "guest" if member is None else "lead" if member.is_lead else "coder",
                "key": None if member else key,
                "adoptable": len(store.entries(guest)) if member else 0,
                "model": asdict(model),
                "has_settings": not {ICD10CM, ICD10PCS}.isdisjoint(editions.model.config.code_systems),
                "stored": bool(store.folder),
                "max": MAX_BODY_BYTES,
            }
        )
        if member is None:
            set_cookie(request, response, REVIEWER_COOKIE, key, lasting=True)
        return response

    @router.post("/session/key")
    async def use_key(request: Request) -> Response:
        key = GuestKey.model_validate_json(await read_body(request, limit=1000)).key.strip()
        if not _KEY.fullmatch(key) or not await run_in_threadpool(store.entries, Person.with_key(key)):
            raise IcdError("No notes belong to that key: copy it again.")
        response = answer({})
        set_cookie(request, response, REVIEWER_COOKIE, key, lasting=True)
        return response

    @router.post("/session/adopt")
    def adopt(request: Request, person: Who) -> Response:
        """Let a member take along what they reviewed in this browser before the server had a team."""
        key = _key_of(request)
        response = answer({"adopted": store.adopt(Person.with_key(key), person) if key else 0})
        if not person.is_guest:
            set_cookie(request, response, REVIEWER_COOKIE, "", lasting=False)
        return response

    return router
