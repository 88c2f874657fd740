"""The routes for other systems."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator
from pydantic_core import PydanticCustomError
from starlette.exceptions import HTTPException

from hf_icd.app.codebook import Codebook, CodeEntry
from hf_icd.app.messages import MAX_BODY_BYTES, Message, answer, read_body
from hf_icd.app.worker import MAX_REQUESTS, MAX_WAITING_CHARACTERS, Worker
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import MAX_CHARACTERS, check_note

MAX_NOTES = 256
MAX_REQUEST_CHARACTERS = 2_000_000


class Parameters(Message):
    top_k: int | None = Field(None, ge=1, description="Give up to this many codes, whatever the model's threshold.")
    threshold: float | None = Field(None, ge=0, le=1, description="In place of the model's tuned threshold.")
    heuristic: str | None = Field(None, max_length=20, description="Reorder the codes by H1 to H7.")
    setting: str | None = Field(None, max_length=20, description="inpatient, outpatient, auto or mentions.")
    edition: int | str | None = Field(None, description="The fiscal year of ICD-10-CM, or a date of service.")


class PredictionRequest(Message):
    model_config = ConfigDict(title="Prediction")

    inputs: str | list[str] = Field(description="A note, or a list of notes.", examples=["Known hypertension."])
    parameters: Parameters | None = None

    @field_validator("inputs", mode="wrap")
    @classmethod
    def _name_both_forms(cls, value: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(value)
        except ValidationError:
            raise PydanticCustomError("inputs_type", "Input should be a string or a list of strings") from None


class Evidence(BaseModel):
    """Offsets count Unicode code points."""

    start: int
    end: int
    text: str
    status: str | None = Field(None, description="present, absent, uncertain, hypothetical, historical or family.")
    section: str | None = Field(None, description="The kind of section.")


class SuggestedCode(BaseModel):
    """One result of the pipeline."""

    # Before Python 3.12, pydantic can't describe `CodeResult` itself.

    label: str
    score: float
    system: str
    billable: bool | None
    description: str
    evidence: list[Evidence]
    rank_score: float | None = Field(None, description="Only with a heuristic.")
    role: str | None = Field(None, description="With the guidelines on: principal, secondary or supplementary.")
    sequence: int | None = Field(None, description="The code's place on the claim, from 1.")
    reason: str | None = Field(None, description="Why a rule added, changed or left out the code.")
    confident: bool | None = Field(None, description="Whether the score reaches the model's threshold for precision.")


class Refusal(BaseModel):
    error: str


class Health(BaseModel):
    status: Literal["ok"]


def api_routes(coder: Any, worker: Worker, codebook: Codebook) -> APIRouter:
    router = APIRouter()

    @router.post(
        "/predict",
        response_model=list[SuggestedCode] | list[list[SuggestedCode]],
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": _body_schema()}}}},
        responses=_refusals(
            {
                400: "The body is not JSON.",
                413: f"Over {MAX_BODY_BYTES:,} bytes, {MAX_NOTES} notes, {MAX_CHARACTERS:,} characters in a note or "
                f"{MAX_REQUEST_CHARACTERS:,} in all.",
                503: f"The line is full: it holds {MAX_REQUESTS} requests or {MAX_WAITING_CHARACTERS:,} characters.",
            }
        ),
    )
    async def predict(request: Request) -> Response:
        """Suggest codes for a note, or for each note of a list."""
        with worker.place():
            body = PredictionRequest.model_validate_json(await read_body(request))
            parameters = body.parameters.model_dump(exclude_none=True) if body.parameters else {}
            return await worker.run(request, _size(body.inputs), lambda: answer(coder(body.inputs, **parameters)))

    @router.get("/codes", responses=_refusals({}))
    def codes(
        q: Annotated[str, Query(max_length=200, description="Words, the start of a code, or a code and then words.")],
        limit: Annotated[int, Query(ge=1, le=500)] = 20,
        billable: Annotated[bool, Query(description="Give only billable codes.")] = False,
    ) -> list[CodeEntry]:
        """Search the model's catalogue, best match first."""
        return codebook.search(q, limit, billable)

    @router.get("/health")
    async def health() -> Health:
        """Answer even while the model is busy. It needs no token."""
        return Health(status="ok")

    return router


def _size(inputs: str | list[str]) -> int:
    """Count a request's characters, and refuse it if it is too large."""
    notes = [inputs] if isinstance(inputs, str) else inputs
    if len(notes) > MAX_NOTES:
        raise HTTPException(413, f"The request has {len(notes):,} notes and the limit is {MAX_NOTES}: split it.")
    try:
        size = sum(len(check_note(note, f"The note at index {index}")) for index, note in enumerate(notes))
    except IcdError as error:
        raise HTTPException(413, str(error)) from None
    if size > MAX_REQUEST_CHARACTERS:
        message = f"The request has {size:,} characters and the limit is {MAX_REQUEST_CHARACTERS:,}: split it."
        raise HTTPException(413, message)
    return size


def _body_schema() -> dict[str, Any]:
    """FastAPI would read a declared body before the request has a place in the line, so this one is described here."""
    schema = PredictionRequest.model_json_schema()
    schema["properties"]["parameters"]["anyOf"][0] = schema.pop("$defs")["Parameters"]
    return schema


def _refusals(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    common = {401: "The server has a token, and it was not sent as a bearer token.", 422: "A wrong type or value."}
    return {status: {"model": Refusal, "description": cause} for status, cause in sorted((common | causes).items())}
