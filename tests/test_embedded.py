"""Downloads, converts and serves a real model: SmolLM2-135M-Instruct, 270 MB."""

import json
import time
from pathlib import Path

import acme
import psutil

MODEL = "embedded/HuggingFaceTB/SmolLM2-135M-Instruct"


def test_it_survives_a_killed_conversion_answers_and_stops_with_the_program(spawn, tmp_path):
    folder = acme.write_skill(Path("acme"), [], extra="The capital of France is Paris.\n")
    expectations = [{"contains": "Paris"}]
    acme.write_suite(
        folder,
        cases=[
            {
                "name": "capital",
                "prompt": 'Write Python that prints "Paris".',
                "expectations": expectations,
            }
        ],
    )
    command = ("eval", folder, "--model", MODEL, "--harness", "inline", "--json")

    converting = spawn(*command)
    while "Converting the model" not in (line := converting.stderr.readline()):
        assert line
    converting.kill()
    converting.wait()
    assert not list((tmp_path / "cache/models").glob("*.gguf"))

    out, errors = spawn(*command).communicate(timeout=600)
    result = json.loads(out)["results"][0]
    assert (result["model"], result["errors"], result["with_skill"]["accuracy"]) == (MODEL, 0, 1), (
        errors
    )

    weights = next((tmp_path / "cache/models").glob("*.gguf"))
    serving = spawn("eval", folder, "--model", f"embedded/{weights}", "--epochs", "50")
    while not (
        servers := [
            child
            for child in psutil.Process(serving.pid).children()
            if "serve.py" in " ".join(child.cmdline())
        ]
    ):
        assert serving.poll() is None
        time.sleep(0.05)
    time.sleep(1)
    serving.kill()
    deadline = time.monotonic() + 20
    while servers[0].is_running() and servers[0].status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)
