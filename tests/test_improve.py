import json
import os
import random
import re
import shutil
import sys
import time
from pathlib import Path

import acme
import pexpect
import pytest
import yaml
from brain import choose
from wire import Cut

ESSAY = (
    "Workshops have a long and storied history, and it is worth pausing to reflect on how "
    "much good tools mean to "
    "the people who rely on them, year after year, in small towns and large cities alike.\n"
)
CONVENTION = (
    "Our team numbers its parts by the shelf that they were first stored on, so that "
    "anyone who finds a stray part "
    "on the floor of the shop can return it to its place without asking around.\n"
)


@pytest.fixture
def improve(cli, model, docs):
    def run(folder, *more, status=0):
        return cli(
            "improve",
            folder,
            "--docs",
            docs,
            "--effort",
            "low",
            "--yes",
            "--json",
            *more,
            status=status,
        ).json

    return run


def prepared(nouns=acme.NOUNS[:2], **options):
    folder = acme.write_skill(Path("acme"), nouns, **options)
    acme.write_split_suite(folder)
    return folder


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def without(folder, *tasks):
    for noun, verb in tasks:
        edit(folder / "SKILL.md", acme.entry(noun, verb), "")
    return folder


def test_a_vague_description_is_rewritten_and_nothing_else(improve):
    folder = prepared(description="Helps with tools")
    main = folder / "SKILL.md"
    main.write_bytes(
        b"\xef\xbb\xbf"
        + main.read_bytes()
        .replace(b"name:", b"# mine\nlicense: MIT\nname:")
        .replace(b"\n", b"\r\n")
    )
    before = main.read_bytes()
    done = improve(folder)
    assert (done["results"][0]["triggers"]["recall"], done["gain"]["lift"]) == (1, 1)
    head, _, tail = before.partition(b"description: Helps with tools\r\n")
    after = main.read_bytes()
    assert after.startswith(head) and after.endswith(tail) and b"Use when" in after
    assert after.count(b"\n") == after.count(b"\r\n")


def test_a_missing_fact_is_added_with_its_source(improve):
    folder = without(prepared(), ("widget", "ship"))
    done = improve(folder)
    assert done["gain"]["lift"] == pytest.approx(0.1)
    sections = json.loads((folder / "_internal/provenance.json").read_text())["sections"]
    assert [section["passages"][0]["source"] for section in sections] == ["widgets.md#shiping"]


def test_missing_topics_become_references(improve):
    folder = prepared(acme.NOUNS[:1])
    assert improve(folder)["results"][0]["with_skill"]["accuracy"] == 1
    assert acme.command("gadget", "ship") in "".join(
        path.read_text() for path in folder.glob("references/*.md")
    )


def test_wrong_flags_are_restored_and_other_programs_left_alone(improve):
    folder = prepared(extra="\nThen run `git push --follow-tags`.\n")
    right = (folder / "SKILL.md").read_text()
    edit(folder / "SKILL.md", "--express", "--overnight")
    done = improve(folder)
    assert (folder / "SKILL.md").read_text() == right
    assert "--follow-tags" in done["notices"][0]


def test_a_flag_stays_if_its_likeliest_replacement_does_something_else(improve, model):
    model.brain.confirm_name = lambda asked: choose(asked, "No")
    folder = prepared(extra="\nPay less with `acme widget ship demo --economy`.\n")
    done = improve(folder)
    assert "--economy" in (folder / "SKILL.md").read_text()
    assert "--economy" in done["notices"][0]


def test_a_flag_that_spells_out_the_docs_flag_needs_no_second_opinion(improve, model):
    model.brain.confirm_name = lambda asked: choose(asked, "No")
    folder = prepared()
    right = (folder / "SKILL.md").read_text()
    edit(folder / "SKILL.md", "--gloss", "--glossy")
    improve(folder)
    assert (folder / "SKILL.md").read_text() == right


def test_padding_goes_but_rules_and_kept_or_untested_sections_stay(improve):
    kept = (
        f"\n## Story\n\n<!-- keep -->\n{ESSAY.replace('Workshops', 'Sheds')}\n## Safety\n\n"
        f"Never scrap a part without asking.\n\n## Numbers\n\n{CONVENTION}"
    )
    folder = prepared(acme.NOUNS[:3], extra=kept)
    lean = (folder / "SKILL.md").read_text()
    edit(folder / "SKILL.md", "# Acme\n\n", f"# Acme\n\n{ESSAY}\n")
    edit(
        folder / "SKILL.md",
        "## Story",
        f"## History\n\n{ESSAY.replace('long', 'rich')}\n{acme.entry('widget', 'ship')}\n## Story",
    )
    improve(folder)
    assert (folder / "SKILL.md").read_text() == lean


