"""A Hub on the loopback interface, with as much of its API as a push and a load use."""

import base64
import hashlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

TOKEN = "hf_test"
_REPO = r"(?P<name>[^/]+/[^/]+)"
_API = rf"/api/(?:models|datasets)/{_REPO}"


@dataclass
class Repo:
    private: bool
    kind: str = "model"
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})

    @property
    def files(self):
        return self.commits[self.branches["main"]]

    def commit(self, files, branch="main"):
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha], self.branches[branch] = files, sha
        return sha


class Hub(ThreadingHTTPServer):
    """The user `ana` may write under `ana/`. `faults` maps a route's name to a status, or to None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.faults, self.requests = {}, {}, 0


class _Handler(BaseHTTPRequestHandler):
    routes = (
        ("POST", "/api/repos/create", "create"),
        ("POST", "/api/validate-yaml", "validate"),
        ("POST", rf"{_API}/branch/(?P<branch>.+)", "branch"),
        ("POST", rf"{_API}/preupload/(?P<revision>.+)", "preupload"),
        ("POST", rf"{_API}/commit/(?P<revision>.+)", "commit"),
        ("GET", rf"{_API}/tree/(?P<revision>[^/]+)", "tree"),
        ("GET", rf"{_API}(?:/revision/(?P<revision>.+))?", "info"),
        ("GET HEAD", rf"(?:/datasets)?/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<file>.+)", "resolve"),
    )

    def handle_request(self):
        self.server.requests += 1
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for methods, pattern, route in self.routes:
            if self.command in methods and (match := re.fullmatch(pattern, urlsplit(self.path).path)):
                return self.dispatch(route, {key: unquote(value) for key, value in match.groupdict().items() if value})
        return self.refuse(404, "EntryNotFound")

    do_GET = do_HEAD = do_POST = handle_request

    def dispatch(self, route, parts):
        if route in self.server.faults:
            status = self.server.faults[route]
            return status and self.refuse(status, "Fault")
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "POST" and not known:
            return self.reply({"error": "Invalid username or password."}, 401)
        if "name" in parts:
            self.name = parts.pop("name")
            self.repo = self.server.repos.get(self.name)
            if self.repo is None or (self.repo.private and not known):
                return self.refuse(404 if known else 401, "RepoNotFound")
            self.revision = parts.pop("revision", "main")
            self.sha = self.repo.branches.get(self.revision, self.revision)
            if self.sha not in self.repo.commits:
                return self.refuse(404, "RevisionNotFound")
            self.files = self.repo.commits[self.sha]
        return getattr(self, route)(**parts)

    def create(self):
        request = json.loads(self.body)
        name, kind = f"{request['organization'] or 'ana'}/{request['name']}", request.get("type", "model")
        if not name.startswith("ana/"):
            return self.reply({"error": "You don't have the rights to create a model under this namespace"}, 403)
        status = 409 if name in self.server.repos else 200
        private = request.get("private", request.get("visibility") == "private")  # Older clients send the first.
        self.server.repos.setdefault(name, Repo(private, kind))
        return self.reply({"url": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"}, status)

    def validate(self):
        self.reply({})

    def branch(self, branch):
        self.repo.branches.setdefault(branch, self.sha)
        self.reply({})

    def preupload(self):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        self.reply({"files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]})

    def commit(self):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "header" and value.get("parentCommit", self.sha) != self.sha:
                return self.refuse(412, "A commit has happened since")
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        sha = self.repo.commit(files, self.revision)
        return self.reply({"commitOid": sha, "commitUrl": f"{self.server.url}/{self.name}/commit/{sha}"})

    def info(self):
        siblings = [{"rfilename": name} for name in self.files]
        self.reply({"id": self.name, "sha": self.sha, "private": self.repo.private, "siblings": siblings})

    def tree(self):
        self.reply([{"type": "file", "path": n, "size": len(c), "oid": _etag(c)} for n, c in self.files.items()])

    def resolve(self, file):
        if file not in self.files:
            return self.reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.sha})
        return self.reply(self.files[file], 200, {"ETag": f'"{_etag(self.files[file])}"', "X-Repo-Commit": self.sha})

    def refuse(self, status, code):
        self.reply({"error": code}, status, {"X-Error-Code": code})

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in {"Content-Length": len(body), "Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    """Point the real client, with a token and an empty cache, at a new `Hub`. No other address can be reached."""
    import huggingface_hub
    import transformers.utils.hub
    from huggingface_hub import constants

    server = Hub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    look_up = socket.getaddrinfo

    def only_the_server(host, port, *arguments, **options):
        assert (host, port) == server.server_address, f"A request for {host} would have left the test."
        return look_up(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
    for name, value in {"HF_TOKEN": TOKEN, "NO_PROXY": "*", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub-cache")))
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", server.url)
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None)
    huggingface_hub.close_session()
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()
