"""Polite, cached fetching that a site cannot steer to a private address."""

import asyncio
import email.utils
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import diskcache
from aiohttp.abc import ResolveResult
from protego import Protego
from yarl import URL

from ...support.files import MAX_FILE_BYTES, digest
from ...support.secrets import scrub, without_credentials
from ..addresses import is_private_host

USER_AGENT = "skillforge"
CONNECTIONS = 16
MAX_REDIRECTS = 10
MAX_WAIT_SECONDS = 60
ATTEMPTS = 3
_TIMEOUT = aiohttp.ClientTimeout(total=120, connect=4, sock_read=10)


class FetchFailed(Exception):
    """The address gave no page. If `transient`, it may well have one."""

    def __init__(self, reason: str, transient: bool = False) -> None:
        super().__init__(reason)
        self.transient = transient
        self.is_gone = reason in ("HTTP 404", "HTTP 410")


class Unreachable(FetchFailed):
    """The host did not answer at all."""


@dataclass(frozen=True)
class Response:
    url: str
    body: bytes
    content_type: str
    charset: str | None
    validators: dict[str, str]


class _PublicResolver(aiohttp.ThreadedResolver):
    """Checks the very addresses that will be connected to, so that DNS cannot switch them."""

    def __init__(self, start: URL) -> None:
        super().__init__()
        self._start = start
        self._start_is_private: bool | None = None

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await super().resolve(host, port, family)
        private = any(is_private_host(result["host"]) for result in results)
        if host == self._start.host and self._start_is_private is None:
            self._start_is_private = private
        proxies = {proxy.proxy.host for proxy in aiohttp.helpers.proxies_from_env().values()}
        if (
            private
            and host not in proxies
            and not (host == self._start.host and self._start_is_private)
        ):
            raise OSError(f"{host} is a private address")
        return results


class Client:
    """Fetches for one source. Only the address that the user gave may be private."""

    def __init__(self, start: URL, session: aiohttp.ClientSession, cache: diskcache.Cache) -> None:
        self._start, self._session, self._cache = start, session, cache
        self._slots = asyncio.Semaphore(CONNECTIONS)
        self._robots: dict[URL, asyncio.Task[Protego]] = {}
        self._not_before = 0.0

    async def robots(self, url: URL) -> Protego:
        if url.origin() not in self._robots:
            self._robots[url.origin()] = asyncio.create_task(self._read_robots(url.origin()))
        return await self._robots[url.origin()]

    async def _read_robots(self, origin: URL) -> Protego:
        try:
            response = await self.get(origin / "robots.txt", polite=False)
        except FetchFailed as failure:
            if failure.transient:  # RFC 9309: rules that cannot be read forbid everything
                raise
            return Protego.parse("")
        return Protego.parse(response.body.decode(errors="replace"))

    async def get(self, url: URL, polite: bool = True) -> Response:
        for _ in range(MAX_REDIRECTS):
            if url.scheme not in ("http", "https") or not url.host:
                raise FetchFailed("not a web address")
            if url.origin() != self._start.origin() and is_private_host(url.host):
                raise FetchFailed("a private address")
            delay = 0.0
            if polite:
                rules = await self.robots(url)
                if not rules.can_fetch(str(url), USER_AGENT):
                    raise FetchFailed("robots.txt forbids it")
                delay = min(rules.crawl_delay(USER_AGENT) or 0, MAX_WAIT_SECONDS)
            async with self._slots:
                result = await self._request(url, delay)
            if isinstance(result, Response):
                return result
            url = result
        raise FetchFailed("too many redirects")

    async def _request(self, url: URL, delay: float) -> Response | URL:
        key = digest(str(url))
        cached = self._cache.get(key)
        known = cached if isinstance(cached, Response) else None
        headers = dict(known.validators) if known else {}
        if self._start.user and url.origin() == self._start.origin():
            headers["Authorization"] = aiohttp.encode_basic_auth(
                self._start.user, self._start.password or ""
            )
        status = 0
        for attempt in range(ATTEMPTS):
            while (wait := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._not_before = time.monotonic() + delay
            try:
                async with self._session.get(
                    url.with_user(None), headers=headers, allow_redirects=False
                ) as reply:
                    status = reply.status
                    if status == 304 and known:
                        return known
                    if 300 <= status < 400 and "Location" in reply.headers:
                        return url.join(URL(reply.headers["Location"]))
                    if status == 200:
                        response = await _download(reply, url)
                        if response.validators:
                            self._cache.set(key, response)
                        return response
                    if status != 429 and status < 500:
                        wall = status in (401, 403)
                        raise FetchFailed(f"{'a login wall, ' * wall}HTTP {status}")
                    wait = _retry_after(reply.headers.get("Retry-After", "")) or 0.2 * 2**attempt
            except (aiohttp.ClientError, TimeoutError, ValueError) as error:
                if isinstance(error, aiohttp.ServerDisconnectedError) and not attempt:
                    continue
                raise Unreachable(
                    scrub(str(error)) or "no answer in time", transient=True
                ) from error
            if wait > MAX_WAIT_SECONDS:
                break
            self._not_before = max(self._not_before, time.monotonic() + wait)
        raise FetchFailed(f"HTTP {status}", transient=True)


async def _download(reply: aiohttp.ClientResponse, url: URL) -> Response:
    body = bytearray()
    async for chunk in reply.content.iter_chunked(1 << 16):
        body += chunk
        if max(len(body), reply.content_length or 0) > MAX_FILE_BYTES:
            raise FetchFailed(f"over {MAX_FILE_BYTES // 10**6} MB")
    conditions = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    validators = {
        ask: reply.headers[told] for ask, told in conditions.items() if told in reply.headers
    }
    return Response(
        without_credentials(str(url)), bytes(body), reply.content_type, reply.charset, validators
    )


def _retry_after(header: str) -> float:
    if header.isdigit():
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else 0


@asynccontextmanager
async def open_client(start: URL, cache_dir: Path) -> AsyncIterator[Client]:
    connector = aiohttp.TCPConnector(resolver=_PublicResolver(start), limit=0)
    async with aiohttp.ClientSession(
        connector=connector, timeout=_TIMEOUT, headers={"User-Agent": USER_AGENT}, trust_env=True
    ) as session:
        with diskcache.Cache(cache_dir) as cache:
            yield Client(start, session, cache)
