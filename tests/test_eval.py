import csv
import json
import random
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import acme
import jsonschema
import pytest
import yaml
from skillforge.evals.statistics import curved, paired_interval
from skillforge.evals.verdict import decide
from wire import KEY, Call, Cut, Status

JUDGED = [
    acme.case(noun, verb) | {"expectations": [f"Mentions {flag}", "Mentions orchid"]}
    for noun in acme.NOUNS[:2]
    for verb, (flag, _) in acme.ACTIONS.items()
]


def figures(result):
    return {
        key: result[key] for key in ("cases", "errors", "lift", "interval", "verdict", "triggers")
    }


def test_the_ablation_and_its_cache(cli, model, skill):
    first = cli("eval", skill, "--json").result
    assert (
        first["baseline"]["accuracy"],
        first["with_skill"]["accuracy"],
        first["lift"],
        first["verdict"],
    ) == (0, 1, 1, "pass")
    assert (
        first["triggers"]["recall"],
        first["triggers"]["false_triggers"],
        first["with_skill"]["turns"],
    ) == (1, 0, 2)
    model.requests.clear()
    again = cli("eval", skill, "--json").json
    assert again["results"][0] == first and again["spent"]["tokens"] == 0 and model.requests == []


def test_a_matrix_file_and_a_dry_run(cli, model, skill):
    Path("matrix.yaml").write_text(
        "skills: library\nmodels: [openai-api/scripted/a, openai-api/scripted/b]\n"
        "harnesses: [agent, inline]\nepochs: 2\n"
    )
    estimate = cli("eval", "--matrix", "matrix.yaml", "--dry-run", "--json").json["estimate"]
    assert model.requests == [] and estimate["cost"] is None
    results = cli("eval", "--matrix", "matrix.yaml", "--json").json["results"]
    assert [(result["model"][-1], result["harness"], result["cases"]) for result in results] == [
        ("a", "agent", 10),
        ("a", "inline", 10),
        ("b", "agent", 10),
        ("b", "inline", 10),
    ]
    assert estimate["calls"] == len(model.requests)


def test_head_to_head(cli, model, skill):
    smaller = acme.write_skill(Path("other/acme"), acme.NOUNS[:1])
    result = cli("eval", skill, "--against", smaller, "--json").result
    assert (result["baseline"]["accuracy"], result["with_skill"]["accuracy"]) == (0.5, 1)
    assert not (skill / "_internal").exists()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "evals/evals.json",
            {
                "skill_name": "acme",
                "evals": [
                    {"id": n, "prompt": c["prompt"], "assertions": c["expectations"]}
                    for n, c in enumerate(JUDGED[:2])
                ],
            },
        ),
        (
            "evals/evals.json",
            {
                "evals": [
                    {
                        "id": 1,
                        "prompt": c["prompt"],
                        "expectations": c["expectations"],
                        "name": c["name"],
                    }
                    for c in JUDGED[:2]
                ]
            },
        ),
        (
            "questions.json",
            [{"question": c["prompt"], "facts": c["expectations"]} for c in JUDGED[:2]],
        ),
    ],
)
def test_other_tools_suites_of_two_cases(cli, model, name, data):
    folder = acme.write_skill(Path("acme"))
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(data, indent="\t"))
    result = cli("eval", folder, "--json", status=1).result
    assert (result["cases"], result["lift"], result["verdict"]) == (2, 1, "inconclusive")
    assert "about 4 such cases" in result["explanation"]


def test_a_skill_that_is_never_loaded_is_said_to_be(cli, model):
    folder = acme.write_skill(Path("parts"), description="Helps with things.")
    acme.write_suite(folder)
    result = cli("eval", folder, "--json", status=1).result
    assert f"not loaded for {result['cases']} of {result['cases']} tasks" in result["explanation"]


def test_a_trigger_list(cli, model, skill):
    Path("queries.json").write_text(
        json.dumps(
            [{"query": t["prompt"], "should_trigger": t["should_trigger"]} for t in acme.triggers()]
        )
    )
    assert (
        cli("eval", skill, "--suite", "queries.json", "--json", status=1).result["triggers"][
            "recall"
        ]
        == 1
    )


