"""Sorts the failures on `dev` cases by their cause."""

import re
from dataclasses import dataclass
from typing import Literal

from ...evals.arms import Attempt, Trial
from ...skill_files.grounding import Vocabulary
from ...skill_files.sections import Section, sections
from ...skill_files.skill import Skill
from ...skill_files.suite import Case, Suite
from ...sources.search import words

Cause = Literal[
    "not triggered",
    "wrongly triggered",
    "reference not opened",
    "fact missing",
    "fact misused",
    "bad case",
]


@dataclass(frozen=True)
class Failure:
    cause: Cause
    prompt: str
    case: Case | None = None
    attempt: Attempt | None = None
    section: Section | None = None
    """Where the skill has what the case needs."""
    detail: str = ""

    @property
    def unmet(self) -> list[str]:
        if not self.case or not self.attempt:
            return []
        return [
            str(e)
            for e, met in zip(self.case.expectations, self.attempt.met, strict=True)
            if not met
        ]

    def __str__(self) -> str:
        what = self.case.name if self.case else " ".join(self.prompt.split())[:80]
        return f"{self.cause}: {what}" + (f" ({self.detail})" if self.detail else "")


def why_bad(case: Case, vocabulary: Vocabulary | None) -> str:
    """How the case contradicts itself or the docs, if it does."""
    try:
        if case.answer and not all(
            e.holds_for(case.answer) for e in case.expectations if e.is_pattern
        ):
            return "its own answer fails its expectations"
    except TimeoutError:
        return "a regular expression of its takes too long"
    if vocabulary is None:
        return ""
    demanded = [
        re.sub(r"\\[bs][+*]?|[(\[].*", " ", e.matches or e.contains or "").replace("\\", "")
        for e in case.expectations
    ]
    flags = [
        flag
        for text in demanded
        if "|" not in text
        for flag in re.findall(r"(?<![\w-])--\w[\w-]+(?!\S)", text)
    ]
    names = [
        *flags,
        *(name for name in vocabulary.identifiers(case.answer or "") if name not in case.prompt),
    ]
    wrong = [
        name
        for name in dict.fromkeys(names)
        if vocabulary.standing(name) == "retired"
        or (name[0] == "-" and vocabulary.standing(name) == "unknown")
    ]
    return f"it expects {', '.join(wrong)}, which the docs lack or call removed" if wrong else ""


def needed_names(case: Case, vocabulary: Vocabulary) -> list[str]:
    """The product's names in the case's reference answer."""
    answer = case.answer or ""
    names = vocabulary.identifiers(answer if "`" in answer else f"```\n{answer}\n```")
    return [name for name in names if "://" not in name and name not in case.prompt]


def exercises(case: Case, text: str, vocabulary: Vocabulary) -> bool:
    """Whether the text holds what the case asks for."""
    patterns = [e for e in case.expectations if e.matches or e.contains]
    own_values = [e for e in patterns if e.contains and e.contains in case.prompt]
    try:
        if patterns != own_values and all(
            e.holds_for(text) for e in patterns if e not in own_values
        ):
            return True
    except TimeoutError:
        return False
    if names := needed_names(case, vocabulary):
        return all(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in names)
    facts = set(words(" ".join(e.fact for e in case.expectations if e.fact)))
    return bool(facts) and len(facts & set(words(text))) >= 0.7 * len(facts)


def diagnose(
    skill: Skill, dev: Suite, trial: Trial, vocabulary: Vocabulary, bad: dict[str, str]
) -> list[Failure]:
    failures = []
    for trigger in dev.triggers:
        rate = trial.loading_rate(trigger.id)
        if rate is not None and rate != float(trigger.should_trigger):
            failures.append(
                Failure(
                    "not triggered" if trigger.should_trigger else "wrongly triggered",
                    trigger.prompt,
                )
            )
    for case in dev.cases:
        attempt = min(trial.answered(case.name), key=lambda attempt: attempt.score, default=None)
        if attempt is None or all(attempt.met):
            continue
        holders = [
            section for section in sections(skill) if exercises(case, section.text, vocabulary)
        ]
        seen = [section for section in holders if section.file in (skill.main, *attempt.opened)]
        if case.name in bad:
            failures.append(Failure("bad case", case.prompt, case, attempt, detail=bad[case.name]))
        elif not attempt.loaded:
            failures.append(Failure("not triggered", case.prompt, case, attempt))
        elif holders:
            cause = "fact misused" if seen else "reference not opened"
            failures.append(Failure(cause, case.prompt, case, attempt, (seen or holders)[0]))
        else:
            failures.append(Failure("fact missing", case.prompt, case, attempt))
    return failures


def copies_a_case(
    text: str, cited: str, cases: list[Case], skill: Skill, vocabulary: Vocabulary
) -> str:
    """A value or a run of words that the text takes from a case and not from the docs."""
    before = "\n".join(skill.text(name) for name in skill.markdown_files)
    spoken, quoted = (" ".join(re.findall(r"\w+", said.lower())) for said in (text, cited))
    tokens = set(re.findall(r"\w[\w.-]*\w", text))
    for case in cases:
        expected = f"{case.answer or ''} {' '.join(map(str, case.expectations))}".replace("\\", "")
        for value in tokens.intersection(re.findall(r"\w[\w.-]*\w", case.prompt)):
            is_a_value = value in expected or re.search(r"[_\d]", value)
            if (
                is_a_value
                and len(value) > 3
                and value not in before
                and not vocabulary.passages_with(value)
                and not vocabulary.passages_with(value.lower())
            ):
                return value
        asked = re.findall(r"\w+", case.prompt.lower())
        for start in range(len(asked) - 9):
            if (run := " ".join(asked[start : start + 10])) in spoken and run not in quoted:
                return run
    return ""
