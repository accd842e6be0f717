"""The ablation's speed against a plain Inspect task, and its memory.

`--memory` runs only the latter.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from harness import scratch, seconds, show

# isort: split
import acme
from brain import Brain
from wire import Asked, ModelServer

LATENCY, CONNECTIONS = 0.5, 16
FACTS = [f"Mentions {word}" for word in ("acme", "widget", "ship", "express", "orchid", "gloss")]
PLAIN = """
import sys, yaml
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, system_message

cases = yaml.safe_load(open("acme/EVAL.yaml"))["cases"]
facts = cases[0]["expectations"]
template = "{question}\\n{answer}\\nIs this true? FACT\\n{criterion}\\n{instructions}"
tasks = [
    Task([Sample(case["prompt"]) for case in cases], solver=[*setup, generate()], name=name,
         scorer=[model_graded_qa(template.replace("FACT", fact)) for fact in facts])
    for name, setup in [("baseline", []), ("skill", [system_message(open("acme/SKILL.md").read())])]
]
eval(tasks, model="openai-api/scripted/model", max_connections=int(sys.argv[1]),
     max_tasks=2, display="none", log_realtime=False)
"""


class Distinct(Brain):
    def solve(self, asked: Asked) -> str:
        return (
            "GRADE: C"
            if "Is this true?" in asked.text
            else f"An answer to '{asked.question}' after {len(asked.text)} characters."
        )


def prepare(cases: int, expectations: list[object], latency: float) -> ModelServer:
    folder = acme.write_skill(Path("acme"))
    acme.write_suite(
        folder,
        cases=[
            {"name": f"c{n}", "prompt": f"Task {n}.", "expectations": list(expectations)}
            for n in range(cases)
        ],
    )
    server = ModelServer(Distinct(), latency)
    os.environ.update(server.environment)
    return server


def speed() -> None:
    server = prepare(100, list(FACTS), LATENCY)
    ours, our_calls = (
        seconds("eval", "acme", "--harness", "inline", "--connections", CONNECTIONS),
        len(server.requests),
    )
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", PLAIN, str(CONNECTIONS)], check=True)
    plain, plain_calls = time.perf_counter() - started, len(server.requests) - our_calls
    show(
        "100 cases of six facts",
        f"{ours:.1f} s against {plain:.1f} s, {plain / ours:.1f} times as fast",
        "2 times",
        plain >= 2 * ours,
    )
    show("Calls", f"{our_calls} against {plain_calls}", "a third", 3 * our_calls <= plain_calls)


def memory() -> None:
    prepare(5000, [{"contains": "answer"}], 0)
    took = seconds("eval", "acme", "--harness", "inline")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    show("10,000 samples", f"{peak:.2f} GB, {took:.0f} s", "under 1.5 GB", peak < 1.5)


if __name__ == "__main__":
    with scratch():
        memory() if "--memory" in sys.argv else speed()