def test_what_the_model_knows_is_trimmed_and_a_needless_skill_is_called_so(improve, model):
    folder = prepared()
    answer = model.brain.answer
    everything = (folder / "SKILL.md").read_text()
    model.brain.answer = lambda known, task: answer(everything, task)
    done = improve(folder, "--rounds", "1")
    assert (
        done["results"][0]["verdict"] == "superfluous"
        and "retiring" in done["results"][0]["explanation"]
    )
    assert done["changes"] and all(
        "does this without the skill" in change for change in done["changes"]
    )


def test_when_nothing_helps_the_files_stay_and_the_edit_is_remembered(improve, model, snapshot):
    folder = without(prepared(), ("widget", "ship"))
    answer = model.brain.answer
    model.brain.answer = lambda known, task: (
        None if "widget with overnight" in task else answer(known, task)
    )
    before = snapshot(folder, internal=False)
    assert (improve(folder)["edits_measured"], improve(folder)["edits_measured"]) == (1, 0)
    assert snapshot(folder, internal=False) == before


@pytest.mark.parametrize("flaw", ["copies", "ungrounded", "empty", "truncated"])
def test_a_flawed_proposal_is_never_adopted(improve, model, flaw):
    folder = without(prepared(), ("widget", "ship"))
    before = (folder / "SKILL.md").read_text()
    repair = model.brain.repair
    spoil = {
        "copies": lambda text: text.replace("demo", "dahlia"),
        "ungrounded": lambda text: text.replace("--express", "--express --invented"),
        "empty": lambda text: text.replace(acme.command("widget", "ship"), ""),
        "truncated": lambda text: Cut(text[:-9]),
    }[flaw]
    model.brain.repair = lambda asked: spoil(json.dumps(repair(asked)))
    assert improve(folder)["changes"] == []
    assert (folder / "SKILL.md").read_text() == before


def test_a_small_critic_may_quote_the_docs_where_a_case_does_too(improve, docs, monkeypatch):
    monkeypatch.setenv("SKILLFORGE_MODEL_SIZE", "small")
    said = "The courier comes at dusk and hands each parcel over before the shop opens."
    command = acme.command("widget", "ship")
    edit(docs / "widgets.md", f"{command}\n```\n", f"{command}\n```\n\n{said}\n")
    folder = without(prepared(), ("widget", "ship"))
    suite = yaml.safe_load((folder / "EVAL.yaml").read_text())
    for case in suite["cases"]:
        case["prompt"] += f" {said}" * case["name"].startswith("widget_ship")
    acme.write_suite(folder, cases=suite["cases"], triggers=suite["triggers"])
    improve(folder)
    assert any(said in path.read_text() for path in folder.rglob("*.md"))


def test_cases_are_added_after_the_authors_and_a_bad_one_is_reported(improve):
    folder = acme.write_skill(Path("acme"), acme.NOUNS)
    bad = acme.case("widget", "ship") | {
        "expectations": [{"contains": "--warp"}],
        "answer": "acme widget ship orchid --warp",
    }
    mine = "# mine\n" + acme.write_suite(folder, cases=[bad]).read_text()
    (folder / "EVAL.yaml").write_text(mine)
    done = improve(folder)
    assert (folder / "EVAL.yaml").read_text().startswith(mine)
    assert done["results"][0]["cases"] > 20
    assert any("widget_ship_orchid" in notice and "--warp" in notice for notice in done["notices"])


def test_without_docs_it_works_from_the_skill_and_says_so(cli, model):
    folder = acme.write_skill(Path("acme"), description="Helps with tools")
    ran = cli("improve", folder, "--yes", "--effort", "low")
    assert "facts were not checked" in ran.out and "Use when" in (folder / "SKILL.md").read_text()


def test_tuned_cases_never_count_towards_a_verdict(cli, improve):
    folder = prepared()
    assert cli("eval", folder, "--json").result["cases"] == 30
    improve(folder)
    edit(folder / "EVAL.yaml", "split: dev", "split: test")
    assert cli("eval", folder, "--json").result["cases"] == 10


def test_without_a_terminal_or_yes_it_only_proposes(cli, model, docs, snapshot):
    folder = without(prepared(), ("widget", "ship"))
    before = snapshot(folder)
    ran = cli("improve", folder, "--docs", docs, "--effort", "low")
    assert f"+{acme.command('widget', 'ship')}" in ran.out and "--yes" in ran.out
    assert snapshot(folder) == before and "--express" in Path("acme.proposed/SKILL.md").read_text()


def test_feedback_becomes_a_rule_and_a_case_once(improve):
    folder = prepared()
    for _ in range(2):
        improve(folder, "--feedback", "never suggest the old crank")
    assert (folder / "SKILL.md").read_text().count("- never suggest the old crank\n") == 1
    assert yaml.safe_load((folder / "EVAL.yaml").read_text())["cases"][-1]["expectations"] == [
        "The answer keeps to this rule: never suggest the old crank"
    ]


