import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import pytest
import requests

from hf_icd.app import api, messages, worker
from hf_icd.runtime.core.interface import CodeResult
from tests.app.support import NOTE, Client, wait_until


def predict(url, text=NOTE, **options):
    with Client(url) as client:
        return client.post("/predict", json={"inputs": text}, **options)


@contextmanager
def paused(coder):
    """Hold the model in the middle of a note, and give threads for clients."""
    coder.may_run.clear()
    with ThreadPoolExecutor(worker.MAX_REQUESTS + 3) as clients:
        try:
            yield clients
        finally:
            coder.may_run.set()


def test_takes_a_note_or_a_list_whatever_the_content_type(client, coder):
    assert client.post("/predict", data=json.dumps({"inputs": NOTE})).json() == coder(NOTE)
    body = {"inputs": [NOTE, ""], "parameters": {"threshold": 0}}
    assert client.post("/predict", json=body).json() == [coder(NOTE, threshold=0), []]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"inputs": "secret', 400, "Invalid JSON"),
        (b"", 400, "Invalid JSON"),
        (b'{"inputs": "secret\xff"}', 400, "Invalid JSON"),
        (b'{"inputs": "secret\\ud800"}', 400, "Invalid JSON"),
        pytest.param(b'{"inputs": ' + b"[" * 100_000, 400, "Invalid JSON", id="nested"),
        (b'["secret"]', 422, "object"),
        (b"{}", 422, "inputs: Field required"),
        (b'{"inputs": 3}', 422, "a string or a list of strings"),
        (b'{"inputs": ["secret", null]}', 422, "a string or a list of strings"),
        (b'{"inputs": "secret", "parameters": []}', 422, "parameters"),
        (b'{"inputs": "secret", "parameters": {"top_k": "3"}}', 422, "parameters.top_k"),
        (b'{"inputs": "secret", "parameters": {"top_k": true}}', 422, "parameters.top_k"),
        (b'{"inputs": "secret", "parameters": {"top_k": 0}}', 422, "parameters.top_k"),
        (b'{"inputs": "secret", "parameters": {"threshold": NaN}}', 422, "parameters.threshold"),
        (b'{"inputs": "secret", "parameters": {"topk": 3}}', 422, "parameters.topk"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause_and_without_its_text(client, body, status, cause):
    response = client.post("/predict", data=body)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert "secret" not in response.text


@pytest.mark.parametrize(
    ("count", "length", "limit"), [(1, 1_000_001, "1,000,000"), (3, 700_000, "2,000,000"), (257, 1, "256")]
)
def test_too_much_text_is_refused_with_the_limit(url, count, length, limit):
    response = predict(url, ["a" * length] * count)
    assert response.status_code == 413
    assert limit in response.json()["error"]


def test_the_longest_note_fits_even_when_all_of_it_is_escaped(url):
    assert predict(url, "😀" * 1_000_000).json() == []


@pytest.mark.parametrize("declares_length", [True, False])
def test_an_oversized_body_is_refused(client, declares_length):
    body = b" " * (messages.MAX_BODY_BYTES + 1)
    response = client.post("/predict", data=body if declares_length else iter([body]))
    assert response.status_code == 413
    assert "16,000,000 bytes" in response.json()["error"]


def test_a_body_that_never_arrives_gives_up_its_place(client, monkeypatch):
    monkeypatch.setattr(messages, "BODY_SECONDS", 0.05)
    request = client.prepare_request(requests.Request("POST", client.url + "/predict", data=b"{"))
    request.headers["Content-Length"] = "100"
    assert client.send(request, timeout=60).status_code == 408


def test_overload_gets_503_while_health_answers_and_the_line_is_served(url, client, coder):
    with paused(coder) as clients:
        futures = [clients.submit(predict, url) for _ in range(worker.MAX_REQUESTS + 3)]
        answered = as_completed(futures, timeout=60)
        for refusal in [next(answered).result() for _ in range(3)]:
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
        assert client.get("/health").json() == {"status": "ok"}
        assert client.get("/codes?q=fever").ok
    assert sum(future.result().ok for future in futures) == worker.MAX_REQUESTS
    assert predict(url).ok


def test_the_line_is_bounded_in_characters_too(url, coder, monkeypatch):
    monkeypatch.setattr(worker, "MAX_WAITING_CHARACTERS", len(NOTE) + 1)
    calls = coder.calls
    with paused(coder) as clients:
        first = clients.submit(predict, url)
        wait_until(lambda: coder.calls > calls)
        assert predict(url).status_code == 503
    assert first.result().ok


def test_a_note_whose_client_has_left_is_not_coded(url, client, coder):
    calls = coder.calls
    with paused(coder) as clients:
        clients.submit(predict, url)
        wait_until(lambda: coder.calls > calls)
        with pytest.raises(requests.Timeout):
            predict(url, timeout=0.3)
        for _ in range(5):  # Turns of the server's loop, in which it notices.
            client.get("/health")
    assert predict(url).ok
    assert coder.calls == calls + 2


def test_work_in_progress_stops_when_its_client_leaves(url):
    for _ in range(2):
        with pytest.raises(requests.Timeout):
            predict(url, "forever", timeout=0.2)
    assert predict(url, "fever").json()[0]["label"] == "R50.9"


def test_a_failure_is_logged_without_the_note(url, caplog, capfd):
    response = predict(url, "Mrs Secret will explode")
    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert "Secret" not in caplog.text + response.text + "".join(capfd.readouterr())


def test_codes_gives_entries_with_their_ancestors(client):
    assert client.get("/codes", params={"q": "nephropathy"}).json() == [
        {
            "label": "E11.21",
            "system": "icd10cm",
            "description": "Type 2 diabetes mellitus with diabetic nephropathy",
            "billable": True,
            "chapter": "E00-E89 Endocrine, nutritional and metabolic",
            "ancestors": [
                {"label": "E11", "description": "Type 2 diabetes mellitus"},
                {"label": "E11.2", "description": "Type 2 diabetes mellitus with kidney complications"},
            ],
        }
    ]
    assert [entry["label"] for entry in client.get("/codes?q=E11&billable=true&limit=1").json()] == ["E11.21"]
    assert client.get("/codes").json() == {"error": "query.q: Field required."}


def test_openapi_describes_the_public_routes_and_their_limits(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/codes", "/health"}
    assert f"{api.MAX_NOTES} notes" in paths["/predict"]["post"]["responses"]["413"]["description"]
    body = json.dumps(paths["/predict"]["post"]["requestBody"])
    assert "top_k" in body
    assert "$ref" not in body


def test_openapi_has_the_fields_of_the_pipelines_results(client):
    schema = client.get("/openapi.json").json()["components"]["schemas"]["SuggestedCode"]
    assert set(schema["properties"]) == set(CodeResult.__annotations__)
    assert set(schema["required"]) == CodeResult.__required_keys__
