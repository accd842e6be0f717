"""The one way to a model, for ADK agents and Inspect tasks alike: cached, retried and budgeted."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Self

import diskcache
from inspect_ai.model import GenerateConfig, Model, ModelOutput, ResponseSchema, get_model

from ..support.errors import BadInput, SkillforgeError, Unavailable
from ..support.secrets import scrub
from ..support.settings import Settings
from .choice import EMBEDDED, choose_roles, embedded_choice, is_embedded, is_small
from .embedded.provider import EmbeddedAPI
from .faults import Fault, ModelFault, UnusableReply
from .queues import Pace, Pool, PrefixQueue
from .requests import Reply, Request, messages_of
from .spend import Budget, Spent

ATTEMPTS = 10
FIRST_CONTACT_ATTEMPTS = 4
EMBEDDED_ATTEMPTS = 2
# Retrying stops early once it has become dear.
MOST_WASTED_TOKENS = 40_000
MOST_WASTED_SECONDS = 900
_PROBE = Request(messages_of([("user", "Reply with OK.")]), max_tokens=8)
_SDKS_THAT_RETRY = ("openai", "openai-api", "anthropic", "ollama")


@dataclass
class _Line:
    """The connection to one model."""

    model: Model
    queue: PrefixQueue | Pool
    has_answered: bool = False
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Gateway:
    """One run's access to its models."""

    def __init__(self, settings: Settings, recorded: Mapping[str, str] | None = None) -> None:
        self.settings = settings
        self.roles = choose_roles(settings, recorded)
        self.budget = Budget(settings)
        self.cache = diskcache.Cache(settings.cache("replies"))
        self.stopped: SkillforgeError | None = None
        """Why no further call can be made."""
        self.oldest_usable = 0.0
        """Replies from before this time are asked for again."""
        self.pace = Pace(settings.requests_per_minute)
        self._lines: dict[str, _Line] = {}
        self._asking: dict[str, asyncio.Lock] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for line in self._lines.values():
            await line.model.api.aclose()
        self.cache.close()

    def is_small(self, name: str) -> bool:
        return is_small(name, self.settings)

    def model(self, name: str) -> Model:
        return self._line(name).model

    def adopt(self, name: str, model: Model) -> None:
        """Uses a model that Inspect has set up, with its own address and options."""
        self._lines[name] = _Line(
            model, PrefixQueue() if is_embedded(name) else Pool(self.settings.connections)
        )

    def _line(self, name: str) -> _Line:
        if name not in self._lines:
            self.adopt(name, _connect(name, self.settings))
        return self._lines[name]

    def turn(self, name: str) -> AbstractAsyncContextManager[Any]:
        """A place among the calls that a model takes at once."""
        return self._line(name).queue.turn("")

    async def ask(self, name: str, request: Request) -> Reply:
        """Raises ModelFault if this call fails, and another error if every call would."""
        key = request.key(name)
        try:
            async with self._asking.setdefault(key, asyncio.Lock()):  # twins wait for one reply
                stored: Any = self.cache.get(key)
                if isinstance(stored, UnusableReply):
                    raise stored
                if (
                    stored
                    and (reply := Reply.model_validate_json(stored)).made_at >= self.oldest_usable
                ):
                    return reply
                try:
                    reply = await self.ask_afresh(name, request)
                except UnusableReply as fault:
                    if is_embedded(name):  # it is deterministic: asking again would only take time
                        self.cache.set(key, fault)
                    raise
                self.cache.set(key, reply.model_dump_json())
                return reply
        finally:
            self._asking.pop(key, None)

    async def ask_afresh(
        self, name: str, request: Request, schema: ResponseSchema | None = None
    ) -> Reply:
        """Past the cache. `schema` is one that another program asked for."""
        problem, wasted = "", 0
        for attempt in range(1, 1 + (EMBEDDED_ATTEMPTS if is_embedded(name) else ATTEMPTS)):
            if wasted > MOST_WASTED_TOKENS:
                break
            config = request.config(name, self.is_small(name), attempt)
            config.response_schema = schema or config.response_schema
            output, seconds = await self._send(name, request, config)
            tokens = output.usage.total_tokens if output.usage else 0
            try:
                text = request.answer(output)
            except ValueError as error:
                problem, wasted = str(error).partition("\n")[0], wasted + tokens
                continue
            return Reply(
                text=text, output=output, tokens=tokens, seconds=seconds, made_at=time.time()
            )
        raise UnusableReply(
            f"{name} gave no usable reply: {problem}.", "Run again, or choose another --model."
        )

    async def _send(
        self, name: str, request: Request, config: GenerateConfig
    ) -> tuple[ModelOutput, float]:
        """The provider's reply and its seconds, after any retries."""
        line = self._line(name)
        try:
            result = await self._retried(name, request, config, ATTEMPTS)
            if not isinstance(result, Fault):
                return result
            if result.is_transient:
                async with line.probing:  # is it this request, or the whole service?
                    probe = _PROBE.config(name, self.is_small(name), 1)
                    if isinstance(
                        await self._retried(name, _PROBE, probe, FIRST_CONTACT_ATTEMPTS), Fault
                    ):
                        raise result.outage(name)
        except SkillforgeError as error:
            self.stopped = self.stopped or error
            raise
        raise ModelFault(f"{name} failed: {result.said}.", "Run again, or choose another --model.")

    async def _retried(
        self, name: str, request: Request, config: GenerateConfig, attempts: int
    ) -> tuple[ModelOutput, float] | Fault:
        line, attempt = self._line(name), 0
        while True:
            attempt += 1
            try:
                return await self._once(name, request, config)
            except SkillforgeError:
                raise
            except Exception as error:  # each provider's SDK has errors of its own
                fault = Fault.of(error)
            if fatal := fault.fatal(name):
                raise fatal
            is_silent = fault.status is None and not line.has_answered
            waited = attempt * (config.attempt_timeout or self.settings.timeout) * fault.is_timeout
            if (
                not fault.is_transient
                or attempt >= (FIRST_CONTACT_ATTEMPTS if is_silent else attempts)
                or waited >= MOST_WASTED_SECONDS
            ):
                return fault
            await asyncio.sleep(fault.pause(attempt))

    async def _once(
        self, name: str, request: Request, config: GenerateConfig
    ) -> tuple[ModelOutput, float]:
        line, prompt = self._line(name), request.text
        async with (
            line.queue.turn(prompt),
            self.budget.hold(name, len(prompt) // 3, config.max_tokens or 0),
        ):
            if self.stopped:
                raise type(self.stopped)(self.stopped.cause, self.stopped.fix)
            if isinstance(line.model.api, EmbeddedAPI):
                await line.model.api.start()
            await self.pace.wait()
            started = time.monotonic()
            output = await line.model.generate(
                list(request.messages), list(request.tools), config=config
            )
            line.has_answered = True
            self.budget.add(_spent_on(name, prompt, output))
            return output, time.monotonic() - started


def _spent_on(name: str, prompt: str, output: ModelOutput) -> Spent:
    if not (usage := output.usage):
        return Spent.on(name, len(prompt) // 3, len(output.completion) // 3)
    cached = usage.input_tokens_cache_read or 0
    read = usage.input_tokens + cached + (usage.input_tokens_cache_write or 0)
    return Spent.on(name, read, max(usage.total_tokens - read, usage.output_tokens), cached)


def _connect(name: str, settings: Settings) -> Model:
    # Retries are the gateway's: Inspect's start at three seconds, and the SDKs' bypass the pace.
    config = GenerateConfig(max_retries=0, max_connections=settings.connections)
    if is_embedded(name):
        return get_model(
            f"{EMBEDDED}/{embedded_choice(name)}",
            config=config,
            memoize=False,
            folder=str(settings.cache("models")),
        )
    config.attempt_timeout = settings.timeout
    options: dict[str, Any] = (
        {"max_retries": 0} if name.partition("/")[0] in _SDKS_THAT_RETRY else {}
    )
    try:
        return get_model(name, config=config, memoize=False, **options)
    except ValueError as error:
        raise BadInput(
            f"'{name}' is not a model: {scrub(str(error))}", "Check the name given to --model."
        ) from error
    except Exception as error:  # Inspect's error for a missing key or package is not public
        said = re.sub(r"\[/?(?:bold|blue)[\w ]*\]|ERROR: ", "", scrub(str(error)))
        raise Unavailable(
            f"Cannot use {name}: {said}", "Set that, or choose another --model."
        ) from error
