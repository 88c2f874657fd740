"""Putting the API, the review routes and the page together behind one gate."""

import socket
from collections.abc import Mapping
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

import hf_icd
from hf_icd.app.access import Gate
from hf_icd.app.api import api_routes
from hf_icd.app.editions import Editions
from hf_icd.app.messages import refuse
from hf_icd.app.page import add_page
from hf_icd.app.people import Person
from hf_icd.app.queue_routes import queue_routes
from hf_icd.app.review import ModelInfo
from hf_icd.app.review_routes import review_routes
from hf_icd.app.session_routes import session_routes
from hf_icd.app.store import Store
from hf_icd.app.worker import Worker
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog

# FastAPI reports requests to OpenTelemetry wherever the process has it set up, and these requests hold notes.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def create_app(
    coder: Any,
    model: ModelInfo,
    store: Store,
    token: str | None = None,
    any_host: bool = False,
    catalog: Catalog | None = None,
    team: Mapping[str, Person] | None = None,
    editions: Editions | None = None,
) -> FastAPI:
    """Build the server over a pipeline. With no `token`, `team` or `any_host` it answers only to loopback names."""
    app = FastAPI(
        title="hf_icd",
        version=hf_icd.__version__,
        description="Suggests ICD-10 codes, each with its evidence, for a person to review.",
        docs_url=None,  # Both viewers load their scripts from another site.
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        exception_handlers=dict.fromkeys((HTTPException, IcdError, RequestValidationError, ValidationError), refuse),
    )
    app.state.worker = worker = Worker()
    editions = editions or Editions(coder.model, catalog=catalog)
    app.include_router(api_routes(coder, worker, editions.codebook()))
    for routes in (
        session_routes(model, editions, store),
        queue_routes(worker, editions, store),
        review_routes(coder, model, worker, editions, store),
    ):
        app.include_router(routes, prefix="/review", include_in_schema=False)
    add_page(app)
    app.add_middleware(Gate, token=token, any_host=any_host, team=team)
    return app


def server_of(app: FastAPI, **options: Any) -> uvicorn.Server:
    """Give a server that doesn't wait for the model when it is told to stop. `options` are uvicorn's."""

    class _Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.worker.close()
            await super().shutdown(sockets)

    # The access log would show what reviewers search for, and the names of their files.
    options |= {"access_log": False, "log_level": "warning", "ws": "none", "timeout_graceful_shutdown": 2}
    return _Server(uvicorn.Config(app, **options))
