"""EVAL.yaml: a skill's tasks and trigger prompts."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from ..support.files import digest
from ..support.yaml_files import Strict

Split = Literal["dev", "validation", "test"]
Text = Annotated[str, StringConstraints(pattern=r"\S")]
REGEX_SECONDS = 1.0
MAX_REPEAT = 10_000


class Expectation(Strict):
    """One thing that an answer must do."""

    matches: Text | None = Field(
        default=None, description="A regular expression found in the answer."
    )
    absent: Text | None = Field(
        default=None, description="A regular expression not found in the answer."
    )
    contains: Text | None = Field(default=None, description="Text found in the answer, exactly.")
    fact: Text | None = Field(
        default=None, description="A sentence that the grader finds true of the answer."
    )
    command: Text | None = Field(
        default=None, description="A shell command that succeeds in the sandbox afterwards."
    )

    @field_validator("matches", "absent")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        # The engine unrolls counted repeats as it compiles, where no timeout applies.
        unrolled = 1
        for closes_group, count in regex.findall(r"(\)?)\{(\d+)(?:,\d*)?\}", pattern or ""):
            unrolled = unrolled * max(int(count), 1) if closes_group else max(unrolled, int(count))
        if unrolled > MAX_REPEAT:
            raise ValueError(f"repeats over {MAX_REPEAT} times are refused; use + or *")
        try:
            regex.compile(pattern or "")
        except (regex.error, RecursionError) as error:
            raise ValueError(
                f"bad regular expression ({error}); use 'contains' for plain text"
            ) from error
        return pattern

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if sum(value is not None for value in vars(self).values()) != 1:
            raise ValueError(
                "give a sentence, or exactly one of matches, absent, contains and command"
            )
        return self

    @model_serializer
    def _as_written(self) -> Any:
        return self.fact or {kind: value for kind, value in vars(self).items() if value}

    def __str__(self) -> str:
        return self.fact or next(f"{kind}: {value}" for kind, value in vars(self).items() if value)

    @property
    def is_pattern(self) -> bool:
        return not self.fact and not self.command

    def holds_for(self, answer: str) -> bool:
        """For the patterns. Raises TimeoutError rather than hang."""
        if self.contains:
            return self.contains in answer
        found = regex.search(self.matches or self.absent or "", answer, timeout=REGEX_SECONDS)
        return bool(found) == bool(self.matches)


def _sentence_as_fact(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        ((key, rest),) = value.items()
        if " " in str(key) and isinstance(
            rest, str | None
        ):  # a sentence with a colon, left unquoted
            return {"fact": f"{key}: {rest or ''}".strip()}
    return {"fact": value} if isinstance(value, str) else value


class Case(Strict):
    name: Text
    prompt: Text
    expectations: list[
        Annotated[
            Expectation,
            BeforeValidator(_sentence_as_fact, json_schema_input_type=str | Expectation),
        ]
    ] = Field(min_length=1)
    answer: str | None = Field(default=None, description="A reference answer. No solver sees it.")
    source: str | None = Field(
        default=None, description="The page of the docs that the case rests on."
    )
    split: Split | None = None
    files: dict[str, str] = Field(
        default={}, description="Files that the agent starts with, by name."
    )

    @field_validator("files")
    @classmethod
    def _stay_in_the_workspace(cls, files: dict[str, str]) -> dict[str, str]:
        for name in files:
            if not name or name.startswith("/") or ".." in PurePosixPath(name).parts:
                raise ValueError(f"'{name}' must be a relative path without '..'")
        return files

    @property
    def id(self) -> str:
        """Survives a rename, so that a case that was tuned on stays marked."""
        return digest(" ".join(self.prompt.split()))

    @property
    def needs_sandbox(self) -> bool:
        return bool(self.files) or any(expectation.command for expectation in self.expectations)


class Trigger(Strict):
    prompt: Text
    should_trigger: bool
    split: Split | None = None

    @property
    def id(self) -> str:
        return digest("trigger", " ".join(self.prompt.split()))


class Suite(Strict):
    """The tasks that measure a skill."""

    suite_name: str = ""
    timeout_seconds: PositiveInt | None = Field(
        default=None, description="How long an agent has per case, or a hosted model per reply."
    )
    cases: list[Case] = []
    triggers: list[Trigger] = []

    @property
    def hash(self) -> str:
        return digest(self.model_dump_json(exclude_defaults=True))

    def extended(self, other: "Suite") -> "Suite":
        return self.model_copy(
            update={"cases": self.cases + other.cases, "triggers": self.triggers + other.triggers}
        )

    def only(self, ids: set[str]) -> "Suite":
        cases = [case for case in self.cases if case.id in ids]
        return self.model_copy(
            update={"cases": cases, "triggers": [t for t in self.triggers if t.id in ids]}
        )

    @property
    def ids(self) -> set[str]:
        return {item.id for item in [*self.cases, *self.triggers]}
