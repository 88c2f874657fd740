"""A keyword coder that stands in for a model, a server on loopback, and a reviewer who calls it as the page does."""

import json
import re
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import requests

from hf_icd.app.application import create_app, server_of
from hf_icd.app.people import read_team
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
MODEL = ModelInfo("keywords", "test", "0" * 64, 0.5, "Test 1", "0.1.0", "en", ["icd10cm", "icd10pcs"])
NOTE = "Known hypertension and diabetes. No fever. Some cough. Wheezy at night."
CLAIM = (
    "A 70-year-old woman.\nAssessment:\n1. Hypertension.\n2. Chronic kidney disease stage 4.\n"
    "3. Probable pneumonia.\n4. Gout."
)
TOKENS = {name: f"{name}-0123456789abcdef" for name in ("Lea", "Ana", "Ben")}
TEAM = {"leads": {"Lea": TOKENS["Lea"]}, "coders": {"Ana": TOKENS["Ana"], "Ben": TOKENS["Ben"]}}
TABLE = b"id,text\na,Has a fever.\nb,Has hypertension.\n"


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
        with suppress(BaseException):  # As a finaliser would, this swallows the first attempt to stop it.
            while "forever" in inputs:
                pass
        while "forever" in inputs:
            pass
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
def running(coder=None, folder=None, team=None, **access):
    """Give the address of a server that runs in a thread."""
    with closing(Store(folder)) as store, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(coder or KeywordCoder(), MODEL, store, team=team and read_team(team), **access)
        server = server_of(app, log_config=None)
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
    """A guest, or with a `name` that member of `TEAM`."""

    def __init__(self, url, key=None, name=None):
        super().__init__(url)
        if key:
            self.headers["Cookie"] = f"hf_icd_reviewer={key}"
        if name:
            self.headers["Authorization"] = f"Bearer {TOKENS[name]}"
        self.session = self.get("/review/session").json()

    def notes(self, **filters):
        return self.get("/review/notes", params=filters).json()["notes"]

    def statuses(self):
        return {note["id"]: note["status"] for note in self.notes()}

    def take(self, after=0):
        number = self.post("/review/next", params={"after": after}).json()["number"]
        return number and self.open(number)

    def settle(self, number, reviewer):
        seen = self.get(f"/review/notes/{number}/reviews").json()["seen"]
        return self.post(f"/review/notes/{number}/settle", params={"reviewer": reviewer, "seen": seen})

    def paste(self, text=NOTE):
        self.number = self.post("/review/notes", json={"text": text}).json()["number"]
        return self.open(self.number)

    def upload(self, name, content, **columns):
        return self.post("/review/uploads", params={"name": name, **columns}, data=content)

    def open(self, number, **options):
        self.number = number
        return self.post(f"/review/notes/{number}/open", params=options).json()

    def do(self, action, code="", **more):
        return self.post(f"/review/notes/{self.number}", json={"do": action, "code": code, **more}).json()

    def finish(self, *codes):
        for code in codes:
            self.do("accept", code)
        self.do("reject_rest")
        assert self.do("finish")["finished"]

    def download(self):
        response = self.get("/review/download")
        self.post("/review/download/arrived", params={"receipt": response.headers.get("X-Receipt", 0)})
        return [json.loads(line) for line in response.text.splitlines()] if response.ok else []


def members(url):
    return [Reviewer(url, name=name) for name in TOKENS]


def copied(folder):
    """Do what `cat reviews/*/finished.jsonl` does."""
    paths = sorted(folder.glob("*/finished.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def faults(view):
    return {code["label"]: [fault["reason"] for fault in code["faults"]] for code in view["codes"] if code["faults"]}


def verdicts(view):
    return {code["label"]: code["verdict"] for code in view["codes"]}


def quotes(row):
    return [(m["code"], row["text"][s["start"] : s["end"]]) for m in row["evidence"] for s in m["spans"]]
