"""`skillforge doctor`: what is set up on this computer."""

import importlib.util
import shutil
from dataclasses import dataclass

import psutil

from ..models.choice import DEFAULT_REPOSITORY, choose_roles, gemini_is_configured
from ..models.embedded.weights import converted_path
from ..support.settings import Settings
from .harnesses.programs import PROGRAMS, bubblewrap_works, docker_answers

EMBEDDED_MEMORY = 4e9


@dataclass(frozen=True)
class Check:
    name: str
    ready: bool
    detail: str


def checks(settings: Settings) -> list[Check]:
    def check(name: str, ready: object, if_so: str, if_not: str) -> Check:
        return Check(name, bool(ready), if_so if ready else if_not)

    memory = psutil.virtual_memory().total
    sandbox = "Docker" if docker_answers() else "bubblewrap" if bubblewrap_works() else ""
    is_downloaded = converted_path(DEFAULT_REPOSITORY, settings.cache("models")).exists()
    return [
        Check("model", True, str(choose_roles(settings))),
        check(
            "Gemini",
            gemini_is_configured(),
            "a key or Vertex is configured",
            "set GEMINI_API_KEY to use it",
        ),
        check(
            "embedded model", is_downloaded, DEFAULT_REPOSITORY, "its first use downloads 6.2 GB"
        ),
        check(
            "memory",
            memory >= EMBEDDED_MEMORY,
            f"{memory / 1e9:.0f} GB",
            "the embedded model needs 4 GB",
        ),
        Check("cache", True, str(settings.cache_dir)),
        Check("limits", True, f"${settings.max_cost:g} and {settings.max_tokens:,} tokens a run"),
        check(
            "git", shutil.which("git"), "found", "install it for git+ sources and export --commit"
        ),
        check("npm", shutil.which("npm"), "found", "install Node.js for npm: sources"),
        check(
            "sandbox",
            sandbox,
            sandbox,
            "start Docker, or install bubblewrap, to measure real agents",
        ),
        *(
            check(
                harness,
                sandbox == "Docker" or (sandbox and program.path),
                program.version or "ready",
                f"needs Docker, or bubblewrap and `npm install -g {program.package}`",
            )
            for harness, program in PROGRAMS.items()
        ),
        check(
            "cluster",
            importlib.util.find_spec("distributed"),
            "Dask is installed",
            "install the `cluster` extra for --cluster",
        ),
    ]
