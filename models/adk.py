"""The gateway as an ADK model."""

from collections.abc import AsyncGenerator
from dataclasses import replace

from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types
from pydantic import ConfigDict, SkipValidation

from .faults import ModelFault
from .gateway import Gateway
from .requests import Request, messages_of

NO_USABLE_REPLY = "\0"
"""What an agent outputs when its call failed, so that the workflow can go on without it."""


class GatewayLlm(BaseLlm):
    """Answers one agent's turn.

    `form` holds its instructions, its examples and the reply's shape.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    gateway: Gateway
    form: SkipValidation[Request]

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        question = "".join(part.text or "" for part in llm_request.contents[-1].parts or [])
        request = replace(
            self.form, messages=[*self.form.messages, *messages_of([("user", question)])]
        )
        try:
            text = (await self.gateway.ask(self.model, request)).text
        except ModelFault as fault:
            text = f"{NO_USABLE_REPLY}{fault.cause}"
        yield LlmResponse(
            content=types.Content(role="model", parts=[types.Part(text=text or NO_USABLE_REPLY)])
        )
