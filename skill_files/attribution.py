"""The files that say who owns a skill and whose docs it quotes."""

import getpass
import subprocess
from urllib.parse import urlsplit

from ..sources.addresses import is_private_host
from ..sources.passages import Corpus

NOTICE_FILE, OWNERS_FILE = "NOTICE", "OWNERS"


def default_owner() -> str:
    for key in ("user.email", "user.name"):
        try:
            value = subprocess.run(
                ["git", "config", key], capture_output=True, text=True
            ).stdout.strip()
        except FileNotFoundError:
            break
        if value:
            return value
    return getpass.getuser()


def is_public_address(address: str) -> bool:
    """One that anyone can open: not a private host, and not behind a token."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return (
        parts.scheme in ("http", "https")
        and not parts.query
        and not is_private_host(parts.hostname or "")
    )


def notice(title: str, corpus: Corpus, quoted_pages: set[str]) -> str:
    pages = [page for page in corpus.pages if page.address in quoted_pages and not page.is_notes]
    places = [page.url for page in pages if is_public_address(page.url)]
    places += [
        f"the package {page.origin}" for page in pages if page.origin.startswith(("pypi:", "npm:"))
    ]
    lines = [
        "Examples and sentences in this skill are quoted or adapted from the "
        f"documentation of {title}."
    ]
    if places:
        lines += ["", "Sources:", *(f"- {place}" for place in dict.fromkeys(places))]
    if corpus.licences:
        lines += [
            "",
            "Its licence begins:",
            *(f"- {licence}" for licence in dict.fromkeys(corpus.licences)),
        ]
    return "\n".join(lines) + "\n"
