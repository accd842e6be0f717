"""Asking the run's models, each question as an ADK agent inside the current workflow node."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from google.adk.agents import LlmAgent
from google.adk.agents.context import Context
from pydantic import BaseModel

from ..models.adk import NO_USABLE_REPLY, GatewayLlm
from ..models.gateway import Gateway
from ..models.requests import Request, messages_of
from ..support import progress
from ..support.prompts import render_prompt

PROMPTS = Path(__file__).with_name("prompts")
ModelT = TypeVar("ModelT", bound=BaseModel)


def line_grammar(longest: int) -> str:
    """One line of plain words that starts with a capital."""
    return f'root ::= [A-Z] [^\\n`#*"<>\\[\\]]{{6,{longest}}} "\\n"?'


@dataclass(frozen=True)
class Crew:
    """Each method returns None if the model gave no usable reply."""

    context: Context
    gateway: Gateway
    role: Literal["writer", "critic"]

    @property
    def model(self) -> str:
        return getattr(self.gateway.roles, self.role)

    @property
    def is_small(self) -> bool:
        return self.gateway.is_small(self.model)

    async def line(self, prompt: str, longest: int, /, **values: Any) -> str | None:
        reply = await self._ask(
            prompt, values, max_tokens=20 + longest // 2, grammar=line_grammar(longest)
        )
        if reply is None:
            return None
        line = reply.partition("\n")[0].strip(' "')
        return line if len(line) < longest else None  # at the limit, it was cut off

    async def choice(self, prompt: str, choices: Sequence[str], /, **values: Any) -> str | None:
        return await self._ask(prompt, values, max_tokens=60, choices=choices)

    async def typed(
        self, prompt: str, schema: type[ModelT], max_tokens: int, /, **values: Any
    ) -> ModelT | None:
        reply = await self._ask(prompt, values, max_tokens=max_tokens, schema=schema)
        return None if reply is None else schema.model_validate_json(reply)

    async def _ask(self, prompt: str, values: dict[str, Any], **shape: Any) -> str | None:
        *preamble, (_, question) = render_prompt(PROMPTS / f"{prompt}.md", **values)
        form = Request(messages_of(preamble), **shape)
        agent = LlmAgent(
            name=prompt, model=GatewayLlm(model=self.model, gateway=self.gateway, form=form)
        )
        reply = str(await self.context.run_node(agent, question, use_sub_branch=True))
        if reply.startswith(NO_USABLE_REPLY):
            if not self.is_small:
                progress.note(f"Skipped one step ({prompt}): {reply[1:] or 'the reply was empty.'}")
            return None
        return reply
