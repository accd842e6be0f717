"""Prompts that should load a skill, and near misses that should not."""

import itertools
from collections.abc import Sequence

from pydantic import BaseModel

from ..skill_files.suite import Trigger
from ..support.secrets import redact
from .crew import Crew
from .describer import kind_of_product, lookalikes, rivals
from .knowledge import Knowledge
from .research.topics import Topic

_WORDINGS = (
    "How do I {goal} with {name}?",
    "We use {name} at work, and I need to {goal}.",
    "{name} question: can you help me {goal}?",
)
_NAMELESS = ("Something is wrong with {name}. Can you look into it?", "What is {name} for?")
_OTHER_SENSE = ("Explain the basics of {name} to me.", "I have a problem with {name}.")


class WrittenTriggers(BaseModel):
    should_trigger: list[str]
    near_misses: list[str]


async def write_triggers(
    crew: Crew, knowledge: Knowledge, topics: Sequence[Topic], count: int, neighbours: Sequence[str]
) -> list[Trigger]:
    if not count or not topics:
        return []
    half = count // 2
    if crew.is_small:
        written = await _assembled(crew, knowledge, topics, half, neighbours)
    else:
        written = await crew.typed(
            "write_triggers",
            WrittenTriggers,
            80 * count,
            product=knowledge.title,
            topics=[topic.label for topic in topics],
            count=half,
            neighbours=neighbours,
        )
    kinds = ((True, written.should_trigger), (False, written.near_misses)) if written else ()
    return [
        Trigger(prompt=redact(prompt.strip()), should_trigger=wanted)
        for wanted, prompts in kinds
        for prompt in prompts[:half]
        if prompt.strip()
    ]


async def _assembled(
    crew: Crew, knowledge: Knowledge, topics: Sequence[Topic], count: int, neighbours: Sequence[str]
) -> WrittenTriggers:
    """The docs' own goals, asked of this product and of its neighbours: a small model would drift.

    A third of each kind cannot be told by the product's name alone.
    """
    kind = await kind_of_product(crew, knowledge)
    others = neighbours or await rivals(crew, knowledge, kind)
    rows = itertools.zip_longest(*(topic.recipes for topic in topics))
    goals = [
        goal[0].lower() + goal[1:].replace(" your ", " my ")
        for goal in dict.fromkeys(recipe.goal for row in rows for recipe in row if recipe)
        if goal and "`" not in goal and not knowledge.is_named_in(goal)
    ]

    def mixed(names: Sequence[str], goals: list[str], hard: list[str]) -> list[str]:
        plain = [
            wording.format(name=name, goal=goal)
            for wording, name, goal in zip(
                itertools.cycle(_WORDINGS), itertools.cycle(names), goals, strict=False
            )
        ]
        hard = hard[: count // 3]
        return [*plain[:1], *hard, *plain[1:]]

    def worded(wordings: Sequence[str], names: Sequence[str]) -> list[str]:
        return [w.format(name=name) for w, name in zip(itertools.cycle(wordings), names)]

    signs = [sign for sign in knowledge.signs if sign.lower() != knowledge.title.lower()]
    namesakes = await lookalikes(crew, knowledge, kind)
    return WrittenTriggers(
        should_trigger=mixed([knowledge.title], goals[::2], worded(_NAMELESS, signs)),
        near_misses=mixed(others, goals[1::2], worded(_OTHER_SENSE, namesakes)),
    )
