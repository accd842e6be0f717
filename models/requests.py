"""A question for a model, and its answer, whatever the provider."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jsonref
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
)
from inspect_ai.tool import ToolInfo
from inspect_ai.util import JSONSchema
from pydantic import BaseModel

from ..support.files import digest
from .choice import is_embedded

# A hosted model's limit covers its reasoning too.
REASONING_TOKENS = 8192
_ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


def messages_of(turns: Sequence[tuple[str, str]]) -> list[ChatMessage]:
    return [_ROLES[role](content=text) for role, text in turns]


class Reply(BaseModel):
    text: str
    """The answer alone: the choice, or the JSON without anything around it."""
    output: ModelOutput
    tokens: int
    seconds: float
    made_at: float


@dataclass(frozen=True)
class Request:
    messages: Sequence[ChatMessage]
    max_tokens: int
    schema: type[BaseModel] | None = None
    choices: Sequence[str] = ()
    grammar: str = ""
    """A llama.cpp grammar that the embedded model is held to; others follow the prompt alone."""
    tools: Sequence[ToolInfo] = ()
    epoch: int = 1
    timeout: int | None = None
    """Seconds for a hosted model, in place of the setting."""

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    def key(self, model: str) -> str:
        # Ids of messages and tool calls differ between runs; the rest decides the reply.
        turns = [
            [
                message.role,
                message.text,
                [
                    (call.function, call.arguments)
                    for call in getattr(message, "tool_calls", None) or []
                ],
            ]
            for message in self.messages
        ]
        tools = [tool.model_dump() for tool in self.tools]
        shape = [self.max_tokens, self._json_schema(), self.grammar, tools, self.epoch]
        return digest(model, json.dumps([turns, shape]))

    def _json_schema(self) -> dict[str, Any] | None:
        if self.choices:
            choice = {"type": "string", "enum": list(self.choices)}
            return {"type": "object", "properties": {"choice": choice}, "required": ["choice"]}
        if self.schema is None:
            return None
        return jsonref.replace_refs(self.schema.model_json_schema(), proxies=False)  # pyright: ignore

    def config(self, model: str, is_small: bool, attempt: int) -> GenerateConfig:
        """Gemini from 3.6 on rejects sampling options, so only small models are sent any."""
        config = GenerateConfig(
            max_tokens=(self.max_tokens + (0 if is_small else REASONING_TOKENS)) * min(attempt, 2)
        )
        config.attempt_timeout = None if is_embedded(model) else self.timeout
        if is_small:
            config.temperature, config.seed = (0 if self.epoch == 1 else 0.6), self.epoch
            # Greedy decoding would repeat a loop that ran into the limit.
            config.frequency_penalty = 0.5 if attempt > 1 else None
        grammar = (
            "root ::= " + " | ".join(map(json.dumps, self.choices))
            if self.choices
            else self.grammar
        )
        if grammar and is_embedded(model):
            config.extra_body = {"grammar": grammar}
        elif schema := self._json_schema():
            config.response_schema = ResponseSchema(
                name="reply", json_schema=JSONSchema.model_validate(schema)
            )
        return config

    def answer(self, output: ModelOutput) -> str:
        """Raises ValueError if the reply is refused, cut short, empty or not in the asked form."""
        if output.empty or output.stop_reason in ("content_filter", "model_length"):
            raise ValueError("the model refused, or the prompt is too long for it")
        text = output.completion.strip()
        if self.choices or self.schema:
            if text in self.choices:
                return text
            value, _ = json.JSONDecoder().raw_decode(text, max(text.find("{"), 0))
            if self.schema:
                return self.schema.model_validate(value).model_dump_json()
            if not isinstance(value, dict) or value.get("choice") not in self.choices:
                raise ValueError("the reply is none of the choices")
            return value["choice"]
        if output.stop_reason == "max_tokens":
            raise ValueError("the reply was cut short")
        if any(call.parse_error for call in output.message.tool_calls or []):
            raise ValueError("a tool call is malformed")
        return text
