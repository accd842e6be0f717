"""How much each page of some docs matters, from its place, its name and the links to it."""

import math
import posixpath
import re
from collections import Counter
from urllib.parse import urljoin

from .passages import Corpus

_STARTER = re.compile(
    r"(?i)quick.?start|get(?:ting)?.started|tutorial|first.steps|readme|guides?/[^/]+$"
)
_PERIPHERAL = re.compile(
    r"(?i)integrations?/|internals?\b|contribut|polic(?:y|ies)/|benchmark|changelog|release.notes|legacy|compatib"
    r"|troubleshoot|\bfaq\b|preview|experimental|_v\d|\._"
)


def _page_key(address: str) -> str:
    path = re.sub(r"^\w+://[^/]+|[#?].*", "", address)
    return re.sub(r"(?:/index)?(?:\.\w+)*$", "", posixpath.normpath("/" + path.lstrip("/")))


def _inbound_links(corpus: Corpus) -> Counter[str]:
    """By address, how many other pages link to each page."""
    named = {_page_key(page.url): page.address for page in corpus.pages if page.url}
    named |= {_page_key(page.address): page.address for page in corpus.pages}
    counts: Counter[str] = Counter()
    for page in corpus.pages:
        targets = set()
        for link in set(page.links):
            if "[" not in link:  # urljoin takes a bracket for a broken IPv6 address
                targets.add(named.get(_page_key(urljoin(f"/{page.address}", link))))
        counts.update(target for target in targets if target and target != page.address)
    return counts


def page_weights(corpus: Corpus) -> dict[str, float]:
    inbound = _inbound_links(corpus)
    most = math.log(2 + max(inbound.values(), default=0))
    weights = {}
    for place, page in enumerate(corpus.pages):
        weight = (
            0.6
            + 0.6 * math.log(1 + inbound[page.address]) / most
            + 0.1 * (1 - place / len(corpus.pages))
        )
        weight *= 1.25 if _STARTER.search(page.address) else 1
        weight *= 0.45 if _PERIPHERAL.search(f"{page.address} {page.title}") else 1
        weights[page.address] = weight * (3 if page.is_notes else 1)
    return weights