CASE = "cases:\n  - name: a\n    prompt: p\n    expectations:\n      - contains: x\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            CASE.replace("expectations", "expectatons"),
            "EVAL.yaml:4: unknown key 'expectatons'. Did you mean 'expectations'?",
        ),
        (CASE + CASE.removeprefix("cases:\n"), "EVAL.yaml:6: a second case is named 'a'"),
        (
            CASE.replace("contains: x", "matches: '(x'"),
            "EVAL.yaml:5: matches: bad regular expression",
        ),
        (
            CASE.replace("contains: x", "matches: '((x{999}){999}){999}'"),
            "EVAL.yaml:5: matches: repeats over",
        ),
        (
            CASE.replace("contains", "match"),
            "EVAL.yaml:5: unknown key 'match'. Did you mean 'matches'?",
        ),
        (CASE + "    prompt: again\n", "EVAL.yaml:6: the key 'prompt' appears twice"),
        (CASE.replace("prompt: p", "prompt: a: b"), "EVAL.yaml:3:"),
        (CASE.replace("    prompt", "\tprompt"), "EVAL.yaml:3: a line is indented with a tab"),
        (CASE.replace("prompt: p", "prompt:"), "EVAL.yaml:3: 'prompt' is missing or empty"),
        (CASE + "    files: {../x: y}\n", "EVAL.yaml:6: files:"),
        ("suite_name: x\ncases: []\n", "EVAL.yaml:2: the suite is empty"),
    ],
)
def test_a_bad_suite_is_named_with_its_line(cli, skill, text, said):
    (skill / "EVAL.yaml").write_text(text)
    assert said in cli("eval", skill, status=2).err


def test_values_stay_as_typed(cli, model, skill):
    (skill / "EVAL.yaml").write_text(
        CASE.replace(
            "contains: x", "contains: 3.10\n      - contains: no\n      - Mentions version: 3.10"
        )
    )
    model.brain.solve = lambda asked: (
        "no, version: 3.10" if "is loaded" in asked.system else "3.1 False"
    )
    result = cli("eval", skill, "--harness", "inline", "--json", status=1).result
    assert (result["baseline"]["accuracy"], result["with_skill"]["accuracy"]) == (0, 1)


def test_the_published_schema_accepts_a_suite(skill):
    published = Path(__file__).parent.parent / "docs/eval.schema.json"
    jsonschema.validate(
        yaml.safe_load(
            acme.write_suite(skill, cases=[*JUDGED, acme.case("bobbin", "ship")]).read_text()
        ),
        json.loads(published.read_text()),
    )


def test_no_regex_hangs_a_run(cli, model, skill):
    acme.write_suite(
        skill,
        cases=[{"name": "slow", "prompt": "p", "expectations": [{"matches": r"^(a|aa|\w)+\1\d$"}]}],
    )
    model.brain.solve = lambda asked: "a" * 200 + "!"
    assert "regular expression" in cli("eval", skill, "--json", status=3).result["explanation"]


def test_a_case_that_needs_a_sandbox_is_not_scored_without_one(cli, model, skill):
    cases = [acme.case("widget", verb) for verb in acme.ACTIONS]
    acme.write_suite(
        skill,
        cases=[
            *cases,
            {"name": "files", "prompt": "p", "expectations": [{"command": "touch ran"}]},
        ],
    )
    result = cli("eval", skill, "--json").result
    assert (result["cases"], result["skipped"]) == (5, 1) and "need a sandbox" in result[
        "explanation"
    ]
    assert not Path("ran").exists()


