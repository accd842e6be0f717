"""The harnesses by name, and what each can do."""

from ...skill_files.standing import DEFAULT_HARNESS
from ...skill_files.suite import Case
from ...support.errors import BadInput
from ...support.settings import Settings
from ...support.yaml_files import suggest

CHAT = ("agent", "inline")
SANDBOXED = ("gemini-cli", "claude-code", "codex", "opencode", "kimi-code")
MANAGED = "antigravity"
HARNESSES = (*CHAT, *SANDBOXED, MANAGED)


def check_harness(name: str) -> str:
    if name not in HARNESSES:
        raise BadInput(
            f"Unknown harness '{name}'.",
            suggest(name, HARNESSES) or f"Choose from {', '.join(HARNESSES)}.",
        )
    return name


def harness_of(settings: Settings) -> str:
    return check_harness(settings.harness or DEFAULT_HARNESS)


def can_run(harness: str, case: Case) -> bool:
    return harness in SANDBOXED or not case.needs_sandbox


def can_trigger(harness: str) -> bool:
    """`inline` has the skill loaded already, and nothing marks an activation in `antigravity`."""
    return harness not in ("inline", MANAGED)
