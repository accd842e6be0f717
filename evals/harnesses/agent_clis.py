"""Real agent programs, driven by inspect-swe in a sandbox.

Their model calls come through the gateway.
"""

import asyncio
import json
import re
import shutil
import time
from pathlib import Path
from typing import Any

import inspect_swe
from inspect_ai.agent import Agent, AgentState
from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig, Model, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_ai.util import SandboxEnvironmentSpec, sandbox
from inspect_swe._util.sandbox import SANDBOX_INSTALL_DIR

from ...models.faults import ModelFault
from ...models.requests import Request
from ...skill_files.skill import Skill
from ...support.errors import SkillforgeError, Unavailable
from ..arms import Attempt, Job
from .bubblewrap import PROGRAMS as PROGRAM_FOLDER
from .bubblewrap import WORKSPACE, Mounts
from .programs import PROGRAMS, bubblewrap_works, docker_answers
from .whole_runs import DEFAULT_SECONDS, remembered

MAX_TURNS = 60
REPLY_TOKENS = 16_000
_MODULES = "/opt/agent/node_modules"


def sandbox_for(harness: str) -> SandboxEnvironmentSpec:
    """Never Inspect's `local` sandbox: there these programs overwrite the user's own settings."""
    if docker_answers():
        return SandboxEnvironmentSpec("docker", str(Path(__file__).with_name("compose.yaml")))
    if not bubblewrap_works():
        raise Unavailable(
            f"The {harness} harness needs a sandbox.",
            "Start Docker or, on Linux, install bubblewrap.",
        )
    program = PROGRAMS[harness]
    if not (path := program.path):
        raise Unavailable(
            f"`{program.command}` is not on PATH.",
            f"Run `npm install -g {program.package}`, or start Docker.",
        )
    modules = next(
        (folder for folder in reversed(path.parents) if folder.name == "node_modules"), None
    )
    inside = (
        f"{_MODULES}/{path.relative_to(modules)}" if modules else f"/opt/agent/{program.command}"
    )
    mounts = [(str(modules), _MODULES) if modules else (str(path), inside)]
    if node := shutil.which("node"):
        mounts.append((str(Path(node).resolve()), f"{PROGRAM_FOLDER}/node"))
    # inspect-swe looks for npm programs in a folder of its own, and would download them otherwise.
    places = [PROGRAM_FOLDER, f"{SANDBOX_INSTALL_DIR}/{harness}/node_modules/.bin"]
    links = tuple((inside, f"{place}/{program.command}") for place in places)
    return SandboxEnvironmentSpec("bubblewrap", Mounts(read_only=tuple(mounts), links=links))


def _agent(job: Job, relay: "_Relay") -> Agent:
    harness, model = job.arm.setup.harness, job.arm.setup.model
    options: dict[str, Any] = {
        "filter": relay.generate,
        "cwd": WORKSPACE,
        "version": "auto" if docker_answers() else "sandbox",
    }
    if harness in ("gemini-cli", "opencode") and not docker_answers():
        options["version"] = PROGRAMS[harness].version
    match harness:
        case "gemini-cli":
            # The name selects only the program's prompt and tools; the solver gets the calls.
            name = model.rpartition("/")[2] if "gemini" in model else "gemini-3.8-flash"
            return inspect_swe.gemini_cli(web_search=False, gemini_model=name, **options)
        case "claude-code":
            return inspect_swe.claude_code(
                disallowed_tools=["WebSearch", "WebFetch"], retry_uncaught_errors=0, **options
            )
        case "codex":
            return inspect_swe.codex_cli(web_search="disabled", **options)
        case "opencode":
            return inspect_swe.opencode(**options)
    return inspect_swe.kimi_code(**options)


