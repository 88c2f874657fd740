from functools import cache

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


@pytest.fixture(scope="session")
def coders():
    """Give a language's built-in coder of diagnoses and procedures."""
    return cache(lambda language: hf_icd.load_coder(language=language, task="all", edition=2026))
