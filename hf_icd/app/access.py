"""Who gets in, and what every answer carries."""

import hmac
import logging
import re
import traceback
from importlib.resources import files
from string import Template
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hf_icd.app.messages import answer, in_space, read_body, refuse, set_cookie

_COOKIE = "hf_icd_access"
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
# The browser itself then refuses to load anything from another site, whatever a later Gradio asks for.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; frame-ancestors 'self'"

logger = logging.getLogger(__name__)


class Gate:
    """The middleware that every request passes."""

    def __init__(self, app: ASGIApp, token: str | None, any_host: bool) -> None:
        self.app, self.token, self.any_host = app, token, any_host
        self.cookie = hmac.new((token or "").encode(), _COOKIE.encode(), "sha256").hexdigest()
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
                if not scope["path"].startswith(("/assets/", "/static/")):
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
        if self.token is None:
            # A site that points its own name at 127.0.0.1 would otherwise count as this one.
            if not self.any_host and not _LOOPBACK_HOST.fullmatch(request.headers.get("host", "")):
                raise HTTPException(403, "This server answers to localhost only: give it a token, or --no-token.")
            return None
        if path == "/login" and request.method == "POST":
            return await self._log_in(request, self.token)
        if path == "/health" or self._has_token(request, self.token):
            return None
        if path in ("/", "/login"):
            return _login_page("")
        message = "This server needs its token: send `Authorization: Bearer TOKEN`, or reload the page to sign in."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _has_token(self, request: Request, token: str) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        as_header = scheme.lower() == "bearer" and _same(given.strip(), token)
        return as_header or _same(request.cookies.get(_COOKIE, ""), self.cookie)

    async def _log_in(self, request: Request, token: str) -> Response:
        form = parse_qs((await read_body(request, limit=10_000)).decode(errors="replace"))
        if not _same(form.get("token", [""])[0].strip(), token):
            return _login_page("That is not this server's token.")
        response = RedirectResponse("./", 303)
        set_cookie(request, response, _COOKIE, self.cookie, lasting=False)
        return response


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` to HTTPS and loopback only, and `Origin` elsewhere. Programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _login_page(problem: str) -> Response:
    page = Template(files("hf_icd.app").joinpath("static/login.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(problem=problem), 401, {"WWW-Authenticate": "Bearer"})
