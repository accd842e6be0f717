import json
import re
import shutil
import time
from pathlib import Path

import acme
import pytest
import yaml
from dask_cluster import dask_cluster
from wire import Status


def edit(file, old, new):
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new))


def reasons(ran):
    return {
        (reason["kind"], reason["identifier"])
        for skill in ran.json["skills"]
        for reason in skill["reasons"]
    }


def text_of(folder):
    return "\n".join(path.read_text() for path in Path(folder).rglob("*.md"))


@pytest.fixture
def refresh(cli):
    return lambda path, *more, status=0: cli(
        "refresh", path, "--effort", "low", "--json", *more, status=status
    ).json["skills"]


def test_a_reflow_a_move_and_a_footer_date_are_no_change(cli, model, built, docs):
    edit(docs / "widgets.md", "does this. To", "does this.\nTo")
    (docs / "gadgets.md").rename(docs / "moved.md")
    with (docs / "bobbins.md").open("a") as page:
        page.write("\nLast updated 2027-01-01 UTC.\n")
    assert cli("stale", "outputs", "--json").json["skills"][0]["status"] == "fresh"
    assert model.requests == []


def test_reasons_name_the_section_and_the_identifier(cli, built, docs):
    for page in docs.glob("*s.md"):
        edit(page, "--express", "--rush")
    (docs / "spindles.md").unlink()
    (docs / "quickstart.md").write_text(acme.page("flange").replace("--express", "--rush"))
    ran = cli("stale", built, "--json", status=1)
    assert {
        ("passage-changed", None),
        ("passage-vanished", None),
        ("identifier-dropped", "--express"),
        ("new-docs", None),
    } <= reasons(ran)
    flagged = [
        reason["section"]
        for reason in ran.json["skills"][0]["reasons"]
        if reason["identifier"] == "--express"
    ]
    assert "Ship a widget with overnight delivery" in flagged


def test_a_hand_written_skill_that_teaches_what_was_removed(cli, docs):
    folder = acme.write_skill(
        Path("acme"), extra="\nRun `acme widget melt` with `--hot`.\n\n`--cold` was removed.\n"
    )
    (docs / "migration.md").write_text(
        "# Migration\n## Melting\n`acme widget melt` has been removed. This includes its "
        "`--hot` option. Use `--warm` now.\n"
    )
    assert reasons(cli("stale", folder, "--docs", docs, "--json", status=1)) == {
        ("identifier-deprecated", "acme widget melt"),
        ("identifier-deprecated", "--hot"),
    }


def test_verdicts_go_stale(cli, built, refresh, model):
    assert reasons(
        cli("stale", built, "--model", "openai-api/scripted/other", "--json", status=1)
    ) == {("verdict-other-model", None)}
    assert reasons(cli("stale", built, "--max-age", "0", "--json", status=1)) == {
        ("verdict-old", None)
    }
    assert refresh(built, "--max-age", "0")[0]["outcome"] == "measured"
    assert model.requests
    edit(built / "SKILL.md", "# Acme", "# Acme parts")
    assert reasons(cli("stale", built, "--json", status=1)) == {("verdict-other-content", None)}


def test_docs_out_of_reach_make_a_skill_unknown_and_delete_nothing(
    cli, model, serve, refresh, snapshot
):
    pages = {
        "/llms.txt": "".join(f"- [x](/{noun}.md)\n" for noun in acme.NOUNS),
        **{f"/{noun}.md": acme.page(noun) for noun in acme.NOUNS},
    }
    down = set()
    site = serve(
        lambda request: (
            503 if request.path in down else 200 if request.path in pages else 404,
            {},
            pages.get(request.path, ""),
        )
    )
    cli("new", "--name", "acme", "--docs", site.url, "--effort", "low")
    before = snapshot("outputs")
    assert (
        cli("stale", "outputs", "--max-pages", "2", "--json", status=3).json["skills"][0]["status"]
        == "unknown"
    )
    for path in ("/widget.md", "/robots.txt"):
        down.add(path)
        assert {kind for kind, _ in reasons(cli("stale", "outputs", "--json", status=3))} == {
            "unreachable"
        }
        assert refresh("outputs", status=3)[0]["outcome"] == "unknown"
    assert snapshot("outputs") == before


@pytest.mark.parametrize("size", ["large", "small"])
def test_refresh_rewrites_only_what_moved_and_keeps_the_authors_text(
    cli, model, docs, refresh, monkeypatch, size
):
    monkeypatch.setenv("SKILLFORGE_MODEL_SIZE", size)
    cli("new", "--name", "acme", "--docs", docs, "--effort", "low")
    built = Path("outputs/acme")
    file = next(
        path for path in built.rglob("*.md") if acme.command("widget", "ship") in path.read_text()
    )
    edit(
        file,
        f"{acme.command('widget', 'ship')}\n```\n",
        f"{acme.command('widget', 'ship')}\n```\n\nWe ship on Fridays.\n",
    )
    expected = text_of(built).replace("--express", "--rush")
    for page in docs.glob("*s.md"):
        edit(page, "--express", "--rush")
    assert refresh("outputs", "--summary", "summary.md")[0]["outcome"] == "refreshed"
    assert text_of(built) == expected
    assert "--express" not in (built / "EVAL.yaml").read_text()
    assert "| acme | refreshed |" in Path("summary.md").read_text()
    assert cli("stale", built, "--json", status=None).json["skills"][0]["reasons"] == []
    for page in docs.glob("*s.md"):
        edit(page, "--rush", "--swift")
    refresh("outputs")
    assert text_of(built) == expected.replace("--rush", "--swift")


