import pytest

import hf_icd
from hf_icd.runtime.guidelines.book import unpack_book


@pytest.fixture(scope="session")
def coder():
    """The built-in coder, in the edition of the tests' codes."""
    return hf_icd.load_coder(edition=2026)


@pytest.fixture(scope="session")
def book(coder):
    return unpack_book(coder.model.guidelines)
