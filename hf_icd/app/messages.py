"""Reading requests within limits, and writing answers and refusals."""

import asyncio
import json
import os
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hf_icd.runtime.core.errors import IcdError

MAX_BODY_BYTES = 16_000_000  # The longest note fits even if every character is escaped.
BODY_SECONDS = 60
_COOKIE_SECONDS = 400 * 24 * 3600  # The most that browsers allow.


class Message(BaseModel):
    """A request's JSON body, in which nothing is converted or ignored."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    """Read a body into memory, and stop as soon as it is too large, whatever length it declared."""
    too_large = HTTPException(413, f"The request is too large: the limit is {limit:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"The request's body did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)


def answer(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Give JSON in ASCII, since a note from a file may hold half a surrogate pair, which UTF-8 can't carry."""
    return Response(json.dumps(content, separators=(",", ":")), status, headers, "application/json")


async def refuse(request: Request, error: Any) -> Response:
    """Turn a client's mistake into `{"error": cause}`. Unlike FastAPI's default, it never repeats the input."""
    if isinstance(error, HTTPException):
        return answer({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, IcdError):
        return answer({"error": str(error)}, 422)
    first = error.errors()[0]
    place = ".".join(str(part)[:40] for part in first["loc"]) or "body"
    return answer({"error": f"{place}: {first['msg']}."}, 400 if first["type"] == "json_invalid" else 422)


def in_space() -> bool:
    """Tell whether this is a Hugging Face Space, which is shown in a frame of another site."""
    return bool(os.environ.get("SPACE_ID"))


def set_cookie(request: Request, response: Response, name: str, value: str, lasting: bool) -> None:
    """An empty value removes the cookie."""
    same_site: Literal["none", "lax"] = "none" if in_space() else "lax"
    secure = in_space() or request.url.scheme == "https"
    age = 0 if not value else _COOKIE_SECONDS if lasting else None
    response.set_cookie(name, value, max_age=age, secure=secure, httponly=True, samesite=same_site)
    if in_space():  # Starlette sets this attribute only from Python 3.14.
        header, cookie = response.raw_headers.pop()
        response.raw_headers.append((header, cookie + b"; Partitioned"))
