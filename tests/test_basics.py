import runpy
import subprocess
import sys
from pathlib import Path

import skillforge
from skillforge.support.files import finish_update, update_folder

DOCS = Path(__file__).parent.parent / "docs"


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert (DOCS / page).read_text() == text, "run `python docs/generate.py`"


def test_help_loads_no_heavy_library():
    script = (
        "import sys, skillforge.cli.app; print({'pydantic', 'inspect_ai', 'google.adk', "
        "'rich'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
        == "set()\n"
    )


def test_version_doctor_and_the_api(cli, monkeypatch):
    assert cli("--version").out.startswith("skillforge 0.")
    assert cli("doctor", "--json").json["checks"][0]["detail"] == "embedded"
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-is-never-shown")
    out = cli("doctor").out
    assert "google/gemini-3.8-flash" in out and "never-shown" not in out
    assert all(callable(getattr(skillforge, name)) for name in dir(skillforge))


def test_flags_outrank_variables_which_outrank_the_file(cli, monkeypatch):
    def model(*flags):
        return cli("doctor", "--json", *flags).json["checks"][0]["detail"]

    Path("skillforge.yaml").write_bytes("\ufeffmodel: a/file\r\ngrader: a/judge\r\n".encode())
    assert model() == "a/file (writer), a/file (critic), a/file (solver), a/judge (grader)"
    monkeypatch.setenv("SKILLFORGE_MODEL", "a/variable")
    assert (model(), model("--model", "a/flag")) == ("a/variable", "a/flag")
    Path("skillforge.yaml").write_text("effort: low\nmax-cost: 3\n")
    assert (
        "skillforge.yaml:2: unknown key 'max-cost'. Did you mean 'max_cost'?"
        in cli("doctor", status=2).err
    )


def test_an_interrupted_update_is_completed(monkeypatch):
    folder = Path("skill")
    folder.mkdir()
    (folder / "old.md").write_text("old")
    with monkeypatch.context() as crash:
        crash.setattr("skillforge.support.files.finish_update", lambda folder: None)
        update_folder(folder, {"old.md": None, "references/new.md": b"new"})
    assert (folder / "old.md").exists()
    finish_update(folder)
    assert sorted(map(str, folder.rglob("*"))) == ["skill/references", "skill/references/new.md"]
