"""The examiner writes tasks and trigger prompts from the docs. It never sees the skill."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from ..evals.grading import judge
from ..models.faults import ModelFault
from ..skill_files.suite import Case, Expectation, Split, Suite, Trigger
from ..sources.passages import slug
from ..sources.search import overlap, words
from ..support.tasks import together
from .cases import is_sound, suits_a_case, write_case
from .crew import Crew
from .knowledge import Knowledge, excerpt
from .research.recipes import Recipe
from .research.topics import Topic
from .triggers import write_triggers

UNCOVERED_SHARE = 0.15
"""Of test cases, those on topics that the skill leaves out."""
MOST_WAVES = 5
DOCS_PER_TOPIC = 40_000
SAME_PROMPT = 0.8


class WrittenCase(BaseModel):
    name: str
    prompt: str
    answer: str
    matches: list[str]
    absent: list[str]
    facts: list[str]
    passage: str


class WrittenCases(BaseModel):
    cases: list[WrittenCase]


class Examiner:
    def __init__(self, crew: Crew, knowledge: Knowledge, existing: Suite) -> None:
        self._crew, self._knowledge, self._existing = crew, knowledge, existing
        self._names = {case.name for case in existing.cases}
        self._prompts = [set(words(item.prompt)) for item in [*existing.cases, *existing.triggers]]

    async def examine(
        self,
        topics: Sequence[Topic],
        wanted: Mapping[Split, int],
        triggers: int,
        neighbours: Sequence[str],
    ) -> Suite:
        """New cases and triggers, none like an existing one, each with its split."""
        uncovered = round(wanted.get("test", 0) * UNCOVERED_SHARE)
        left_out = self._knowledge.left_out(list(topics))[: 12 * uncovered]
        write = self._by_recipe if self._crew.is_small else self._by_topic
        total = sum(wanted.values())
        written: list[Any] = await together(
            [
                write(topics, total - uncovered * bool(left_out)),
                write([Topic(left_out, title="Other tasks")] * bool(left_out), uncovered),
                write_triggers(self._crew, self._knowledge, topics, triggers, neighbours),
            ]
        )
        covered, outside, prompts = written
        # Duplicates are dropped here, in a fixed order, so that a rerun keeps the same ones.
        covered, outside = (
            [case for case in cases if self._is_new(case.prompt)] for cases in (covered, outside)
        )
        quota: dict[Split, int] = {**wanted, "test": wanted.get("test", 0) - len(outside)}
        splits = [*itertools.islice(_dealt(quota), len(covered)), *["test"] * len(outside)]
        cases = [
            case.model_copy(update={"name": self._unique(case.name), "split": split})
            for case, split in zip([*covered, *outside], splits, strict=True)
        ]
        return Suite(
            cases=cases,
            triggers=self._with_splits([t for t in prompts if self._is_new(t.prompt)], wanted),
        )

    def _is_new(self, prompt: str) -> bool:
        terms = set(words(prompt))
        if any(overlap(terms, known) >= SAME_PROMPT for known in self._prompts):
            return False
        self._prompts.append(terms)
        return True

    def _unique(self, name: str) -> str:
        unique = next(
            option
            for number in itertools.count(1)
            if (option := name + f"_{number}" * (number > 1)) not in self._names
        )
        self._names.add(unique)
        return unique

    @staticmethod
    def _with_splits(triggers: list[Trigger], wanted: Mapping[Split, int]) -> list[Trigger]:
        shares: dict[Split, int] = (
            {"test": 3, "dev": 2, "validation": 1} if wanted.get("dev", 1) else {"test": 1}
        )
        dealers = {True: _dealt(shares), False: _dealt(shares)}
        return [
            trigger.model_copy(update={"split": next(dealers[trigger.should_trigger])})
            for trigger in triggers
        ]

    async def _by_recipe(self, topics: Sequence[Topic], count: int) -> list[Case]:
        """Three cases or so per topic: a small solver takes many seconds to read each reference."""
        asked = Counter(case.source for case in self._existing.cases)
        pools = [
            sorted(
                filter(suits_a_case, topic.recipes),
                key=lambda r: (asked[r.passage.source], not r.goal),
            )
            for topic in topics
        ]
        pools = [
            pool[start :: math.ceil(len(pool) / 8)]
            for pool in pools
            for start in range(math.ceil(len(pool) / 8))
        ]
        width = max(math.ceil(count / 3), 1)
        queue: list[Recipe] = [
            recipe
            for group in (pools[:width], pools[width:])
            for row in itertools.zip_longest(*group)
            for recipe in row
            if recipe
        ]
        cases: list[Case] = []
        for _ in range(MOST_WAVES):
            missing = count - len(cases)
            wave, queue = queue[:missing], queue[missing:]
            written = await together(
                (write_case(self._crew, self._knowledge, recipe) for recipe in wave),
                "Writing cases",
            )
            cases += [case for case in written if case and case.id not in self._existing.ids]
        return cases

    async def _by_topic(self, topics: Sequence[Topic], count: int) -> list[Case]:
        if not topics or not count:
            return []
        each = min(math.ceil(count * 1.25 / len(topics)), 25)
        written = await together((self._cases_on(topic, each) for topic in topics), "Writing cases")
        return [case for row in itertools.zip_longest(*written) for case in row if case][:count]

    async def _cases_on(self, topic: Topic, count: int) -> list[Case]:
        knowledge = self._knowledge
        reply = await self._crew.typed(
            "write_cases",
            WrittenCases,
            500 * count,
            product=knowledge.title,
            topic=topic.label,
            count=count,
            docs=excerpt([*knowledge.notes, *topic.passages], DOCS_PER_TOPIC),
            batch=len(self._existing.cases),
        )
        cases = []
        for written in reply.cases if reply else []:
            passage = knowledge.corpus.by_id.get(written.passage, topic.passages[0])
            try:
                expectations = [
                    *(Expectation(matches=pattern) for pattern in written.matches),
                    *(Expectation(absent=pattern) for pattern in written.absent),
                    *(Expectation(fact=fact) for fact in written.facts),
                ]
                name = slug(written.name).replace("-", "_") or "case"
                case = Case(
                    name=name,
                    prompt=written.prompt.strip(),
                    expectations=expectations,
                    answer=written.answer,
                    source=passage.source,
                )
            except ValidationError:
                continue
            if is_sound(case, knowledge.vocabulary):
                cases.append(case)
        kept = await together(self._facts_hold(case) for case in cases)
        return [case for case, holds in zip(cases, kept, strict=True) if holds]

    async def _facts_hold(self, case: Case) -> bool:
        """The grader must pass the reference answer, and fail the echoed prompt."""
        facts = [expectation.fact for expectation in case.expectations if expectation.fact]
        if not facts:
            return True
        try:
            answered, echoed = await together(
                judge(self._crew.gateway, case.prompt, text, facts)
                for text in (case.answer or "", case.prompt)
            )
        except ModelFault:
            return False
        return all(answered) and not (
            all(echoed) and all(e.holds_for(case.prompt) for e in case.expectations if e.is_pattern)
        )


def _dealt(quota: Mapping[Split, int]) -> Iterator[Split]:
    """Splits in turn, so that any first few are in the quota's proportions."""
    dealt: Counter[Split] = Counter()
    open_splits: list[Split] = [split for split, size in quota.items() if size > 0] or ["test"]
    while True:
        split: Split = min(
            open_splits, key=lambda name: (dealt[name] + 0.5) / max(quota.get(name, 1), 1)
        )
        dealt[split] += 1
        yield split
