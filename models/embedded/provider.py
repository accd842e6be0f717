"""`embedded` as an Inspect model provider."""

import asyncio
from pathlib import Path
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, get_model
from inspect_ai.tool import ToolChoice, ToolInfo

from ...support.settings import Settings
from ..choice import DEFAULT_REPOSITORY
from .server import endpoint


class EmbeddedAPI(ModelAPI):
    """Starts its server at the first call, so a run that is all in the cache never loads it."""

    def __init__(
        self,
        model_name: str = DEFAULT_REPOSITORY,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        folder: str | None = None,
    ) -> None:
        super().__init__(model_name, config=config or GenerateConfig())
        self._folder = Path(folder) if folder else Settings.load().cache("models")
        self._served: ModelAPI | None = None

    async def start(self) -> ModelAPI:
        if self._served is None:
            url, key = await asyncio.to_thread(endpoint, self.model_name, self._folder)
            self._served = get_model(
                "openai-api/embedded/model",
                base_url=url,
                api_key=key,
                memoize=False,
                client_timeout=3600,
                max_retries=0,
            ).api
        return self._served

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> Any:
        extra = {"chat_template_kwargs": {"enable_thinking": False}, **(config.extra_body or {})}
        return await (await self.start()).generate(
            input, tools, tool_choice, config.model_copy(update={"extra_body": extra})
        )

    async def aclose(self) -> None:
        if served := self._served:
            self._served = None
            await served.aclose()
