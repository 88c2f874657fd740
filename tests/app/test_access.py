import pytest

from tests.app.support import NOTE, TEAM, Client, Reviewer, running

TOKEN = "open+sesame"


@pytest.fixture(scope="module")
def guarded():
    with running(token=TOKEN) as url:
        yield url


@pytest.mark.parametrize("path", ["/", "/codes?q=a", "/openapi.json", "/review/session"])
def test_the_page_and_the_api_need_the_token(guarded, path):
    client = Client(guarded)
    assert client.get(path).status_code == 401
    assert client.get(path, headers={"Authorization": "Bearer wröng"}).status_code == 401
    assert client.get(path, cookies={"hf_icd_access": "wrong"}).status_code == 401
    assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_signing_in_sets_a_cookie_that_is_not_the_token(guarded):
    client = Client(guarded)
    assert client.get("/health").ok
    assert client.post("/login", data={"token": "wrong"}).status_code == 401
    assert client.post("/predict", json={"inputs": NOTE}).status_code == 401
    cookie = client.post("/login", data={"token": TOKEN}, allow_redirects=False).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "sesame" not in cookie
    assert client.post("/predict", json={"inputs": NOTE}).ok


def test_signing_out_ends_the_session_on_the_server(guarded):
    client = Client(guarded)
    client.post("/login", data={"token": TOKEN})
    cookies = client.cookies.get_dict()
    assert Client(guarded).get("/", cookies=cookies).ok
    client.post("/logout")
    assert not client.cookies
    assert Client(guarded).get("/", cookies=cookies).status_code == 401


def test_a_guests_work_belongs_to_their_key(url, reviewer):
    reviewer.paste()
    reviewer.post("/logout")
    elsewhere = Reviewer(url)
    assert elsewhere.notes() == []
    assert "copy it again" in elsewhere.post("/review/session/key", json={"key": "x" * 43}).json()["error"]
    elsewhere.post("/review/session/key", json={"key": reviewer.session["key"]})
    assert [note["title"] for note in elsewhere.notes()] == [NOTE[:64] + "…"]


def test_beside_a_team_the_shared_token_opens_the_api_alone():
    with running(token=TOKEN, team=TEAM) as url:
        client = Client(url)
        assert "for the API" in client.post("/login", data={"token": TOKEN}).text
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        paths = ("/codes?q=a", "/", "/review/session", "/review/download")
        assert [client.get(path).status_code for path in paths] == [200, 401, 401, 401]


def test_without_a_token_only_loopback_names_are_answered(client, guarded):
    named = {"Host": "coder.example"}
    assert client.get("/health", headers=named).status_code == 403
    assert client.get("/health", headers={"Host": "localhost:7860"}).ok
    assert Client(guarded).get("/health", headers=named).ok


@pytest.mark.parametrize("headers", [{"Origin": "http://other.example"}, {"Sec-Fetch-Site": "same-site"}])
def test_a_page_of_another_site_cannot_send(client, headers):
    assert client.post("/predict", json={"inputs": NOTE}, headers=headers).status_code == 403
    assert client.post("/predict", json={"inputs": NOTE}, headers={"Origin": client.url}).ok


def test_only_the_pages_own_scripts_are_served_and_allowed(client):
    assert client.get("/static/review.js").headers["Content-Type"].startswith("text/javascript")
    assert "unsafe" not in client.get("/").headers["Content-Security-Policy"]
    assert client.get("/static/nothing.js").status_code == 404
    assert client.get("/docs").status_code == 404


def test_notes_are_kept_out_of_the_browsers_cache(reviewer):
    reviewer.paste()
    reviewer.finish()
    assert reviewer.get("/review/download").headers["Cache-Control"] == "no-store"


def test_a_space_may_be_framed_by_the_hub_and_keeps_its_cookie_there(client, monkeypatch):
    assert client.get("/").headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
    monkeypatch.setenv("SPACE_ID", "someone/coder")
    with running(any_host=True) as url:
        headers = Client(url).get("/review/session", headers={"Host": "coder.example"}).headers
    assert headers["Content-Security-Policy"].endswith("frame-ancestors 'self' https://huggingface.co")
    assert headers["Set-Cookie"].endswith("SameSite=none; Secure; Partitioned")
