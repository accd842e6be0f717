import json
import re
import shutil
import signal
import time
import zipfile
from pathlib import Path

import acme
import pytest
import skillforge
import skills_ref
import yaml
from inspect_ai.log import list_eval_logs, read_eval_log
from wire import KEY, Cut

NEW = ("new", "--name", "acme", "--docs", "docs", "--effort", "low")


def public_text(folder):
    return "\n".join(path.read_text() for path in sorted(Path(folder).rglob("*.md")))


def test_writes_a_measured_valid_skill(cli, model, docs, tmp_path):
    ran = cli(*NEW)
    folder = Path("outputs/acme")
    assert "acme: pass" in ran.out
    assert "Next: skillforge export outputs/acme" in ran.out
    assert skills_ref.validate(folder) == []
    assert (folder / "OWNERS").read_text() == "owner@example.com\n"
    assert all(
        acme.command(noun, verb) in public_text(folder)
        for noun in acme.NOUNS
        for verb in acme.ACTIONS
    )
    assert {
        case["split"] for case in yaml.safe_load((folder / "EVAL.yaml").read_text())["cases"]
    } == {"dev", "validation", "test"}
    provenance = json.loads((folder / "_internal/provenance.json").read_text())
    cited = {
        section["heading"]: section["passages"][0]["source"] for section in provenance["sections"]
    }
    assert cited["Ship a gadget with overnight delivery"] == "gadgets.md#shiping"
    assert not any(
        str(tmp_path) in path.read_text() for path in folder.rglob("*") if path.is_file()
    )
    assert cli("lint", folder, "--docs", docs, "--json").json["skills"][0]["findings"] == []
    logs = [read_eval_log(log) for log in list_eval_logs(str(tmp_path / "cache/logs"))]
    assert {"baseline", "with_skill"} <= {log.eval.task for log in logs}
    assert all(log.status == "success" and log.samples for log in logs)


def test_gemini_is_the_default_once_configured(cli, model, docs, monkeypatch):
    monkeypatch.delenv("SKILLFORGE_MODEL")
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("GOOGLE_BASE_URL", model.url)
    done = cli(*NEW, "--json").json
    assert (
        done["results"][0]["model"],
        done["results"][0]["verdict"],
        done["results"][0]["errors"],
    ) == ("google/gemini-3.8-flash", "pass", 0)
    assert done["spent"]["cost"] > 0


def test_inventions_never_reach_the_skill(cli, model, docs):
    honest = model.brain.write_topic

    def inventive(asked):
        entries = honest(asked)["entries"]
        base = (
            entries[0]
            if entries
            else {"task": "Again", "directive": "", "language": "bash", "code": "", "passages": []}
        )
        return {
            "entries": [
                *entries,
                base | {"task": "Go fast", "code": "acme widget polish demo --turbo"},
                base | {"task": "Melt it", "code": "acme widget melt demo"},
                base
                | {
                    "task": "Read on",
                    "code": "",
                    "directive": "See https://acme.invented.dev/guide.",
                },
                base | {"task": "Tune it", "code": "", "directive": "Set `ACME_TURBO_MODE` first."},
                base
                | {
                    "task": "Script it",
                    "language": "python",
                    "code": "import acme\nacme.make_faster(level=3)",
                },
                base
                | {
                    "task": "Plain words",
                    "code": "",
                    "directive": "Call acme.boost() with turbo_level.",
                },
                base
                | {
                    "task": "Own values",
                    "directive": "Replace `left_hinge`.",
                    "code": "acme widget polish left_hinge --gloss",
                },
                base
                | {"task": "Made-up values", "code": "acme widget polish my-left-hinge --gloss"},
            ]
        }

    model.brain.write_topic = inventive
    model.brain.describe = lambda asked: {
        "description": "Runs acme --turbo. Use when the user mentions acme."
    }
    cli(*NEW)
    text = public_text("outputs/acme")
    assert not re.search("turbo|melt|invented|make_faster", text, re.I)
    assert "my-left-hinge" in text and "polish left_hinge" in text


def test_what_the_docs_retire_is_warned_against_and_never_taught(cli, model, docs):
    with (docs / "widgets.md").open("a") as page:
        page.write(
            "\n## Buffing\n\nThe `--wax` flag is deprecated. To buff a widget, use:\n\n"
            "```bash\nacme widget polish demo --wax\n```\n"
        )
    cli(*NEW)
    lines = [line for line in public_text("outputs/acme").splitlines() if "--wax" in line]
    assert lines == ["- The `--wax` flag is deprecated."]
    assert cli("lint", "outputs/acme", "--docs", docs, "--json").json["skills"][0]["findings"] == []


def test_the_critic_repairs_what_the_writer_left_out(cli, model, docs):
    honest = model.brain.write_topic
    model.brain.write_topic = lambda asked: {
        "entries": [entry for entry in honest(asked)["entries"] if "--express" not in entry["code"]]
    }
    done = cli(*NEW, "--json").json
    assert done["edits_measured"] >= 1
    assert any("overnight delivery" in change for change in done["changes"])
    assert "--express" in public_text("outputs/acme")


