"""The shipped code book, and what a first use shows."""

import gzip
import json

import pytest
from transformers.utils import logging

from hf_icd.builtin import guidelines, shipped_book
from hf_icd.builtin.compiling import compile_book
from hf_icd.builtin.progress import building
from hf_icd.data.catalogs.shipped import english_names, shipped_terminology
from hf_icd.runtime.core.collector import collector_paused


def test_the_shipped_book_is_what_the_sources_compile_to():
    packed = shipped_book.shipped_book()
    assert packed, "Run dataset_scripts/build_book.py."
    with collector_paused():
        fresh = compile_book(shipped_terminology(), "en").pack()
        shipped, compiled = (json.loads(gzip.decompress(own)) for own in (packed, fresh))
    assert [name for name in compiled if compiled[name] != shipped[name]] == []
    assert [*shipped_book.shipped_names().items()] == [*english_names().items()]


@pytest.mark.parametrize("fault", ["damaged", "missing", "record", "sources"])
def test_a_book_that_can_t_be_trusted_is_compiled_again(fault, tmp_path, monkeypatch):
    for name in ("BOOK_FILE", "NAMES_FILE", "RECORD_FILE"):
        monkeypatch.setattr(shipped_book, name, tmp_path / name)
    monkeypatch.setattr(guidelines, "_packed", lambda *_: b"compiled")
    shipped_book.ship_book(b"shipped", {"I10": ["HTN"]})
    assert shipped_book.shipped_names() == {"I10": ["HTN"]}
    assert guidelines._shipped.__wrapped__("en") == b"shipped"
    if fault == "damaged":
        shipped_book.BOOK_FILE.write_bytes(b"shipp")
    elif fault == "missing":
        shipped_book.BOOK_FILE.unlink()
    elif fault == "record":
        shipped_book.RECORD_FILE.write_text("{")
    else:
        (tmp_path / "tabular.xml").write_text("<another/>")
        monkeypatch.setattr(shipped_book, "builtin_catalog_file", lambda: tmp_path / "tabular.xml")
    assert guidelines._shipped.__wrapped__("en") == b"compiled"
    assert shipped_book.shipped_names() is None


@pytest.mark.parametrize("is_enabled", [True, False])
def test_each_step_of_a_build_is_announced_unless_progress_bars_are_off(is_enabled, capsys, monkeypatch):
    monkeypatch.setattr(logging, "_tqdm_active", is_enabled)
    with building("the coder", 2) as step:
        step("reading")
        step("indexing")
    lines = [f"Building the coder, which happens once ({own}." for own in ("1 of 2): reading", "2 of 2): indexing")]
    printed = capsys.readouterr()
    assert (printed.out, printed.err.splitlines()) == ("", lines * is_enabled)
