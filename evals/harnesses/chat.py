"""`agent` and `inline`: progressive disclosure in a conversation, with no sandbox."""

import functools
import posixpath
from pathlib import Path
from typing import Any

from inspect_ai.model import ChatMessageTool
from inspect_ai.tool import ToolCall, ToolInfo, ToolParam, ToolParams

from ...models.faults import ModelFault
from ...models.requests import Reply, Request, messages_of
from ...skill_files.skill import Skill
from ...sources.search import Index
from ...support.prompts import render_prompt
from ..arms import Attempt, Job
from .competitors import everyday

PROMPTS = Path(__file__).parent.parent / "prompts"
MAX_TURNS = 12
MAX_FILE_CHARS = 100_000
SMALL_MODEL_CHARS = 12_000
"""Of one file; two fit into the embedded model's context."""
SEARCH_HITS = 3
_index = functools.lru_cache(maxsize=8)(Index)
NONE = "none"
_ONE_CODE_BLOCK = r'root ::= "\n"? "```" [a-z]* "\n" ([^`] | "`" [^`])+ "```" "\n"{0,2}'


def _tool(name: str, description: str, **parameters: str) -> ToolInfo:
    properties = {
        key: ToolParam(type="string", description=text) for key, text in parameters.items()
    }
    return ToolInfo(
        name=name,
        description=description,
        parameters=ToolParams(properties=properties, required=list(properties)),
    )


_LOAD = _tool("load_skill", "Returns a skill's instructions.", skill="The skill's name.")
_READ = _tool(
    "read_file",
    "Returns a file of a skill.",
    skill="The skill's name.",
    path="The path within the skill.",
)


async def converse(job: Job) -> Attempt:
    skill, setup = job.arm.skill, job.arm.setup
    is_preloaded = bool(skill) and (
        setup.harness == "inline" or bool(skill and skill.is_called_by_name)
    )
    choosable = (
        [*setup.competitors, *filter(None, [skill])]
        if setup.harness == "agent" and not is_preloaded
        else []
    )
    conversation = _Conversation(job, sorted(choosable, key=lambda skill: skill.name), is_preloaded)
    await (
        conversation.by_choices() if job.gateway.is_small(setup.model) else conversation.by_tools()
    )
    return conversation.attempt


class _Conversation:
    def __init__(self, job: Job, offered: list[Skill], is_preloaded: bool) -> None:
        self._job, self._skill, self._offered = job, job.arm.skill, offered
        self.attempt = Attempt(loaded=is_preloaded)

    async def _ask(self, messages: Any, max_tokens: int, **shape: Any) -> Reply:
        request = Request(
            messages,
            max_tokens,
            epoch=self._job.epoch,
            timeout=self._job.arm.suite.timeout_seconds,
            **shape,
        )
        reply = await self._job.gateway.ask(self._job.arm.setup.model, request)
        self.attempt.count(reply)
        self.attempt.messages = [*messages, reply.output.message]
        return reply

    def _prompt(self, name: str, **values: Any) -> Any:
        return messages_of(render_prompt(PROMPTS / f"{name}.md", prompt=self._job.prompt, **values))

    async def by_choices(self) -> None:
        """A small model cannot call tools, so each decision is a constrained choice."""
        skill, case = self._skill, self._job.case
        if skill and self._offered:
            names = [other.name for other in self._offered]
            examples = [
                (name, request)
                for name, (_, request) in everyday().items()
                if name in names and name != skill.name
            ]
            prompt = self._prompt(
                "choose_skill",
                offered=self._offered,
                examples=[*examples, *[(NONE, "Tell me a joke.")] * 2],
            )
            self.attempt.loaded = (
                await self._ask(prompt, 60, choices=[*names, NONE])
            ).text == skill.name
        if case is None:
            return
        loaded = []
        if skill and self.attempt.loaded:
            loaded.append(skill.body[:SMALL_MODEL_CHARS])
            if skill.references:
                chosen = await self._choose_reference(skill, loaded[0])
                self.attempt.opened = [chosen]
                loaded.append(skill.text(chosen)[:SMALL_MODEL_CHARS])
        wants_code = all(expectation.is_pattern for expectation in case.expectations)
        prompt = self._prompt(
            "solve", offered=[], loaded=loaded, form="code" if wants_code else "brief"
        )
        self.attempt.text = (
            await self._ask(
                prompt, 300 if wants_code else 500, grammar=_ONE_CODE_BLOCK * wants_code
            )
        ).text

    async def _choose_reference(self, skill: Skill, body: str) -> str:
        """An agent would search the folder, or try a second file.

        This model picks from a search's hits.
        """
        files = skill.references
        index = _index(tuple(skill.text(name) for name in files))
        hits = [files[place] for place in index.best(self._job.prompt, SEARCH_HITS)] or files
        if len(hits) == 1:
            return hits[0]
        prompt = self._prompt("choose_reference", body=body, hits=hits)
        return (await self._ask(prompt, 60, choices=hits)).text

    async def by_tools(self) -> None:
        skill = self._skill
        loaded = (
            [f"The skill `{skill.name}` is loaded:\n\n{skill.body}"]
            if skill and self.attempt.loaded
            else []
        )
        tools = (
            [_LOAD, _READ] if self._offered else [_READ] if skill and len(skill.files) > 1 else []
        )
        messages = self._prompt("solve", offered=self._offered, loaded=loaded, form="")
        for _ in range(MAX_TURNS):
            reply = await self._ask(messages, 4000, tools=tools)
            calls = reply.output.message.tool_calls
            if not calls:
                self.attempt.text = reply.text
                return
            # The model's own message goes back unchanged: it carries Gemini's thought signatures.
            results = [
                ChatMessageTool(
                    content=self._run(call), tool_call_id=call.id, function=call.function
                )
                for call in calls
            ]
            messages = [*messages, reply.output.message, *results]
            if self._job.case is None and self.attempt.loaded:
                return
        raise ModelFault(f"The solver gave no answer in {MAX_TURNS} turns.")

    def _run(self, call: ToolCall) -> str:
        known = {skill.name: skill for skill in [*self._offered, *filter(None, [self._skill])]}
        skill = known.get(str(call.arguments.get("skill")))
        if call.function not in (_LOAD.name, _READ.name) or skill is None:
            return "There is no such tool or skill."
        path = posixpath.normpath(str(call.arguments.get("path", skill.main))).removeprefix(
            f"{skill.name}/"
        )
        if path not in skill.files:
            return f"There is no such file. The skill has: {', '.join(skill.files)}"
        if skill is self._skill:
            self.attempt.loaded = True
            self.attempt.opened = [*self.attempt.opened, *[path] * (path != skill.main)]
        return (
            skill.body
            if path == skill.main
            else skill.files[path].decode(errors="replace")[:MAX_FILE_CHARS]
        )
