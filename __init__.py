"""Writes Agent Skills from a product's docs, measures them, and keeps them fresh."""

import importlib
from typing import Any

# Imported on first use: ADK and Inspect take seconds to load.
_HOMES = {
    "new": "agents.new",
    "new_batch": "agents.new_batch",
    "improve": "agents.improve",
    "Decision": "agents.tuning",
    "evaluate": "agents.evaluate",
    "refresh": "agents.library",
    "review": "agents.review",
    "report": "evals.reports.write",
    "lint": "skill_files.lint",
    "export": "skill_files.export",
    "stale": "skill_files.staleness",
    "history": "skill_files.history",
    "revert": "skill_files.history",
    "read_docs": "sources.read",
    "products": "sources.catalog",
    "Settings": "support.settings",
    "SkillforgeError": "support.errors",
    "BadInput": "support.errors",
    "Refused": "support.errors",
    "Unavailable": "support.errors",
}
__all__ = list(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skillforge' has no attribute '{name}'")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
