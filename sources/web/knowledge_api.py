"""Google's Developer Knowledge API, which serves its doc pages as Markdown, twenty at a time."""

import asyncio
import os

import aiohttp
from yarl import URL

from ...support import progress

KEY_VARIABLE = "DEVELOPERKNOWLEDGE_API_KEY"
ENDPOINT_VARIABLE = "DEVELOPERKNOWLEDGE_BASE_URL"
ENDPOINT = "https://developerknowledge.googleapis.com/v1"
BATCH = 20
HOSTS = {
    "docs.cloud.google.com",
    "ai.google.dev",
    "firebase.google.com",
    "developers.google.com",
    "developer.android.com",
}


async def fetch(urls: list[URL]) -> dict[URL, str]:
    """The pages that the API has; the caller reads the rest from the site."""
    key = os.environ.get(KEY_VARIABLE)
    named = {
        f"documents/{url.host}{url.path.rstrip('/')}": url for url in urls if url.host in HOSTS
    }
    if not key or not named:
        return {}
    endpoint = os.environ.get(ENDPOINT_VARIABLE, ENDPOINT)
    pages: dict[URL, str] = {}
    names = list(named)

    async def get(session: aiohttp.ClientSession, batch: list[str]) -> None:
        query = [("names", name) for name in batch]
        try:
            async with session.get(
                f"{endpoint}/documents:batchGet", params=query, allow_redirects=False
            ) as reply:
                for document in (await reply.json()).get("documents", []):
                    if document.get("name") in named and document.get("content"):
                        pages[named[document["name"]]] = document["content"]
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            why = getattr(error, "status", type(error).__name__)
            progress.note(
                f"The Developer Knowledge API failed ({why}); reading {len(batch)} pages "
                "from the site."
            )

    timeout = aiohttp.ClientTimeout(total=60, connect=4)
    async with aiohttp.ClientSession(
        headers={"X-Goog-Api-Key": key}, timeout=timeout, raise_for_status=True, trust_env=True
    ) as session:
        await asyncio.gather(
            *(get(session, names[at : at + BATCH]) for at in range(0, len(names), BATCH))
        )
    return pages
