"""Fail if a link in the built site leads nowhere, or if a page is missing from the sidebar."""

import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

SITE = Path(sys.argv[1]).resolve()


@cache
def parsed(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(page):
    return {tag["id"] for tag in parsed(page).select("[id]")}


def local_links(page):
    for tag in parsed(page).select("[href], [src]"):
        address = urlsplit(tag.get("href") or tag.get("src") or "")
        if not (address.scheme or address.netloc):
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            yield target, unquote(address.fragment)


pages = set(SITE.rglob("*.html"))
faults = [
    f"{page} is not in the sidebar"
    for page in pages - {target for target, _ in local_links(SITE / "index.html")}
]
faults += [
    f"{page} links to {target}#{anchor}"
    for page in pages
    for target, anchor in local_links(page)
    if not target.exists() or (anchor and target in pages and anchor not in anchors(target))
]
sys.exit("\n".join(sorted(set(faults))) or None)