def test_history_and_revert_lose_nothing(cli, improve):
    folder = without(prepared(), ("widget", "ship"))
    first = (folder / "SKILL.md").read_text()
    improve(folder)
    edit(folder / "SKILL.md", "# Acme", "# Acme, by hand")
    by_hand = (folder / "SKILL.md").read_text()
    cli("revert", folder, 1)
    assert (folder / "SKILL.md").read_text() == first
    revisions = cli("history", folder, "--json").json["revisions"]
    assert [revision["test_accuracy"] for revision in revisions] == [0.9, 1, None, 0.9]
    assert "+acme widget ship" in revisions[1]["diff"] and "missing" in revisions[1]["reasons"][0]
    assert cli("eval", f"{folder}@2", "--against", "1", "--json", status=1).result[
        "lift"
    ] == pytest.approx(0.1)
    cli("revert", folder, 3)
    assert (folder / "SKILL.md").read_text() == by_hand
    assert "no revision 9" in cli("revert", folder, 9, status=2).err


def test_an_edit_during_the_run_is_not_overwritten(improve, model):
    folder = without(prepared(), ("widget", "ship"))
    repair = model.brain.repair

    def meddling(asked):
        edit(folder / "SKILL.md", "# Acme\n", "# Mine\n")
        return repair(asked)

    model.brain.repair = meddling
    assert "changed during the run" in improve(folder, status=1)["error"]
    assert "# Mine" in (folder / "SKILL.md").read_text() and Path("acme.proposed/SKILL.md").exists()


def test_a_second_run_is_told_who_holds_the_skill(cli, spawn, model, docs):
    folder = prepared()
    model.latency = 2
    first = spawn("improve", folder, "--docs", docs, "--yes")
    while not model.requests:
        assert first.poll() is None
        time.sleep(0.05)
    assert f"`skillforge improve` (process {first.pid}" in cli("improve", folder, status=3).err


def test_a_killed_run_resumes_to_the_same_result(
    improve, spawn, model, docs, snapshot, monkeypatch, tmp_path
):
    """KILLS=20 runs the long form."""
    folder = without(prepared(description="Helps with tools"), ("widget", "ship"))
    shutil.copytree(folder, "pristine")
    improve(folder)
    unbroken, calls = snapshot(folder, internal=False), len(model.requests)
    for seed in range(int(os.environ.get("KILLS", 2))):
        shutil.rmtree(folder)
        shutil.copytree("pristine", folder)
        monkeypatch.setenv("SKILLFORGE_CACHE_DIR", str(tmp_path / f"cache{seed}"))
        model.requests.clear()
        process = spawn(
            "improve", folder, "--docs", docs, "--effort", "low", "--yes", "--connections", "4"
        )
        moment = random.Random(seed).randint(1, calls)
        while len(model.requests) < moment and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        process.wait()
        assert snapshot(folder, internal=False) in (snapshot("pristine"), unbroken)
        improve(folder)
        assert snapshot(folder, internal=False) == unbroken
        assert len(model.requests) <= calls + 4  # those in flight at the kill


def test_the_interactive_flow_in_a_terminal(model, monkeypatch):
    docs = acme.write_docs(Path("docs"), acme.NOUNS[:2])
    tasks = [("widget", "ship"), ("widget", "paint"), ("gadget", "weigh"), ("gadget", "label")]
    folder = without(prepared(), *tasks)
    monkeypatch.setenv(
        "VISUAL",
        f"{sys.executable} -c \"import sys; open(sys.argv[1], 'a').write('Typed by hand.\\\\n')\"",
    )
    arguments = [
        "-m",
        "skillforge",
        "improve",
        str(folder),
        "--docs",
        str(docs),
        "--effort",
        "low",
        "--rounds",
        "1",
    ]
    terminal = pexpect.spawn(
        sys.executable, arguments, encoding="utf-8", timeout=90, dimensions=(50, 160)
    )
    terminal.expect("Round 1: 4 failure")
    terminal.expect("fact missing: widget_paint_dahlia")
    shown = []
    for keys in (["a"], ["r"], ["f", "keep it short"], ["e"]):
        terminal.expect(r"Measured: \+1 of 10 dev cases")
        shown.append(re.findall(r"\+(acme [\w -]+)", terminal.before)[0])
        for line in keys:
            terminal.expect(r"eedback \[a\]: |A rule for the skill: ")
            terminal.sendline(line)
    terminal.expect("Next: ")
    terminal.expect(pexpect.EOF)
    text = (folder / "SKILL.md").read_text()
    assert [command in text for command in shown] == [True, False, False, True]
    assert "- keep it short" in text and "Typed by hand." in text
