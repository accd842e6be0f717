"""Which model plays which role."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from ..support.errors import BadInput
from ..support.settings import Settings

EMBEDDED = "embedded"
DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
GEMINI = "google/gemini-3.8-flash"
_LOCAL_PROVIDERS = {EMBEDDED, "ollama", "hf", "llama-cpp-python"}


@dataclass(frozen=True)
class Roles:
    writer: str
    critic: str
    solver: str
    grader: str

    @property
    def stored(self) -> dict[str, str]:
        return {role: stored_name(name) for role, name in asdict(self).items()}

    def __str__(self) -> str:
        names = asdict(self)
        if len(set(names.values())) == 1:
            return self.solver
        return ", ".join(f"{name} ({role})" for role, name in names.items())


def gemini_is_configured() -> bool:
    has_key = os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY")
    return bool(has_key) or os.environ.get("GOOGLE_GENAI_USE_VERTEXAI", "").lower() == "true"


def choose_roles(settings: Settings, recorded: Mapping[str, str] | None = None) -> Roles:
    """The settings, then the models that the skill was made with, then Gemini, then `embedded`."""
    default = GEMINI if gemini_is_configured() else EMBEDDED
    chosen = {
        role: getattr(settings, role) or settings.model or (recorded or {}).get(role) or default
        for role in ("writer", "critic", "solver", "grader")
    }
    for name in chosen.values():
        if name != EMBEDDED and "/" not in name:
            raise BadInput(
                f"'{name}' is not a model's name.",
                f"Write PROVIDER/MODEL, such as {GEMINI}, or {EMBEDDED}.",
            )
    return Roles(**chosen)


def is_embedded(name: str) -> bool:
    return name.partition("/")[0] == EMBEDDED


def embedded_choice(name: str) -> str:
    """The repository, file or folder that an `embedded` name stands for."""
    return name.removeprefix(EMBEDDED).removeprefix("/") or DEFAULT_REPOSITORY


def is_small(name: str, settings: Settings) -> bool:
    """A small model is asked one short question at a time, and makes no tool calls."""
    if settings.model_size:
        return settings.model_size == "small"
    return name.partition("/")[0] in _LOCAL_PROVIDERS


def stored_name(name: str) -> str:
    """The name without a path of this computer, as it is recorded in a skill."""
    choice = name.removeprefix(f"{EMBEDDED}/")
    return f"{EMBEDDED}/{Path(choice).name}" if is_embedded(name) and choice[0] in "/~." else name