def test_the_solver_sees_only_what_is_public(cli, model, skill):
    (skill / "_internal").mkdir()
    (skill / "_internal/notes.md").write_text("rubric-word")
    (skill / "peek.md").symlink_to("EVAL.yaml")
    shutil.copytree(skill, "library/installed-copy", symlinks=True)
    acme.write_skill(
        Path("library/sibling"), description="Files invoices. Use when the user has one."
    )
    paths = ["EVAL.yaml", "_internal/notes.md", "peek.md", "../acme/EVAL.yaml"]
    solve = model.brain.solve

    def curious(asked):
        turn = sum(role == "tool" for role, _ in asked.turns)
        if turn <= len(paths):
            return (
                Call("read_file", {"skill": "acme", "path": paths[turn]})
                if turn < len(paths)
                else Call("load_skill", {"skill": "acme"})
            )
        return solve(asked)

    model.brain.solve = curious
    result = cli("eval", skill, "--json", status=None).result
    assert (
        result["baseline"]["accuracy"],
        result["with_skill"]["accuracy"],
        result["triggers"]["recall"],
    ) == (0, 1, 1)
    seen = "\n".join(asked.text for asked in model.requests)
    assert (
        "sibling: Files invoices" in seen
        and "rubric-word" not in seen
        and "expectations" not in seen
    )


def test_facts_are_judged_blind_in_one_call(cli, model, skill):
    acme.write_suite(skill, cases=JUDGED)
    assert cli("eval", skill, "--grader", "openai-api/scripted/judge", "--json").result["lift"] == 1
    judged = [asked for asked in model.requests if asked.model == "judge"]
    assert len(judged) == 3 + 2 * len(JUDGED)
    assert not any(word in asked.text.lower() for asked in judged for word in ("baseline", "skill"))


def test_a_grader_that_fails_known_answers_is_not_trusted(cli, model, skill):
    acme.write_suite(skill, cases=JUDGED)
    model.brain.holds = lambda fact, asked: True
    assert "misjudged" in cli("eval", skill, status=3).err


def test_with_the_grader_down_there_is_no_verdict(cli, model, skill, closed_url, monkeypatch):
    acme.write_suite(skill, cases=JUDGED)
    monkeypatch.setenv("DOWN_BASE_URL", closed_url)
    monkeypatch.setenv("DOWN_API_KEY", KEY)
    assert (
        "Cannot reach openai-api/down/judge"
        in cli("eval", skill, "--grader", "openai-api/down/judge", status=3).err
    )
    assert not (skill / "_internal").exists()


def test_random_failures_change_nothing(cli, model, skill, monkeypatch, tmp_path):
    acme.write_suite(skill, cases=JUDGED, triggers=acme.triggers())
    clean = cli("eval", skill, "--json").result
    monkeypatch.setenv("SKILLFORGE_CACHE_DIR", str(tmp_path / "cold"))
    brain, attempts, failed = model.brain, {}, []

    def flaky(asked):
        attempts[asked.text] = attempts.get(asked.text, 0) + 1
        chance = random.Random(f"{asked.text}{attempts[asked.text]}")
        if chance.random() >= 0.3:
            return brain(asked)
        failed.append(asked)
        return chance.choice(
            [Status(429), Status(500), Status(503), Cut("half an ans"), Cut("", "content_filter")]
        )

    model.brain = flaky
    assert figures(cli("eval", skill, "--json").result) == figures(clean)
    assert len(failed) > 10


def test_a_service_that_takes_few_calls_at_once_is_soon_sent_no_more(cli, model, skill):
    brain, places, refused = model.brain, threading.Semaphore(4), []

    def narrow(asked):
        if not places.acquire(blocking=False):
            refused.append(asked)
            return Status(429)
        time.sleep(0.1)
        places.release()
        return brain(asked)

    model.brain = narrow
    result = cli("eval", skill, "--epochs", "5", "--json").result
    assert (result["errors"], result["lift"]) == (0, 1)
    assert 0 < len(refused) < len(model.requests) / 2


def test_errors_are_never_wrong_answers_and_a_rerun_repeats_only_them(cli, model, skill):
    solve = model.brain.solve
    model.brain.solve = lambda asked: (
        Cut("half") if "overnight" in asked.question or "stuck" in asked.question else solve(asked)
    )
    result = cli("eval", skill, "--json", status=3).result
    assert (
        result["verdict"],
        result["errors"],
        result["with_skill"]["accuracy"],
        result["triggers"]["recall"],
    ) == (None, 2, 1, None)
    model.brain.solve = solve
    model.requests.clear()
    assert cli("eval", skill, "--json").result["errors"] == 0
    assert all(
        "overnight" in asked.question or "stuck" in asked.question for asked in model.requests
    )


