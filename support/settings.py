"""Settings: flags, then SKILLFORGE_* variables, then skillforge.yaml."""

import os
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt

from .files import read_text
from .yaml_files import Strict, parse_model, validate

SETTINGS_FILE = "skillforge.yaml"


class Product(Strict):
    """An entry of the catalog."""

    title: str = ""
    summary: str = Field(default="", description="What it does, in a line.")
    category: str = Field(default="", description="Its heading in a skills repository's README.")
    area: str = Field(default="", description="Its folder under skills/ in a skills repository.")
    sources: list[str] = []
    neighbours: list[str] = Field(
        default=[], description="Products that it is easily mistaken for."
    )


class Settings(Strict):
    model: str | None = Field(default=None, description="The model of every role not set apart.")
    writer: str | None = Field(
        default=None, description="The model that researches, writes and examines."
    )
    critic: str | None = Field(default=None, description="The model that proposes edits.")
    solver: str | None = Field(default=None, description="The model that is measured.")
    grader: str | None = Field(
        default=None, description="The model that judges sentence expectations."
    )
    model_size: Literal["small", "large"] | None = Field(
        default=None,
        description="Overrides the guess that local models are small and hosted ones large.",
    )
    harness: str | None = Field(default=None, description="How the solver meets the skill.")
    effort: Literal["low", "medium", "high"] = Field(
        default="medium", description="How many topics, cases and rounds there are."
    )
    max_cost: PositiveFloat = Field(
        default=10.0, description="The most that one run spends, in dollars."
    )
    max_tokens: PositiveInt = Field(
        default=20_000_000, description="The most tokens that one run uses."
    )
    connections: PositiveInt = Field(
        default=128, description="The most calls to one hosted model at a time."
    )
    requests_per_minute: PositiveFloat | None = Field(
        default=None, description="A limit on the rate of model calls, over all jobs and workers."
    )
    timeout: PositiveInt = Field(
        default=300, description="Seconds to wait for a hosted model's reply."
    )
    max_pages: PositiveInt = Field(default=2000, description="The most pages read from one site.")
    log_dir: str | None = Field(
        default=None, description="Where Inspect logs go; a folder or an address."
    )
    cache_dir: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("skillforge"),
        description="Where replies, pages and the embedded model are kept.",
    )
    products: dict[str, Product] = Field(default={}, description="Additions to the catalog.")

    @classmethod
    def load(cls, **flags: Any) -> "Settings":
        """The settings of the current folder and environment; flags that are None are unset."""
        file = Path(SETTINGS_FILE)
        settings = parse_model(cls, read_text(file), file) if file.exists() else cls()
        variables = {
            name: value
            for name in cls.model_fields
            if (value := os.environ.get(f"SKILLFORGE_{name.upper()}"))
        }
        return settings.updated("SKILLFORGE_* variables", **variables).updated("Options", **flags)

    def updated(self, label: str = "Settings", /, **changes: Any) -> "Settings":
        given = {name: value for name, value in changes.items() if value is not None}
        # A nearer `model` outranks a role that was set further away.
        reset = {"writer", "critic", "solver", "grader"} if "model" in given else set()
        kept = self.model_dump(exclude_unset=True, exclude=reset)
        return validate(Settings, kept | given, "", label)

    def after(self, tokens: int, cost: float) -> "Settings":
        """With what is left of the budget."""
        return self.model_copy(
            update={"max_tokens": self.max_tokens - tokens, "max_cost": self.max_cost - cost}
        )

    def cache(self, name: str) -> Path:
        return self.cache_dir.expanduser() / name

    @property
    def logs(self) -> str:
        return self.log_dir or str(self.cache("logs"))
