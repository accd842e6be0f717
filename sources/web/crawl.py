"""Reads a site: by its llms.txt, else by its sitemap and the links under the starting path."""

import asyncio
import contextlib
import html
import re
import zlib
from collections import Counter
from pathlib import PurePosixPath

from yarl import URL

from ...support import progress
from ...support.errors import BadInput, Unavailable
from ...support.files import MAX_FILE_BYTES, digest
from ...support.secrets import without_credentials
from ...support.settings import Settings
from ..addresses import is_under
from ..formats.macros import Includes
from ..pages import SUFFIXES, add_page, read_document
from ..passages import Corpus, Document, Skipped
from . import knowledge_api
from .client import Client, FetchFailed, Response, open_client

MAX_SITEMAPS = 20
WAVE = 256
_ASSET = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|ico|webp|css|js|map|woff2?|ttf|zip|gz|tgz|whl|mp[34]|webm|xml)$"
)
_STARTER = re.compile(
    r"(?i)quick-?start|get(?:ting)?-started|overview|intro|install|tutorial|guide"
)
_MINOR = re.compile(
    r"(?i)release-notes|changelog|/blog/|/samples/|/reference/r(?:est|pc)/|/v\d+\.\d"
)
_SUFFIX_OF_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
}


def read_site(address: str, settings: Settings) -> Corpus:
    try:
        start = URL(address).with_fragment(None)
        start.origin()
    except ValueError as error:
        raise BadInput(
            f"'{without_credentials(address)}' is not a web address.", "Check it."
        ) from error

    async def crawl() -> Corpus:
        async with open_client(start, settings.cache("web")) as client:
            return await _Crawl(client, start, settings.max_pages).run()

    return asyncio.run(crawl())


