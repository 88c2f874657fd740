"""Who gets in, and what every answer carries."""

import logging
import re
import traceback
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hf_icd.app.messages import answer, in_space, read_body, refuse, set_cookie
from hf_icd.app.people import Person
from hf_icd.app.sessions import COOKIE, Sessions

REVIEWER_COOKIE = "hf_icd_reviewer"  # A guest's key.
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
# The browser itself then refuses inline scripts, and anything from another site.
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"

logger = logging.getLogger(__name__)


class Gate:
    """The middleware that every request passes. It leaves a team's member, or else None, in `request.state.member`."""

    def __init__(
        self, app: ASGIApp, token: str | None, any_host: bool, team: Mapping[str, Person] | None = None
    ) -> None:
        self.app, self.any_host, self.has_team = app, any_host, bool(team)
        self.sessions = Sessions(token, team or {})
        self.headers = {
            "Content-Security-Policy": _POLICY + (" https://huggingface.co" if in_space() else ""),
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, started = Request(scope, receive), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                headers.update(self.headers)
                headers["Cache-Control"] = "no-store"  # Or the browser's cache would keep notes on disk.
            await send(message)

        try:
            return await (await self._stop(request) or self.app)(scope, receive, send_with_headers)
        except ClientDisconnect:
            response = Response(status_code=499)
        except HTTPException as error:
            response = await refuse(request, error)
        except Exception as error:  # Its message may quote a note, so only its kind and its place are logged.
            logger.error(
                "%s in a request:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            response = answer({"error": f"The server failed with {type(error).__name__}: see its log."}, 500)
        if not started:
            await response(scope, receive, send_with_headers)
        return None

    async def _stop(self, request: Request) -> Response | None:
        """Give the answer to a request that goes no further."""
        path = request.scope["path"]
        if request.method not in ("GET", "HEAD") and _is_from_another_site(request):
            raise HTTPException(403, "A page of another site may not send to this server.")
        holders, request.state.member = self.sessions.holders, None
        # A site that points its own name at 127.0.0.1 would otherwise count as this one.
        if not holders and not self.any_host and not _LOOPBACK_HOST.fullmatch(request.headers.get("host", "")):
            raise HTTPException(403, "This server answers to localhost only: give it a token, or --no-token.")
        if (path, request.method) == ("/logout", "POST"):
            return self._log_out(request)
        if not holders or path == "/health" or path.startswith("/static/"):
            return None
        if (path, request.method) == ("/login", "POST"):
            return await self._log_in(request)
        if path == "/login":
            return _login_page("")
        token = self.sessions.token_of(request)
        request.state.member = holders.get(token or "")
        is_for_people = path == "/" or path.startswith("/review/")
        if token and (request.state.member or not (self.has_team and is_for_people)):
            return None
        if path == "/":
            return _login_page("")
        whose = "your own token" if self.has_team else "its token"
        message = f"This server needs {whose}: send `Authorization: Bearer TOKEN`, or reload the page to sign in."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    async def _log_in(self, request: Request) -> Response:
        form = parse_qs((await read_body(request, limit=10_000)).decode(errors="replace"))
        token = form.get("token", [""])[0].strip()
        if (cookie := self.sessions.start(token)) is None:
            return _login_page("This server does not know that token.")
        if self.has_team and self.sessions.holders[token] is None:
            return _login_page("That token is for the API: sign in with your own.")
        self.sessions.end(request)
        response = RedirectResponse("./", 303)
        set_cookie(request, response, COOKIE, cookie, lasting=False)
        return response

    def _log_out(self, request: Request) -> Response:
        self.sessions.end(request)
        response = answer({})
        for name in [COOKIE] if self.has_team else [COOKIE, REVIEWER_COOKIE]:
            set_cookie(request, response, name, "", lasting=False)
        return response


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` to HTTPS and loopback only, and `Origin` elsewhere. Programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _login_page(problem: str) -> Response:
    page = Template(files("hf_icd.app").joinpath("static/login.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(problem=problem), 401, {"WWW-Authenticate": "Bearer"})
