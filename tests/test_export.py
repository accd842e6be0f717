import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

README = (
    "# Skills\r\n<!-- BEGIN SKILLS -->\r\n- **Tools**\r\n  - "
    "[**Abacus**](./skills/shop/abacus)\r\n  - [**Zip**](./skills/shop/zip)\r\n- **Others**\r\n"
    "<!-- END SKILLS -->\r\nEnd\r\n"
)


@pytest.fixture
def passed(cli, model, skill):
    for name in (
        "references/more.md",
        "scripts/run.sh",
        "OWNERS",
        ".env",
        "references/_internal/x.md",
        "references/EVAL.yaml",
    ):
        (skill / name).parent.mkdir(parents=True, exist_ok=True)
        (skill / name).write_text("text\n")
    (skill / "scripts/run.sh").chmod(0o755)
    Path("private.txt").write_text("private")
    (skill / "outside.txt").symlink_to(Path("private.txt").resolve())
    cli("eval", skill)
    return skill


@pytest.fixture
def repository():
    Path("repo/skills/shop/abacus").mkdir(parents=True)
    Path("repo/README.md").write_bytes(README.encode())
    subprocess.run(
        "git init -q && git add . && git commit -qm start", shell=True, cwd="repo", check=True
    )
    return Path("repo")


def git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd="repo", capture_output=True, text=True, check=True
    ).stdout


def test_only_public_files_leave_and_a_repeat_changes_nothing(cli, passed, snapshot):
    cli("export", passed, "--to", ".claude/skills")
    assert list(snapshot(".claude/skills/acme")) == [
        "SKILL.md",
        "references/more.md",
        "scripts/run.sh",
    ]
    assert os.access(".claude/skills/acme/scripts/run.sh", os.X_OK)
    assert cli("export", passed, "--to", ".claude/skills", "--json").json["changed"] == []


def test_a_repository_gets_its_line_and_a_commit(cli, passed, repository):
    assert "--area, one of: shop" in cli("export", passed, "--to", repository, status=2).err
    Path("skillforge.yaml").write_text("products:\n  acme: {area: shop, category: Tools}\n")
    assert "+  - [**Acme**]" in cli("export", passed, "--to", repository, "--dry-run").out
    assert git("status", "--porcelain") == ""
    Path("repo/unrelated").write_text("x")
    git("add", "unrelated")
    cli("export", passed, "--to", repository, "--commit", "--with-internal")
    assert Path("repo/README.md").read_bytes().decode() == README.replace(
        "  - [**Zip", "  - [**Acme**](./skills/shop/acme)\r\n  - [**Zip"
    )
    assert (
        git("branch", "--show-current") == "skillforge/acme\n"
        and git("status", "--porcelain") == "A  unrelated\n"
    )
    assert {"skills/shop/acme/EVAL.yaml", "skills/shop/acme/OWNERS"} <= set(git("ls-files").split())
    assert not Path("repo/skills/shop/acme/.env").exists()


def test_the_verdict_must_be_for_exactly_this_content_model_and_harness(cli, passed):
    for other in (["--model", "openai-api/scripted/other"], ["--harness", "inline"]):
        assert "its verdict is for" in cli("export", passed, "--to", "out", *other, status=1).err
    (passed / "references/more.md").write_text("changed")
    assert "other content" in cli("export", passed, "--to", "out", status=1).err
    assert not Path("out").exists()
    cli("export", passed, "--to", "out", "--force")
    (passed / "references/more.md").write_text("[x](gone.md)")
    assert "lint error" in cli("export", passed, "--to", "out", "--force", status=1).err


def test_it_removes_what_went_and_spares_what_it_did_not_write(cli, passed, snapshot):
    cli("export", passed, "--to", "out")
    shutil.rmtree(passed / "scripts")
    cli("export", passed, "--to", "out", "--force")
    assert not Path("out/acme/scripts").exists()
    Path("out/acme/SKILL.md").write_text("edited there")
    assert "--replace" in cli("export", passed, "--to", "out", "--force", status=1).err
    assert Path("out/acme/SKILL.md").read_text() == "edited there"
    cli("export", passed, "--to", "out", "--force", "--replace")
    assert snapshot("out/acme")["SKILL.md"] == (passed / "SKILL.md").read_bytes()


@pytest.mark.parametrize("to", ["library", "library/acme/references"])
def test_never_onto_its_source(cli, passed, to):
    assert "the skill itself" in cli("export", passed, "--to", to, "--replace", status=2).err


def test_zip_and_marketplace(cli, passed):
    cli("export", passed, "--to", "acme.zip")
    assert zipfile.ZipFile("acme.zip").namelist() == [
        "acme/SKILL.md",
        "acme/references/more.md",
        "acme/scripts/run.sh",
    ]
    for _ in range(2):
        cli("export", passed, "--to", "market", "--marketplace")
    plugins = json.loads(Path("market/.claude-plugin/marketplace.json").read_text())["plugins"]
    assert [plugin["skills"] for plugin in plugins] == [["./skills/acme"]] and Path(
        "market/skills/acme/SKILL.md"
    ).exists()


def test_public_docs_are_credited_and_private_addresses_are_not(cli, model, docs, snapshot):
    (docs / "LICENSE").write_text("MIT License\n\nCopyright (c) 2026 Acme\n")
    for name, url in (
        ("widgets.md", "https://docs.example.com/widgets"),
        ("gadgets.md", "https://wiki.corp/gadgets"),
    ):
        (docs / name).write_text(f"---\nuri: {url}\n---\n{(docs / name).read_text()}")
    cli("new", "--name", "acme", "--docs", docs, "--effort", "low", "--export-to", "out")
    published = b"".join(snapshot("out/acme").values()).decode()
    assert (
        "https://docs.example.com/widgets" in published and "Copyright (c) 2026 Acme" in published
    )
    assert "wiki.corp" not in published


@pytest.mark.skipif(
    not shutil.which("skills") and not os.environ.get("CI"),
    reason="needs the `skills` package from npm",
)
def test_the_skills_installer_lists_and_installs_it(cli, passed, repository, monkeypatch):
    cli("export", passed, "--to", repository, "--area", "shop")
    for name in ("DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "1")
    Path("project").mkdir()

    def skills(*arguments):
        return subprocess.run(
            ["skills", "add", str(repository.resolve()), *arguments],
            cwd="project",
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    assert "Manages workshop parts" in skills("--list")
    skills("--skill", "acme", "--agent", "gemini-cli", "--yes")
    assert (
        next(Path("project").glob(".*/skills/acme/SKILL.md")).read_bytes()
        == (passed / "SKILL.md").read_bytes()
    )


def test_a_skill_that_failed_is_sent_to_improve(cli, model, skill):
    model.brain.answer = lambda known, task: None
    cli("eval", skill, status=1)
    assert "skillforge improve" in cli("export", skill, "--to", "out", status=1).err
