"""Putting the API, the review routes and the page together behind one gate."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

import hf_icd
from hf_icd.app.access import Gate
from hf_icd.app.api import api_routes
from hf_icd.app.codebook import Codebook
from hf_icd.app.messages import refuse
from hf_icd.app.page import add_page
from hf_icd.app.review import ModelInfo
from hf_icd.app.review_routes import review_routes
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
) -> FastAPI:
    """Build the server over a pipeline. With neither `token` nor `any_host` it answers only to loopback names."""
    app = FastAPI(
        title="hf_icd",
        version=hf_icd.__version__,
        description="Suggests ICD-10 codes, each with its evidence, for a person to review.",
        docs_url=None,  # Both viewers load their scripts from another site.
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        exception_handlers=dict.fromkeys((HTTPException, IcdError, RequestValidationError, ValidationError), refuse),
    )
    worker, codebook = Worker(), Codebook.of(coder.model, catalog)
    app.include_router(api_routes(coder, worker, codebook))
    app.include_router(review_routes(coder, model, worker, codebook, store), include_in_schema=False)
    add_page(app, telemetry=_NO_TELEMETRY)
    app.add_middleware(Gate, token=token, any_host=any_host)
    return app