class _Relay:
    """Answers the program's model calls, and watches for the skill's activation."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.attempt = Attempt(made_at=time.time())
        self.fault: SkillforgeError | None = None

    async def generate(
        self,
        model: Model,
        messages: list[ChatMessage],
        tools: list[ToolInfo],
        choice: ToolChoice | None,
        config: GenerateConfig,
    ) -> ModelOutput:
        job, name = self._job, self._job.arm.setup.model
        is_decided = job.case is None and self.attempt.loaded
        if self.attempt.turns >= MAX_TURNS:
            self.fault = self.fault or ModelFault(f"The agent gave no answer in {MAX_TURNS} turns.")
        if self.fault or is_decided:
            return ModelOutput.from_content(name, "Stopped.")
        offline = [
            tool
            for tool in tools
            if not re.search(r"(?i)web.?(?:search|fetch)|search.?web|fetch.?url", tool.name)
        ]
        request = Request(messages, REPLY_TOKENS, tools=offline, epoch=job.epoch)
        try:
            reply = await job.gateway.ask_afresh(name, request, config.response_schema)
        except SkillforgeError as error:  # raised into the program, it would be retried for minutes
            self.fault = error
            return ModelOutput.from_content(name, "Stopped.")
        self.attempt.count(reply)
        for call in reply.output.message.tool_calls or [] if job.arm.skill else []:
            self._watch(call.function, json.dumps(call.arguments))
        return reply.output

    def _watch(self, function: str, arguments: str) -> None:
        skill = self._job.arm.skill
        assert skill
        is_skill_tool = "skill" in function.lower() and re.search(
            rf'["/:]{re.escape(skill.name)}"', arguments
        )
        self.attempt.loaded |= bool(is_skill_tool) or f"/{skill.name}/SKILL.md" in arguments
        opened = [
            name
            for name in skill.references
            if name in arguments and name not in self.attempt.opened
        ]
        self.attempt.opened = [*self.attempt.opened, *opened]


async def _install(skills: list[Skill], folder: str) -> None:
    """Writes the very files that export would; inspect-swe's installer rewrites SKILL.md."""
    if folder.startswith("~"):
        folder = (await sandbox().exec(["sh", "-c", "echo $HOME"])).stdout.strip() + folder[1:]
    for skill in skills:
        for name, data in skill.files.items():
            path = f"{folder}/{skill.name}/{'SKILL.md' if name == skill.main else name}"
            await sandbox().write_file(path, data)
            if data.startswith(b"#!"):
                await sandbox().exec(["chmod", "+x", path])


@remembered
async def drive(job: Job) -> Attempt:
    setup, case, skill = job.arm.setup, job.case, job.arm.skill
    await _install(
        [*setup.competitors, *filter(None, [skill])], PROGRAMS[setup.harness].skills_folder
    )
    for name, content in case.files.items() if case else ():
        await sandbox().write_file(f"{WORKSPACE}/{name}", content)
    relay, seconds = _Relay(job), job.arm.suite.timeout_seconds or DEFAULT_SECONDS
    # A leading dash would be read as one of the program's flags.
    prompt = (
        f"Use the {skill.name} skill. {job.prompt}"
        if skill and skill.is_called_by_name
        else re.sub(r"^-", " -", job.prompt)
    )
    started = time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            state = await _agent(job, relay)(AgentState(messages=[ChatMessageUser(content=prompt)]))
    except TimeoutError:
        raise ModelFault(f"The agent did not finish in {seconds} s.") from None
    if relay.fault:
        raise relay.fault
    attempt = relay.attempt
    attempt.text, attempt.messages, attempt.seconds = (
        state.output.completion,
        state.messages,
        time.monotonic() - started,
    )
    for command in [e.command for e in case.expectations if e.command] if case else ():
        try:
            attempt.commands[command] = (
                await sandbox().exec(["bash", "-c", command], cwd=WORKSPACE, timeout=seconds)
            ).success
        except TimeoutError:
            raise ModelFault(f"The check `{command}` did not finish in {seconds} s.") from None
    return attempt
