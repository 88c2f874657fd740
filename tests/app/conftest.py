import pytest

from tests.app.support import Client, KeywordCoder, Reviewer, running


@pytest.fixture(scope="session")
def coder():
    return KeywordCoder()


@pytest.fixture(scope="session")
def url(coder):
    """One server for most tests, which stay apart as reviewers do."""
    with running(coder) as url:
        yield url


@pytest.fixture
def client(url):
    with Client(url) as client:
        yield client


@pytest.fixture
def reviewer(url):
    with Reviewer(url) as reviewer:
        yield reviewer
