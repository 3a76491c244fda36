"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def dead_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'(?:src|href)="([^"]+)"', text):
        address = urlsplit(link)
        target = page.parent / unquote(address.path) if address.path else page
        if not address.scheme and (
            not target.exists() or (address.fragment and address.fragment not in anchors(target))
        ):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_link_is_dead(page):
    assert not list(dead_links(page))


def test_a_dead_link_is_found(tmp_path):
    links = '[a](#the-recipe-best) [b](#gone) [`c`](gone.md) [d](https://example.org) <img src="gone.png">'
    (page := tmp_path / "page.md").write_text(f"## The recipe `best`\n{links}\n```\n# gone\n```\n")
    assert list(dead_links(page)) == ["#gone", "gone.md", "gone.png"]