def test_a_timeout_is_retried_and_not_a_missed_trigger(cli, model, skill):
    acme.write_suite(skill, triggers=acme.triggers(), timeout_seconds=1)
    solve, slow = model.brain.solve, ["My acme widget is stuck."]

    def once_too_slow(asked):
        if asked.question in slow:
            slow.clear()
            time.sleep(1.5)
            return "Too late."
        return solve(asked)

    model.brain.solve = once_too_slow
    assert cli("eval", skill, "--json").result["triggers"]["recall"] == 1


def test_the_cost_limit_bounds_the_run(cli, model, skill, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("GOOGLE_BASE_URL", model.url)
    assert (
        "budget is spent"
        in cli(
            "eval", skill, "--model", "google/gemini-3.8-flash", "--max-cost", "0.002", status=3
        ).err
    )
    assert 0 < len(model.requests) < 20


def test_add_cases_settles_a_verdict(cli, model, docs):
    folder = acme.write_skill(Path("acme"), acme.NOUNS)
    before = acme.write_suite(folder, cases=[acme.case("widget", "ship")]).read_text()
    cli("eval", folder, status=1)
    assert cli("eval", folder, "--add-cases", "12", "--docs", docs, "--json").result["cases"] > 10
    assert (folder / "EVAL.yaml").read_text().startswith(before)


def test_result_files_keep_text_as_text(cli, model, skill):
    acme.write_suite(
        skill, cases=[acme.case("bobbin", "ship") | {"name": "a|b <img src=x> @team\x01"}]
    )
    (skill / "SKILL.md").write_text(
        (skill / "SKILL.md").read_text().replace("name: acme", "name: =cmd()")
    )
    cli("eval", skill, "--csv", "r.csv", "--markdown", "r.md", "--junit", "r.xml", status=1)
    assert next(csv.DictReader(Path("r.csv").read_text().splitlines()))["skill"] == "'=cmd()"
    assert r"a\|b \<img src=x\> @&#8203;team" in Path("r.md").read_text()
    assert ElementTree.parse("r.xml").find("testsuite").get("failures") == "2"


def test_plain_inspect_runs_the_task(model, skill):
    command = [
        sys.executable,
        "-m",
        "inspect_ai._cli.main",
        "eval",
        "skillforge/ablation",
        "-T",
        f"skill={skill.resolve()}",
    ]
    subprocess.run(
        [
            *command,
            "--model",
            "openai-api/scripted/model",
            "--log-format",
            "json",
            "--display",
            "none",
        ],
        check=True,
    )
    log = json.loads(next(Path("logs").glob("*.json")).read_text())
    assert [metric["value"] for metric in log["results"]["scores"][0]["metrics"].values()] == [1, 1]


def test_logs_can_go_to_an_address(cli, model, skill):
    cli("eval", skill, "--log-dir", Path("elsewhere").resolve().as_uri())
    assert len(list(Path("elsewhere").glob("*.eval"))) == 2


@pytest.mark.parametrize(
    ("baseline", "with_skill", "more", "verdict"),
    [
        ([0] * 10, [1] * 10, {}, "pass"),
        ([0] * 3, [1] * 3, {}, "inconclusive"),
        ([0] * 10, [1] * 6 + [0] * 4, {"skill_errors": 2}, "inconclusive"),
        ([0] * 10, [1] * 10, {"false_triggers": 0.3}, "fail"),
        ([0] * 40, [1, 0] * 20, {}, "fail"),
        ([1] * 19 + [0], [1] * 20, {}, "superfluous"),
        ([1] * 10, [0] * 10, {}, "fail"),
    ],
)
def test_verdicts(baseline, with_skill, more, verdict):
    assert decide(baseline, with_skill, **more)[0] == verdict


def test_the_interval_has_width_when_all_agree_and_the_curve():
    assert paired_interval([0] * 12) == pytest.approx((-0.198, 0.198), abs=0.001)
    assert [curved(share) for share in (1, 0.9, 0.5, 0.2)] == [1, 0.8, 0.25, 0]