def test_no_test_case_reaches_the_writer_or_the_critic(cli, model, docs):
    model.brain.answer = lambda known, task: None
    cli(*NEW)
    suite = yaml.safe_load(Path("outputs/acme/EVAL.yaml").read_text())
    prompts = {
        split: [
            item["prompt"] for item in suite["cases"] + suite["triggers"] if item["split"] == split
        ]
        for split in ("dev", "validation", "test")
    }
    seen = "\n".join(
        asked.text
        for asked in model.requests
        if model.brain.role_of(asked) not in ("solve", "judge_all")
    )
    assert any(prompt in seen for prompt in prompts["dev"])
    assert prompts["test"] and not any(
        prompt in seen for prompt in prompts["test"] + prompts["validation"]
    )


def test_an_unchanged_rerun_makes_no_call(cli, model, built, snapshot):
    first = snapshot(built, internal=False)
    shutil.rmtree(built)
    cli(*NEW)
    assert model.requests == []
    assert snapshot(built, internal=False) == first


@pytest.mark.parametrize(
    ("template", "heading"),
    [
        ("cli", "More commands"),
        ("sdk", "More of the API"),
        ("workflow", "Variations"),
        ("troubleshooting", "Problems by area"),
    ],
)
def test_templates(cli, model, template, heading, monkeypatch):
    monkeypatch.setenv("SKILLFORGE_MODEL_SIZE", "small")  # a large model would need no references
    acme.write_docs(Path("docs"), [f"{noun}{number}" for noun in acme.NOUNS for number in "abc"])
    cli(*NEW, "--template", template)
    main = Path("outputs/acme/SKILL.md").read_text()
    assert f"## {heading}" in main
    assert not re.search(r"(?m)^## .*\n\s*(?:^## |\Z)", main)
    assert skills_ref.validate(Path("outputs/acme")) == []


def test_own_template_notes_suite_and_owner(cli, model, docs):
    Path("mine").mkdir()
    Path("mine/SKILL.md.jinja").write_text(
        '---\nlicense: MIT\n---\n{% include "layout.jinja" %}\n\nAsk in the workshop channel.\n'
    )
    Path("notes.md").write_text("# House rules\n\nAlways pass `--audit` on Fridays.\n")
    own = "# my cases\n" + acme.write_suite(Path(), cases=[acme.case("widget", "ship")]).read_text()
    Path("EVAL.yaml").write_text(own)
    cli(
        *NEW,
        "--template",
        "mine",
        "--notes",
        "notes.md",
        "--suite",
        "EVAL.yaml",
        "--owner",
        "parts-team",
    )
    main = Path("outputs/acme/SKILL.md").read_text()
    assert all(
        text in main for text in ("license: MIT", "workshop channel", "`--audit` on Fridays")
    )
    assert Path("outputs/acme/EVAL.yaml").read_text().startswith(own)
    assert Path("outputs/acme/OWNERS").read_text() == "parts-team\n"
    assert skills_ref.validate(Path("outputs/acme")) == []


def test_an_unreadable_catalog_source_is_named_and_passed_over(cli, model, docs, closed_url):
    Path("skillforge.yaml").write_text(
        f"products:\n  acme:\n    title: Acme\n    sources: [{closed_url}/docs, docs]\n"
    )
    assert f"Not read: {closed_url}/docs" in cli("new", "--product", "acme", "--effort", "low").out
    sources = json.loads(Path("outputs/acme/_internal/provenance.json").read_text())["sources"]
    assert [bool(source["unread"]) for source in sources] == [True, False]


def test_a_package_becomes_examples_made_from_its_signatures(cli, model, monkeypatch):
    Path("wheels").mkdir()
    methods = "".join(
        f"    def {verb}_part(self, part_id, timeout=None):\n        "
        f'"""{verb.capitalize()} one part of the workshop."""\n'
        for verb in acme.ACTIONS
    )
    methods += '    def sell_part(self, part_id):\n        """[Beta] Sell a part"""\n'
    model.brain.write_case = lambda asked: "For the workshop, change one part's status to approved."
    with zipfile.ZipFile("wheels/acme-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "acme/__init__.py",
            f'raise SystemExit("ran")\nclass Client:\n    """Talks to the workshop."""\n{methods}',
        )
        wheel.writestr(
            "acme-1.0.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        wheel.writestr(
            "acme-1.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n\nAcme\n====\n\nConnect "
            "first:\n\n.. code-block:: python\n\n   import acme\n   client = "
            "acme.Client()\n",
        )
    for name, value in {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(Path("wheels").resolve()),
        "SKILLFORGE_MODEL_SIZE": "small",
    }.items():
        monkeypatch.setenv(name, value)
    cli("new", "--name", "acme", "--docs", "pypi:acme==1.0", "--effort", "low")
    text = public_text("outputs/acme")
    assert "client = acme.Client()" in text
    assert "Ship one part of the workshop\n\n```python\nclient.ship_part(part_id)\n```" in text
    assert "# Sell a part\n" in text
    cases = yaml.safe_load(Path("outputs/acme/EVAL.yaml").read_text())["cases"]
    assert cases and not any("approved" in case["prompt"] for case in cases)


