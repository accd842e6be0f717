"""The agents' command-line programs, and the sandboxes that this computer can give them."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Program:
    command: str
    package: str
    skills_folder: str
    """Where it looks for skills, from the workspace or from `~`."""

    @property
    def path(self) -> Path | None:
        found = shutil.which(self.command)
        return Path(found).resolve() if found else None

    @property
    def version(self) -> str:
        """Of the npm package that is installed, if it is one."""
        for folder in self.path.parents if self.path else ():
            if (manifest := folder / "package.json").is_file() and "version" in (
                fields := json.loads(manifest.read_bytes())
            ):
                return fields["version"]
        return ""


PROGRAMS = {
    "gemini-cli": Program("gemini", "@google/gemini-cli", ".gemini/skills"),
    "claude-code": Program("claude", "@anthropic-ai/claude-code", ".claude/skills"),
    "codex": Program("codex", "@openai/codex", ".codex/skills"),
    "opencode": Program("opencode", "opencode-ai", "~/.config/opencode/skills"),
    "kimi-code": Program("kimi", "@moonshot-ai/kimi-code", "~/.kimi-code/skills"),
}


def _succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, timeout=10).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


@cache
def docker_answers() -> bool:
    return _succeeds("docker", "info")


@cache
def bubblewrap_works() -> bool:
    return _succeeds(
        "bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"
    )
