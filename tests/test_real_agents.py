"""The real programs in bubblewrap, and the managed agent against a stand-in."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import acme
import pytest
from skillforge.evals.harnesses import agent_clis
from skillforge.evals.harnesses.bubblewrap import Bubblewrap
from skillforge.evals.harnesses.programs import PROGRAMS, bubblewrap_works
from wire import KEY, Call

needs_bubblewrap = pytest.mark.skipif(
    not bubblewrap_works() and not os.environ.get("CI"), reason="needs bubblewrap"
)
ACTIVATIONS = {
    "gemini-cli": ("activate_skill", {"name": "acme"}),
    "claude-code": ("Skill", {"skill": "acme"}),
    "codex": ("exec_command", {"cmd": "cat /workspace/.codex/skills/acme/SKILL.md"}),
}
SHELLS = {
    "gemini-cli": ("run_shell_command", "command"),
    "claude-code": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
}


@needs_bubblewrap
@pytest.mark.parametrize(
    "harness",
    [
        "gemini-cli",
        *(pytest.param(name, marks=pytest.mark.other_agents) for name in ("claude-code", "codex")),
    ],
)
def test_the_real_program_activates_the_skill(
    cli, model, skill, home, snapshot, monkeypatch, capsys, harness
):
    if not shutil.which(PROGRAMS[harness].command) and not os.environ.get("CI"):
        pytest.skip(f"needs {PROGRAMS[harness].package}")
    monkeypatch.setattr(agent_clis, "docker_answers", lambda: False)
    for folder in (".gemini", ".claude", ".codex"):
        (home / folder).mkdir()
        (home / folder / "settings.json").write_text('{"mine": true}')
    before = {
        folder.name: snapshot(folder)
        for folder in home.iterdir()
        if folder.name != ".local" and folder.is_dir()
    }
    checks = [{"matches": "--express"}, {"command": "grep -q orchid order.txt && test -f shipped"}]
    acme.write_suite(
        skill,
        cases=[
            acme.case("widget", "ship") | {"files": {"order.txt": "orchid"}, "expectations": checks}
        ],
    )

    def solve(asked):
        answer = model.brain.answer(
            asked.text.replace("\\n", "\n"), "ship a widget with overnight delivery"
        )
        called = json.dumps(asked.body["messages"]).count('"tool_calls"')
        listing = "acme/SKILL.md" if harness == "codex" else acme.DESCRIPTION
        if not asked.tools or listing not in json.dumps(asked.body):
            return "I do not know."
        tool, parameter = SHELLS[harness]
        return [
            Call(*ACTIVATIONS[harness]),
            Call(tool, {parameter: "touch shipped"}),
            answer or "Nothing loaded.",
        ][min(called, 2)]

    model.brain.solve = solve
    result = cli("eval", skill, "--harness", harness, "--json", status=1).result
    assert (result["errors"], result["baseline"]["accuracy"], result["with_skill"]["accuracy"]) == (
        0,
        0,
        1,
    ), result["details"]
    answer = result["details"][0]["with_skill"]["text"]
    assert not any(
        "search" in tool.lower() and "web" in tool.lower()
        for asked in model.requests
        for tool in asked.tools
    )
    assert {
        folder.name: snapshot(folder) for folder in home.iterdir() if folder.name in before
    } == before
    assert not Path("shipped").exists()

    cli("export", skill, "--to", "published", "--force")
    suite = acme.write_suite(skill, cases=[], triggers=acme.triggers()[:1])
    ran = cli("eval", "published/acme", "--suite", suite, "--harness", harness, "--json", status=1)
    assert ran.result["triggers"]["recall"] == 1
    with capsys.disabled():
        print(f"\n{harness} activated the skill with {ACTIVATIONS[harness][0]}: {answer!r}")


@needs_bubblewrap
def test_the_jail_has_no_key_no_network_and_none_of_the_users_files(model, home):
    (home / "diary").write_text("private")

    async def probe():
        jails = await Bubblewrap.sample_init("probe", None, {})
        scripts = [
            f"cat {home}/diary",
            "touch /usr/probe",
            f"exec 3<>/dev/tcp/127.0.0.1/{model.server_port}",
            f"grep -a {KEY} /proc/*/environ",
            "touch mine",
        ]
        results = [
            (await jails["default"].exec(["bash", "-c", script])).success for script in scripts
        ]
        with pytest.raises(TimeoutError):
            await jails["default"].exec(["sleep", "30"], timeout=1)
        with pytest.raises(FileNotFoundError):
            await jails["default"].read_file("nothing")
        await Bubblewrap.sample_cleanup("probe", None, jails, False)
        return results

    assert asyncio.run(probe()) == [False, False, False, False, True]


def test_antigravity_mounts_the_skill_with_search_and_network_off(
    cli, model, skill, serve, monkeypatch
):
    created = []

    def managed(request):
        if request.command == "POST":
            created.append(json.loads(request.body))
            reply = {"id": str(len(created) - 1), "status": "in_progress"}
        else:
            number = request.path.partition("?")[0].rpartition("/")[2]
            asked = created[int(number)]
            text = (
                model.brain.answer(
                    "\n".join(source["content"] for source in asked["environment"]["sources"]),
                    asked["input"],
                )
                or "No idea."
            )
            steps = [{"type": "model_output", "content": [{"type": "text", "text": text}]}]
            reply = {
                "id": number,
                "status": "completed",
                "steps": steps,
                "usage": {"total_tokens": 50, "total_input_tokens": 40},
            }
        return 200, {"Content-Type": "application/json"}, json.dumps(reply)

    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", serve(managed).url)
    done = cli("eval", skill, "--harness", "antigravity", "--json").json
    assert (
        done["results"][0]["lift"],
        done["results"][0]["triggers"],
        done["spent"]["tokens"],
    ) == (1, None, 1000)
    assert all(
        body["tools"] == [{"type": "code_execution"}]
        and body["environment"]["network"] == "disabled"
        for body in created
    )
    targets = {source["target"] for body in created for source in body["environment"]["sources"]}
    assert ".agents/skills/acme/SKILL.md" in targets and not any(
        "EVAL" in target for target in targets
    )
