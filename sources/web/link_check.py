"""Whether web links still lead somewhere."""

import asyncio
from collections import defaultdict

from yarl import URL

from ...support.settings import Settings
from .client import FetchFailed, Unreachable, open_client

SITES_AT_ONCE = 8


def check_links(urls: list[str], settings: Settings) -> dict[str, tuple[bool, str]]:
    """For each link that gave no page: whether it is dead, rather than busy or guarded, and why."""
    faults: dict[str, tuple[bool, str]] = {}
    sites: dict[URL, list[str]] = defaultdict(list)
    for url in urls:
        try:
            sites[URL(url).origin()].append(url)
        except ValueError:
            faults[url] = (True, "it is not a valid address")

    async def check_site(origin: URL, turn: asyncio.Semaphore) -> None:
        async with turn, open_client(origin, settings.cache("web")) as client:

            async def check(url: str) -> None:
                try:
                    await client.get(URL(url).with_fragment(None), polite=False)
                except FetchFailed as failure:
                    faults[url] = (
                        isinstance(failure, Unreachable) or failure.is_gone,
                        str(failure),
                    )

            await asyncio.gather(*map(check, sites[origin]))

    async def check_all() -> None:
        turn = asyncio.Semaphore(SITES_AT_ONCE)
        await asyncio.gather(*(check_site(origin, turn) for origin in sites))

    asyncio.run(check_all())
    return faults
