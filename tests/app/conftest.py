import pytest

import hf_icd
from tests.app.browsing import chromium
from tests.app.support import Client, KeywordCoder, Reviewer, running


@pytest.fixture(scope="session")
def coder():
    return KeywordCoder()


@pytest.fixture(scope="session")
def url(coder):
    """One server for most tests, which stay apart as reviewers do."""
    with running(coder) as url:
        yield url


@pytest.fixture(scope="session")
def builtin_url():
    with running(hf_icd.load_coder()) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def client(url):
    with Client(url) as client:
        yield client


@pytest.fixture
def reviewer(url):
    with Reviewer(url) as reviewer:
        yield reviewer