def test_refresh_removes_what_is_gone_and_adds_what_is_new(built, docs, refresh):
    (docs / "spindles.md").unlink()
    (docs / "quickstart.md").write_text(acme.page("flange"))
    assert refresh(built)[0]["outcome"] == "refreshed"
    assert "acme spindle" not in text_of(built) and acme.command("flange", "ship") in text_of(built)

    (docs / "quickstart.md").unlink()
    assert refresh(built)[0]["outcome"] in ("refreshed", "proposed")
    latest = max(Path("outputs").iterdir())
    assert "flange" not in text_of(latest).lower() and not list(latest.glob("references/*"))


def test_a_worse_refresh_lies_beside_the_old_skill(model, built, docs, refresh, snapshot):
    before = snapshot(built)
    edit(docs / "widgets.md", "demo --express", "demo --express --gloss")
    answer = model.brain.answer
    model.brain.answer = lambda known, task: (
        None if "--express --gloss" in known else answer(known, task)
    )
    assert refresh("outputs")[0]["outcome"] == "proposed"
    assert snapshot(built) == before and "--express --gloss" in text_of("outputs/acme.proposed")
    assert len(refresh("outputs")) == 1 and len(list(Path("outputs").iterdir())) == 2


@pytest.fixture
def library(cli, model, monkeypatch):
    """Three small skills, whose docs have since changed."""
    monkeypatch.setenv("SKILLFORGE_EFFORT", "low")
    entries = [
        {"name": f"acme-{noun}", "docs": str(acme.write_docs(Path(f"docs/{noun}"), [noun]))}
        for noun in acme.NOUNS[:3]
    ]
    Path("batch.yaml").write_text(yaml.safe_dump([*entries, "nosuch"]))
    model.brain.wanted_skill = lambda asked, task: next(
        (name for name in re.findall(r"(?m)^- (acme-\w+):", asked.system) if name[5:] in task), None
    )
    rows = cli("new", "--batch", "batch.yaml", "--json", status=3).json["skills"]
    assert [row["outcome"] for row in rows] == ["built", "built", "built", "failed"]
    for page in Path("docs").rglob("*s.md"):
        edit(page, "--express", "--rush")
    return Path("outputs")


def test_one_failure_does_not_stop_the_others_and_a_rerun_goes_on(cli, model, library, refresh):
    revise = model.brain.revise
    model.brain.revise = lambda asked: Status(400) if "gadget" in asked.last else revise(asked)
    assert [row["outcome"] for row in refresh(library, status=3)] == [
        "failed",
        "refreshed",
        "refreshed",
    ]
    model.brain.revise = revise
    assert refresh(library)[0]["outcome"] == "refreshed"
    assert [
        row["outcome"]
        for row in cli("new", "--batch", "batch.yaml", "--json", status=3).json["skills"]
    ][:3] == ["exists"] * 3


def test_a_batch_shares_one_budget(cli, library):
    done = cli("refresh", library, "--max-tokens", "5000", "--json", status=3).json
    assert done["spent"]["tokens"] <= 5500 and "budget is spent" in done["skills"][-1]["detail"]


def test_local_processes_and_a_cluster_that_loses_a_worker(
    model, library, refresh, snapshot, monkeypatch, tmp_path
):
    for copy in ("in-processes", "on-cluster"):
        shutil.copytree(library, copy)
    refresh(library)
    expected = snapshot(library, internal=False)

    monkeypatch.setenv("SKILLFORGE_CACHE_DIR", str(tmp_path / "second"))
    times, brain = [], model.brain
    model.brain = lambda asked: times.append(time.monotonic()) or brain(asked)
    refresh("in-processes", "--jobs", "2", "--requests-per-minute", "3000")
    assert snapshot("in-processes", internal=False) == expected
    assert all(later - earlier > 0.8 for earlier, later in zip(times, times[50:], strict=False))

    with dask_cluster(workers=2, threads=2) as (address, workers):
        monkeypatch.delenv("SCRIPTED_API_KEY")  # the workers have their own
        model.requests.clear()
        model.brain = lambda asked: (
            (len(model.requests) >= 12 and workers[0].kill()) or brain(asked)
        )
        rows = refresh("on-cluster", "--cluster", address)
    assert [row["outcome"] for row in rows] == ["refreshed"] * 3
    assert snapshot("on-cluster", internal=False) == expected
    assert all(
        len(json.loads(path.read_text())["revisions"]) == 2
        for path in Path("on-cluster").rglob("history.json")
    )


def test_a_record_from_a_newer_version_is_not_misread(cli, built):
    edit(built / "_internal/history.json", '"format_version": 1', '"format_version": 2')
    assert "newer skillforge" in cli("history", built, status=2).err
