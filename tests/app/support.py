"""A keyword coder that stands in for a model, a server on loopback, and a reviewer who calls it as the page does."""

import json
import re
import socket
import threading
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import requests
import uvicorn

from hf_icd.app.application import create_app
from hf_icd.app.review import ModelInfo
from hf_icd.app.store import Store
from hf_icd.runtime.terminology.catalog import Catalog

CATALOG = Catalog(
    {
        "icd10cm": {
            "E10": "Type 1 diabetes mellitus",
            "E10.9": "Type 1 diabetes mellitus without complications",
            "E11": "Type 2 diabetes mellitus",
            "E11.2": "Type 2 diabetes mellitus with kidney complications",
            "E11.21": "Type 2 diabetes mellitus with diabetic nephropathy",
            "E11.9": "Type 2 diabetes mellitus without complications",
            "H81.0": "Ménière's disease",
            "I10": "Essential (primary) hypertension",
            "I15.0": "Renovascular hypertension",
            "J45.909": "Unspecified asthma, uncomplicated",
            "R05.9": "Cough, unspecified",
            "R50.9": "Fever, unspecified",
        },
        "icd10pcs": {"B020ZZZ": "Computerized Tomography of Brain"},
    },
    edition="Test 1",
    excludes={"E11": ["E10"], "R05": ["J40-J45", "R00-R09"]},
)
KEYWORDS = {"hypertension": ("I10", 0.9), "diabetes": ("E11", 0.8), "fever": ("R50.9", 0.6), "cough": ("R05.9", 0.2)}
MODEL = ModelInfo("keywords", "test", "0" * 64, 0.5, "Test 1", "0.1.0")
NOTE = "Known hypertension and diabetes. No fever. Some cough. Wheezy at night."


class KeywordCoder:
    model = SimpleNamespace(
        catalog=CATALOG, config=SimpleNamespace(code_systems=["icd10cm", "icd10pcs"], language="en")
    )

    def __init__(self):
        self.may_run, self.calls = threading.Event(), 0
        self.may_run.set()

    def __call__(self, inputs, threshold=0.5, **others):
        self.calls += 1
        assert self.may_run.wait(60)
        if isinstance(inputs, list):
            return [self(text, threshold) for text in inputs]
        if "explode" in inputs:
            raise RuntimeError(inputs)
        return [
            {
                "label": label,
                "score": score,
                "system": "icd10cm",
                "evidence": [{"start": m.start(), "end": m.end(), "text": m[0]} for m in re.finditer(word, inputs)],
            }
            for word, (label, score) in KEYWORDS.items()
            if word in inputs and score >= threshold
        ]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(coder=None, folder=None, **access):
    """Give the address of a server that runs in a thread."""
    with closing(Store(folder)) as store, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(coder or KeywordCoder(), MODEL, store, **access)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


class Client(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **{"timeout": 120} | options)


class Reviewer(Client):
    def __init__(self, url, key=None):
        super().__init__(url)
        if key:
            self.headers["Cookie"] = f"hf_icd_reviewer={key}"
        self.notes()

    def notes(self):
        return self.get("/review/notes").json()["notes"]

    def paste(self, text=NOTE):
        self.number = self.post("/review/notes", json={"text": text}).json()["number"]
        return self.open(self.number)

    def upload(self, name, content, **columns):
        return self.post("/review/uploads", params={"name": name, **columns}, data=content)

    def open(self, number):
        self.number = number
        return self.post(f"/review/notes/{number}/open").json()

    def do(self, action, code="", **more):
        return self.post(f"/review/notes/{self.number}", json={"do": action, "code": code, **more}).json()

    def finish(self):
        self.do("reject_rest")
        assert self.do("finish")["finished"]

    def download(self):
        response = self.get("/review/download")
        return [json.loads(line) for line in response.text.splitlines()] if response.ok else []


def verdicts(view):
    return {code["label"]: code["verdict"] for code in view["codes"]}


def quotes(row):
    return [(m["code"], row["text"][s["start"] : s["end"]]) for m in row["evidence"] for s in m["spans"]]