def test_dry_run_calls_no_model(cli, model, docs):
    ran = cli(*NEW, "--dry-run")
    assert "Widgets" in ran.out and "Estimate:" in ran.out
    assert model.requests == [] and not Path("outputs").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--product", "bigqeury"], 2, "Did you mean 'bigquery'?"),
        (["--name", "My Tool", "--docs", "docs"], 2, "--name my-tool"),
        (["--name", "acme"], 2, "--docs SOURCE"),
        (["--name", "acme", "--docs", "empty"], 2, "holds no docs"),
        (["--name", "acme", "--docs", "nowhere"], 2, "no file or folder 'nowhere'"),
        (["--name", "acme", "--docs", "docs", "--template", "basic"], 2, "Did you mean 'basics'?"),
        (["--name", "acme", "--docs", "docs", "--model", "flash"], 2, "PROVIDER/MODEL"),
        (["--name", "acme", "--docs", "docs", "--model", "nosuch/model"], 2, "is not a model"),
        (
            ["--name", "acme", "--docs", "docs", "--model", "google/gemini-3.8-flash"],
            3,
            "GEMINI_API_KEY",
        ),
        (
            ["--name", "acme", "--docs", "docs", "--model", "embedded/./nothing.gguf"],
            2,
            "no model at",
        ),
        (["--name", "acme", "--docs", "docs", "--effort", "huge"], 2, "'low', 'medium' or 'high'"),
        (["--name", "acme", "--docs", "docs", "--max-tokens", "3000"], 3, "budget is spent"),
    ],
)
def test_bad_input_gets_one_line(cli, model, docs, arguments, status, said):
    Path("empty").mkdir()
    last = cli("new", *arguments, status=status).err.splitlines()[-1]
    assert last.startswith("Error: ") and said in last
    assert not Path("outputs").exists()


def test_a_wrong_key_is_named_and_never_shown(cli, model, docs, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "wrong-key-5551234")
    monkeypatch.setenv("GOOGLE_BASE_URL", model.url)
    ran = cli(*NEW, "--model", "google/gemini-3.8-flash", status=3)
    assert "refused the key" in ran.err and "wrong-key" not in ran.err


def test_unreachable_model_and_docs(cli, model, docs, closed_url, monkeypatch):
    assert "Cannot read" in cli(*NEW, "--docs", closed_url, status=3).err
    monkeypatch.setenv("SCRIPTED_BASE_URL", closed_url)
    assert "Cannot reach openai-api/scripted/model" in cli(*NEW, status=3).err
    assert not Path("outputs").exists()


def test_truncated_writing_is_never_adopted(cli, model, docs):
    model.brain.write_topic = lambda asked: Cut('{"entries": [{"task": "Pol')
    assert "wrote nothing" in cli(*NEW, status=3).err
    assert not Path("outputs").exists()


def test_never_overwrites(cli, model, built, snapshot):
    before = snapshot(built)
    assert "skillforge improve outputs/acme" in cli(*NEW, status=2).err
    assert snapshot(built) == before


def test_a_spent_budget_resumes_and_pays_for_nothing_twice(cli, model, docs):
    statuses = []
    while 0 not in statuses and len(statuses) < 10:
        statuses.append(cli(*NEW, "--max-tokens", "15000", status=None).status)
    assert statuses[0] == 3 and statuses[-1] == 0
    asked = [(request.text, tuple(request.tools)) for request in model.requests]
    assert len(asked) == len(set(asked))


def test_ctrl_c_leaves_nothing(spawn, model, docs):
    model.latency = 0.3
    process = spawn(*NEW)
    while not any(model.brain.role_of(asked) == "solve" for asked in model.requests):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "Run the same command" in errors and "Traceback" not in errors
    assert not Path("outputs").exists()


def test_python_api(model, docs):
    outcome = skillforge.new(
        name="acme", docs=[docs], settings=skillforge.Settings.load(effort="low")
    )
    assert outcome.result.verdict == "pass"
    assert skillforge.export(outcome.folder, to=".agents/skills").target == Path(
        ".agents/skills/acme"
    )


def test_adk_web_opens_and_runs_the_workflow(model, docs, monkeypatch):
    from fastapi.testclient import TestClient
    from google.adk.cli.fast_api import get_fast_api_app

    monkeypatch.setenv("SKILLFORGE_EFFORT", "low")
    folder = Path(skillforge.__file__).parent / "agents/web"
    with TestClient(
        get_fast_api_app(agents_dir=str(folder), web=False, use_local_storage=False),
        base_url="http://localhost",
    ) as web:
        assert "new_skill" in web.get("/list-apps").json()
        session = web.post("/apps/new_skill/users/author/sessions").json()["id"]
        message = {"role": "user", "parts": [{"text": "name: acme\ndocs: [docs]"}]}
        events = web.post(
            "/run",
            json={
                "appName": "new_skill",
                "userId": "author",
                "sessionId": session,
                "newMessage": message,
            },
        ).json()
    assert events[-1]["output"].startswith("pass: ")
    assert Path("outputs/acme/SKILL.md").exists()
