"""Whether `improve` reports gains that are not there, and finds those that are.

The critic, the harness and the statistics are the real ones. To make 200 runs quick, the scripted
model is called in this process, and samples run without Inspect's logging.
"""

import json
import logging
import random
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import scratch, show

# isort: split
import acme
import skillforge
from brain import Brain
from inspect_ai.model import ModelOutput
from skillforge.agents import tuning
from skillforge.evals.arms import Arm, Job, Trial
from skillforge.evals.grading import grade
from skillforge.evals.harnesses.chat import converse
from skillforge.evals.tasks import items_of
from skillforge.models.gateway import Gateway
from skillforge.models.requests import Reply, Request
from skillforge.skill_files.suite import Case
from wire import Asked

RUNS = 100
LEFT_OUT = [("widget", "ship"), ("widget", "paint"), ("gadget", "weigh")]


class Noisy(Brain):
    """Right with one chance if the skill shows the task, and with another if not."""

    def __init__(self, seed: int, if_shown: float, if_not: float) -> None:
        self._seed, self._chances = seed, {True: if_shown, False: if_not}

    def solve(self, asked: Asked) -> str:
        chance = self._chances[bool(self.answer(asked.system, asked.question))]
        right = self.answer(
            "".join(acme.entry(noun, verb) for noun in acme.NOUNS for verb in acme.ACTIONS),
            asked.question,
        )
        return (
            right or ""
            if random.Random(f"{self._seed}{asked.text}").random() < chance
            else "I do not know."
        )


async def run_arms(gateway: Gateway, arms: Sequence[Arm], stage: str) -> list[Trial]:
    trials = [Trial(arm) for arm in arms]
    for trial in trials:
        for key, case in items_of(trial.arm).items():
            assert isinstance(case, Case)
            attempt = await converse(Job(gateway, trial.arm, case.prompt, case, 1))
            attempt.met = await grade(gateway, case, attempt)
            trial.attempts[key] = {1: attempt}
    return trials


def gains(if_shown: float, if_not: float) -> list[tuple[float, bool]]:
    """For each run: the gain that it reports, and whether it restored a task that was left out."""
    found = []
    for seed in range(RUNS):
        brain = Noisy(seed, if_shown, if_not)

        async def ask(_: Gateway, name: str, request: Request, brain: Noisy = brain) -> Reply:
            said: Any = brain(
                Asked(
                    name,
                    [(message.role, message.text) for message in request.messages],
                    [],
                    False,
                    {},
                )
            )
            text = said if isinstance(said, str) else json.dumps(said)
            return Reply(
                text=text,
                output=ModelOutput.from_content(name, text),
                tokens=0,
                seconds=0,
                made_at=1,
            )

        Gateway.ask = ask  # pyright: ignore
        shutil.copytree("pristine", folder := Path(f"{if_shown}-{seed}/acme"))
        settings = skillforge.Settings.load(model="scripted/model", harness="inline", effort="low")
        outcome = skillforge.improve(folder, docs=["docs"], settings=settings)
        is_restored = any(
            acme.command(*task) in (folder / "SKILL.md").read_text() for task in LEFT_OUT
        )
        found.append((outcome.gain.lift if outcome.gain else 0.0, is_restored))
    return found


if __name__ == "__main__":
    logging.disable()
    tuning.run_arms = run_arms
    with scratch():
        acme.write_docs(Path("docs"), acme.NOUNS[:2])
        folder = acme.write_skill(Path("acme")).rename("pristine")
        text = (folder / "SKILL.md").read_text()
        for task in LEFT_OUT:
            text = text.replace(acme.entry(*task), "")
        (folder / "SKILL.md").write_text(text)
        values = {
            "dev": ["dahlia", "daisy", "dill"],
            "validation": ["violet", "vetch"],
            "test": ["orchid", "olive", "oxalis", "osier"],
        }
        cases = [
            acme.case(noun, verb, value, split=split)
            for split in values
            for value in values[split]
            for noun in acme.NOUNS[:2]
            for verb in acme.ACTIONS
        ]
        acme.write_suite(folder, cases=cases, triggers=acme.triggers([None] * 6))

        noise = gains(0.5, 0.5)
        mean = 100 * statistics.fmean(gain for gain, _ in noise)
        show(
            "Coin-flip solver, 40 test cases",
            f"mean gain {mean:+.1f} points; {sum(bool(gain) for gain, _ in noise)} runs "
            "reported one",
            "within 3",
            abs(mean) <= 3,
        )
        real = sum(gain > 0 and is_restored for gain, is_restored in gains(0.95, 0.05))
        show(
            "A planted gain, with 5% noise",
            f"found in {real} of {RUNS}",
            "at least 90",
            real >= 0.9 * RUNS,
        )