class _Crawl:
    def __init__(self, client: Client, start: URL, max_pages: int) -> None:
        self._client, self._start, self._max_pages = client, start.with_user(None), max_pages
        self._corpus = Corpus()
        self._seen: set[URL] = set()
        self._waiting: list[URL] = []
        self._inbound: Counter[URL] = Counter()
        self._contents: set[str] = set()
        self._scopes: list[URL] = []
        self._has_markdown_twins = False

    async def run(self) -> Corpus:
        try:
            rules = await self._client.robots(self._start)
            if listed := await self._llms_txt():
                self._offer(listed)
            else:
                await self._begin(list(rules.sitemaps))
        except FetchFailed as failure:
            raise Unavailable(f"{failure}.", "Check the address and the network.") from failure
        tried = len(self._corpus.pages)
        while (
            self._waiting
            and (room := self._max_pages - len(self._corpus.pages)) > 0
            and tried < 3 * self._max_pages
        ):
            if self._scopes:
                self._waiting.sort(key=self._priority)
            size = min(room, WAVE)
            wave, self._waiting = self._waiting[:size], self._waiting[size:]
            await self._visit(wave)
            tried += len(wave)
            progress.step("Reading pages", tried, tried + min(len(self._waiting), room - len(wave)))
        if (
            not self._corpus.pages
            and self._corpus.skipped
            and (self._corpus.skipped[0].reason.startswith("HTTP") or self._corpus.missed)
        ):
            first = self._corpus.skipped[0]
            raise Unavailable(f"{first.source}: {first.reason}.", "Check the address.")
        if self._waiting:
            reason = (
                f"{len(self._waiting)} more pages lie past the limit of {self._max_pages} "
                "(max_pages)"
            )
            self._corpus.skipped.append(Skipped(without_credentials(str(self._start)), reason))
            self._corpus.missed += [without_credentials(str(self._start.origin()))]
        return self._corpus

    async def _llms_txt(self) -> list[URL]:
        """The pages that the site lists for models, where they lie under the starting path."""
        start = self._start
        if start.name == "llms.txt":
            return _links(start, self._parse(await self._client.get(start)))
        if PurePosixPath(start.name).suffix in SUFFIXES - {""}:
            return []
        for index in dict.fromkeys([start / "llms.txt", start.origin() / "llms.txt"]):
            with contextlib.suppress(FetchFailed, BadInput):
                response = await self._client.get(index)
                if "html" not in response.content_type:
                    links = _links(index, self._parse(response))
                    if under := [
                        url for url in links if _is_under(url, start) or index.parent == start
                    ]:
                        return under
        return []

    async def _begin(self, sitemaps: list[str]) -> None:
        start = self._start
        is_sitemap = start.name.endswith((".xml", ".xml.gz"))
        is_file = is_sitemap or PurePosixPath(start.name).suffix in SUFFIXES - {""}
        self._scopes = [start.parent if is_file else start]
        self._seen.add(start)
        if is_sitemap:
            await self._read_sitemaps([start])
            return
        twin = await self._markdown_twin(start)
        self._has_markdown_twins = bool(twin) or start.name.endswith(".md.txt")
        try:
            first = await self._client.get(start)
        except FetchFailed as failure:  # a section may have pages, but none of its own
            if not failure.is_gone:
                raise
            self._corpus.skipped += [Skipped(without_credentials(str(start)), str(failure))] * (
                not twin
            )
        else:
            landed = URL(first.url)
            if landed.origin() != start.origin() or (
                is_under(start.path, landed.path) and is_under(landed.path, start.path)
            ):
                self._scopes.append(landed.parent if is_file else landed)
            self._seen.add(landed)
            self._has_markdown_twins |= b"devsite" in first.body
            self._add(first, keep=not twin)  # only the HTML has the site's menu
        if twin:
            self._add(twin)
        usual = [self._scopes[0] / "sitemap.xml", self._start.origin() / "sitemap.xml"]
        await self._read_sitemaps([*_links(self._start, Document(links=sitemaps)), *usual])

    async def _read_sitemaps(self, sitemaps: list[URL]) -> None:
        read: set[URL] = set()
        while sitemaps and len(read) < MAX_SITEMAPS:
            if (sitemap := sitemaps.pop(0)) in read:
                continue
            read.add(sitemap)
            with contextlib.suppress(FetchFailed, zlib.error):
                body = (await self._client.get(sitemap)).body
                if body.startswith(b"\x1f\x8b"):
                    body = zlib.decompressobj(wbits=31).decompress(body, MAX_FILE_BYTES)
                found = re.findall(r"<loc>\s*([^<\s]+)\s*</loc>", body.decode(errors="replace"))
                urls = _links(sitemap, Document(links=[html.unescape(url) for url in found]))
                if b"<sitemapindex" in body:
                    sitemaps += urls
                else:
                    self._follow(urls)

    async def _visit(self, urls: list[URL]) -> None:
        served = await knowledge_api.fetch(urls)
        results = await asyncio.gather(
            *(self._get(url, served) for url in urls), return_exceptions=True
        )
        for url, result in zip(urls, results, strict=True):
            address = without_credentials(str(url))
            if isinstance(result, FetchFailed):
                self._corpus.skipped.append(Skipped(address, str(result)))
                if result.transient or "login wall" in str(result) or "robots.txt" in str(result):
                    self._corpus.missed.append(address)
            elif isinstance(result, BaseException):
                raise result
            elif self._scopes and not self._in_scope(URL(result.url)):
                self._corpus.skipped.append(
                    Skipped(address, "it redirects out of the starting path")
                )
                self._corpus.missed.append(address)
            else:
                self._add(result)

    async def _get(self, url: URL, served: dict[URL, str]) -> Response:
        if url in served:
            return Response(str(url), served[url].encode(), "text/markdown", None, {})
        twin = await self._markdown_twin(url) if self._has_markdown_twins else None
        return twin or await self._client.get(url)

    async def _markdown_twin(self, url: URL) -> Response | None:
        """Google serves each page as Markdown too, at PAGE.md.txt."""
        with contextlib.suppress(FetchFailed):
            if url.path.strip("/") and PurePosixPath(url.name).suffix not in SUFFIXES - {""}:
                twin = await self._client.get(url.with_path(url.path.rstrip("/") + ".md.txt"))
                if "html" not in twin.content_type:
                    return Response(
                        without_credentials(str(url)), twin.body, "text/markdown", twin.charset, {}
                    )
        return None

    def _parse(self, response: Response) -> Document:
        suffix = PurePosixPath(URL(response.url).name.removesuffix(".txt")).suffix.lower()
        suffix = _SUFFIX_OF_TYPE.get(response.content_type) or (
            suffix if suffix in SUFFIXES else ""
        )
        body = response.body
        if response.charset and suffix != ".pdf":
            with contextlib.suppress(LookupError):
                body = body.decode(response.charset, errors="replace").encode()
        includes = Includes()
        document = read_document(body, suffix, includes)
        document.dropped += includes.dropped
        return document

    def _add(self, response: Response, keep: bool = True) -> None:
        try:
            document = self._parse(response)
        except BadInput as error:
            self._corpus.skipped.append(Skipped(response.url, str(error)))
            if "404" not in error.cause:
                self._corpus.missed.append(response.url)
            return
        self._follow(_links(URL(response.url), document))
        content = digest(*(block.text for block in document.blocks))
        if keep and content not in self._contents:
            self._contents.add(content)
            document.url = response.url
            add_page(self._corpus, response.url, document)

    def _in_scope(self, url: URL) -> bool:
        return any(_is_under(url, scope) for scope in self._scopes)

    def _follow(self, urls: list[URL]) -> None:
        # Queries mostly select a language or a tab of the same page.
        pages = [
            url.with_query(None)
            for url in urls
            if self._in_scope(url) and not _ASSET.search(url.path)
        ]
        self._inbound.update(set(pages))
        self._offer(pages)

    def _offer(self, urls: list[URL]) -> None:
        fresh = [url for url in dict.fromkeys(urls) if url not in self._seen]
        self._seen.update(fresh)
        self._waiting += fresh

    def _priority(self, url: URL) -> tuple[bool, bool, int, int]:
        return (
            bool(_MINOR.search(url.path)),
            not _STARTER.search(url.name),
            -self._inbound[url],
            len(url.parts),
        )


def _is_under(url: URL, scope: URL) -> bool:
    same_site = (url.host, url.port) == (scope.host, scope.port)
    return same_site and is_under(url.path, scope.path)


def _links(base: URL, document: Document) -> list[URL]:
    urls = []
    for link in dict.fromkeys(document.links):
        with contextlib.suppress(ValueError):
            urls.append(base.join(URL(link.strip())).with_fragment(None))
    return urls
