"""Reads any mix of sources into one corpus."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

from ..support.errors import BadInput, SkillforgeError
from ..support.files import digest
from ..support.secrets import without_credentials
from ..support.settings import Settings
from .folders import read_folder
from .passages import Corpus, Page, Skipped


def is_local(source: str) -> bool:
    return not re.match(r"https?://|git\+|pypi:|npm:", source)


def read_source(source: str, settings: Settings) -> Corpus:
    """Raises if the source cannot be read or holds no docs."""
    label = without_credentials(source)
    try:
        corpus = _dispatch(source, settings)
    except SkillforgeError as error:
        if is_local(source):
            raise
        raise type(error)(f"Cannot read {label}: {error.cause}", error.fix) from error
    if not corpus.pages:
        why = f" ({corpus.skipped[0].source}: {corpus.skipped[0].reason})" if corpus.skipped else ""
        raise BadInput(
            f"{label} holds no docs{why}.", "Name a folder or an address with the product's pages."
        )
    corpus.pages = [replace(page, origin=label) for page in corpus.pages]
    return corpus


def _dispatch(source: str, settings: Settings) -> Corpus:
    if is_local(source):
        path = Path(source).expanduser()
        if not source or not path.exists():
            raise BadInput(
                f"There is no file or folder '{without_credentials(source)}'.",
                "Name a path, a web address, git+URL, pypi:NAME or npm:NAME.",
            )
        return read_folder(path)
    # Imported here, so that reading a folder does not wait for them.
    if source.startswith("http"):
        from .web.crawl import read_site

        return read_site(source, settings)
    from . import packages

    if source.startswith("git+"):
        return packages.read_git(source.removeprefix("git+"))
    kind, _, name = source.partition(":")
    return packages.read_pypi(name) if kind == "pypi" else packages.read_npm(name)


class Reader:
    """Reads each source once, however many skills name it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._results: dict[str, Corpus | SkillforgeError] = {}

    def read(
        self, required: Sequence[str] = (), optional: Sequence[str] = (), notes: str | None = None
    ) -> Corpus:
        """An optional source that cannot be read is listed in `unread`; a required one raises."""
        sources = list(dict.fromkeys([*filter(None, [notes]), *optional, *required]))
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(copy_context().run, self._attempt, source) for source in sources]
        parts = []
        for source, job in zip(sources, jobs, strict=True):
            result = job.result()
            if isinstance(result, Corpus):
                pages = [replace(page, is_notes=source == notes) for page in result.pages]
                parts.append(replace(result, pages=pages))
            elif source in required or (source == notes and source not in optional):
                raise result
            else:
                label = without_credentials(source)
                reason = result.cause.removeprefix(f"Cannot read {label}: ")
                parts.append(Corpus(unread=[Skipped(label, reason)]))
        corpus = Corpus.merge(parts)
        corpus.pages = _with_distinct_ids(corpus.pages)
        return corpus

    def _attempt(self, source: str) -> Corpus | SkillforgeError:
        if source not in self._results:
            try:
                self._results[source] = read_source(source, self._settings)
            except SkillforgeError as error:
                self._results[source] = error
        return self._results[source]


def _with_distinct_ids(pages: list[Page]) -> list[Page]:
    """Two sources may each have an index.md."""
    seen: dict[str, int] = {}
    distinct = []
    for page in pages:
        seen[page.address] = seen.get(page.address, 0) + 1
        if (copy := seen[page.address]) > 1:
            passages = tuple(
                replace(passage, id=digest(passage.id, str(copy))[:12]) for passage in page.passages
            )
            page = replace(page, passages=passages)
        distinct.append(page)
    return distinct


def read_docs(*sources: str | Path, settings: Settings | None = None) -> Corpus:
    """What skillforge reads from these sources, and what it skips."""
    return Reader(settings or Settings.load()).read([str(source) for source in sources])
