"""The manual's relative links lead to files and headings that exist."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PATTERNS = ("README.md", "CONTRIBUTING.md", "docs/*.md", "coded_notes/README.md", "model_cards/README.md")
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """Name each heading as GitHub does."""
    found = blocks(page)
    titles = [found[index + 1].children for index, block in enumerate(found) if block.type == "heading_open"]
    texts = ["".join(piece.content for piece in title) for title in titles]
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(page):
    pieces = [piece for block in blocks(page) for piece in block.children or ()]
    links = [link for piece in pieces if (link := piece.attrGet("href") or piece.attrGet("src"))]
    return [link for link in links if not urlsplit(link).scheme and not resolves(link, page)]


def resolves(link, page):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    (tmp_path / "page.md").write_text(
        "# The `top_k`, again\n\n```sh\n# comment\n```\n\n"
        "[a](#the-top_k-again) [b](page.md) [c](https://example.org/x) `[d](code.md)`\n"
        "[e](page.md#comment) [f](gone.md) ![g](gone.png)\n",
        encoding="utf-8",
    )
    assert broken_links(tmp_path / "page.md") == ["page.md#comment", "gone.md", "gone.png"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert broken_links(page) == []
