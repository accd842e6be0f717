import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import acme
import pytest
from brain import Brain
from hypothesis import settings
from skillforge.cli.app import main
from wire import Loopback, ModelServer

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

REAL_HOME = Path.home()


def pytest_collect_directory(path, parent):
    # The checkout is itself a package, which pytest would import under its folder's name.
    return pytest.Dir.from_parent(parent, path=path)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own home, cache and working folder, and none of the user's keys."""
    for name in list(os.environ):
        if name.startswith(
            ("SKILLFORGE_", "GOOGLE_", "GEMINI_", "INSPECT_", "XDG_", "GITHUB_ACTIONS")
        ) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(REAL_HOME / ".cache/huggingface")))
    for folder in ("home", "work"):
        (tmp_path / folder).mkdir()
    (tmp_path / "home/.gitconfig").write_text("[user]\nname = Test\nemail = owner@example.com\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SKILLFORGE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


@pytest.fixture
def model(monkeypatch):
    server = ModelServer(Brain())
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()


@pytest.fixture
def serve():
    servers = []

    def start(respond):
        servers.append(Loopback(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def closed_url():
    server = Loopback(None)
    server.close()
    return server.url


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def result(self):
        return self.json["results"][0]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, which saves importing ADK and Inspect each time."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["skillforge", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        ran = Ran(stop.value.code or 0, *capsys.readouterr())
        assert "Traceback" not in ran.err
        assert status is None or ran.status == status, ran.out[-2000:] + ran.err[-2000:]
        return ran

    return run


@pytest.fixture
def spawn():
    """Starts the command as a process of its own."""
    started = []

    def start(*arguments, **options):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            **options,
        }
        started.append(
            subprocess.Popen([sys.executable, "-m", "skillforge", *map(str, arguments)], **options)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def docs():
    return acme.write_docs(Path("docs"))


@pytest.fixture
def skill():
    """A hand-written skill with a suite that it passes."""
    folder = acme.write_skill(Path("library/acme"))
    acme.write_suite(folder, triggers=acme.triggers())
    return folder


@pytest.fixture
def built(cli, model, docs):
    """A skill that `new` has written."""
    cli("new", "--name", "acme", "--docs", docs, "--effort", "low")
    model.requests.clear()
    return Path("outputs/acme")


@pytest.fixture
def snapshot():
    def take(folder, internal=True):
        files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file()]
        return {
            str(path.relative_to(folder)): path.read_bytes()
            for path in files
            if internal or "_internal" not in path.parts
        }

    return take
