"""Other ways to a skill, beside `new` and `improve`, with the configured real model.

Usage: rivals.py DATA_FOLDER OUT_FOLDER [one-prompt] [seekers] [new] [gepa], with the `rivals`
extra. Each skill stays in OUT_FOLDER/WAY/uv, and is scored on tasks that no way has seen.
"""

import asyncio
import contextlib
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import skillforge
from harness import data_folder, recorded_replies, show
from inspect_ai.model import GenerateConfig
from skillforge.agents.splits import Splits
from skillforge.evals.arms import Arm, Attempt, Setup
from skillforge.evals.tasks import run_arms
from skillforge.models.gateway import Gateway
from skillforge.models.spend import Spent
from skillforge.skill_files.skill import Skill
from skillforge.skill_files.suite import Case, Suite
from skillforge.skill_files.suite_files import parse_suite
from skillforge.skill_files.workspace import Workspace

NAME = "uv"
FRONTMATTER = f"---\nname: {NAME}\ndescription: Use when the user works with {NAME}.\n---\n\n"
SETTINGS = skillforge.Settings.load(harness="inline")
DOCS_CHARS, SKILL_TOKENS = 7000, 700
METRIC_CALLS = 150


def complete(prompt: str) -> tuple[str, int]:
    """A reply, whole or not, and its tokens."""

    async def ask() -> tuple[str, int]:
        async with Gateway(SETTINGS) as gateway:
            config = GenerateConfig(max_tokens=SKILL_TOKENS, temperature=0)
            output = await gateway.model(gateway.roles.writer).generate(prompt, config=config)
            return output.completion, output.usage.total_tokens if output.usage else 0

    return asyncio.run(ask())


def attempts(skill: Skill, cases: list[Case]) -> list[Attempt]:
    async def run() -> list[Attempt]:
        async with Gateway(SETTINGS) as gateway:
            arm = Arm("rival", skill, Suite(cases=cases), Setup(gateway.roles.solver, "inline"))
            (trial,) = await run_arms(gateway, [arm], "Scoring")
            return [trial.attempts[case.name][1] for case in cases]

    return asyncio.run(run())


def saved(way: str, body: str) -> Path:
    (folder := out / way / NAME).mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(FRONTMATTER + body)
    return folder


def passed(folder: Path) -> int:
    file = data / f"suites/{NAME}.yaml"
    cases = parse_suite(file.read_text(), file).cases
    return sum(all(a.met) and not a.error for a in attempts(Skill.load(folder), cases))


def one_prompt() -> Path:
    if (folder := out / "one-prompt" / NAME).exists():
        return folder
    opening = "\n\n".join(passage.text for passage in skillforge.read_docs(docs).passages)
    body, _ = complete(
        f"{opening[:DOCS_CHARS]}\n\nFrom these docs, write the body of a SKILL.md that teaches a "
        f"coding agent the commonest tasks with {NAME}, each with one command. Be brief."
    )
    return saved("one-prompt", re.sub(r"\A```\w*\n", "", body.strip()))


def seekers() -> Path:
    command = [Path(sys.executable).with_name("skill-seekers"), "create", docs, "--name", NAME]
    (folder := out / "seekers").mkdir(parents=True, exist_ok=True)
    subprocess.run([*command, "--enhance-level", "0"], cwd=folder, check=True, capture_output=True)
    return folder / "output" / NAME


def new() -> Path:
    if not (out / "new" / NAME).exists():
        skillforge.new(name=NAME, docs=[docs], out=out / "new")
    return out / "new" / NAME


def by_gepa(start: Skill, splits: Splits) -> tuple[Path, Spent]:
    """It may use the reply cache, as `improve` does: a repeated request is counted once."""
    from gepa import optimize_anything as gepa

    reflections: list[int] = []

    def reflect(prompt: str) -> str:
        text, tokens = complete(prompt)
        reflections.append(tokens)
        return text

    def measure(body: str, example: Case) -> tuple[float, dict[str, str]]:
        (attempt,) = attempts(Skill({"SKILL.md": (FRONTMATTER + body).encode()}), [example])
        told = {"Task": example.prompt, "Answer": attempt.text, "Right answer": example.answer}
        return attempt.score, told

    with recorded_replies() as replies, contextlib.redirect_stdout(sys.stderr):
        result = gepa.optimize_anything(
            start.body,
            evaluator=measure,
            dataset=splits.dev.cases,
            valset=splits.validation.cases,
            objective=f"Make this skill help a coding assistant to do tasks with {NAME}.",
            config=gepa.GEPAConfig(
                engine=gepa.EngineConfig(max_metric_calls=METRIC_CALLS, parallel=False),
                reflection=gepa.ReflectionConfig(reflection_lm=reflect),
            ),
        )
    tokens = sum(reply.tokens for _, reply in replies.values()) + sum(reflections)
    return saved("gepa", result.best_candidate), Spent(len(replies) + len(reflections), tokens)


def by_improve(start: Path, suite: Path) -> tuple[Path, Spent]:
    shutil.rmtree(out / "improve", ignore_errors=True)
    folder = Path(shutil.copytree(start, out / "improve" / NAME))
    shutil.copy(suite, folder)
    with recorded_replies() as replies:
        skillforge.improve(folder, docs=[docs], settings=SETTINGS)
    show("improve's calls", str(dict(Counter(name for name, _ in replies.values()))))
    return folder, Spent(len(replies), sum(reply.tokens for _, reply in replies.values()))


def gepa() -> None:
    """Both start from the one-prompt skill, with the cases that `new` wrote."""
    start, examined = one_prompt(), Workspace(new())
    ours, our_cost = by_improve(start, examined.suite_file)
    show("improve", f"{(our_score := passed(ours))} tasks; {our_cost}")
    theirs, their_cost = by_gepa(Skill.load(start), Splits.of(examined.suite()))
    show("GEPA", f"{(their_score := passed(theirs))} tasks; {their_cost}")
    calls, tokens = our_cost.calls / their_cost.calls, our_cost.tokens / their_cost.tokens
    show(
        "improve against GEPA",
        f"{our_score - their_score:+} tasks, {calls:.2f} of its calls, {tokens:.2f} of its tokens",
        "its score, at half the cost",
        our_score >= their_score and max(calls, tokens) <= 0.5,
    )


if __name__ == "__main__":
    data, out = data_folder(), Path(sys.argv[2]).resolve()
    docs, wanted = data / "docs" / NAME, sys.argv[3:] or ["one-prompt", "seekers", "new", "gepa"]
    for way, build in {"one-prompt": one_prompt, "seekers": seekers, "new": new}.items():
        if way in wanted:
            started = time.perf_counter()
            folder = build()
            took = time.perf_counter() - started
            show(way, f"{passed(folder)} tasks; built in {took:.0f} s")
    if "gepa" in wanted:
        gepa()
