"""The review page: static files, whose script calls the review routes."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import FastAPI, Response
from starlette.exceptions import HTTPException

# Not from `mimetypes`, which on Windows may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def add_page(app: FastAPI) -> None:
    """Serve the page at `/`, and its scripts and styles below `/static/`."""
    folder = files("hf_icd.app").joinpath("static")
    contents = {file.name: file.read_bytes() for file in folder.iterdir() if PurePath(file.name).suffix in _TYPES}

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return Response(contents["review.html"], media_type=_TYPES[".html"])

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in contents or name.endswith(".html"):
            raise HTTPException(404)
        return Response(contents[name], media_type=_TYPES[PurePath(name).suffix])
