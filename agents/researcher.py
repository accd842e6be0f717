"""The researcher decides what the skill covers. Code ranks the candidates; the model chooses."""

from collections import defaultdict
from dataclasses import replace

from pydantic import BaseModel

from ..support.errors import BadInput
from .crew import Crew
from .knowledge import Knowledge
from .research.topics import Topic

OTHER_PAGES = 150


class ChosenTopic(BaseModel):
    title: str
    scope: str
    candidates: list[int]
    essential: bool


class Outline(BaseModel):
    topics: list[ChosenTopic]


def candidate_topics(knowledge: Knowledge) -> list[Topic]:
    if not knowledge.candidates:
        raise BadInput(
            f"The docs of {knowledge.title} show no command, code or setting to teach.",
            "Add pages with examples, or use a large model, which can work from prose.",
        )
    return knowledge.candidates


async def research(crew: Crew, knowledge: Knowledge, purpose: str) -> list[Topic]:
    if crew.is_small:
        topics = candidate_topics(knowledge)
        labels = list(dict.fromkeys(topic.label for topic in topics[:8]))
        if labels[1:]:
            everyday = await crew.choice(
                "choose_essential", labels, product=knowledge.title, labels=labels
            )
            topics = [replace(topic, is_essential=topic.label == everyday) for topic in topics]
        return topics
    candidates = _finer_candidates(knowledge)
    outline = await crew.typed(
        "research",
        Outline,
        6000,
        product=knowledge.title,
        purpose=purpose,
        focus=knowledge.focus,
        count=knowledge.plan.topics,
        candidates=candidates,
        notes=[passage.text for passage in knowledge.notes],
    )
    topics = []
    for chosen in outline.topics[: knowledge.plan.topics] if outline else []:
        parts = [
            candidates[number]
            for number in dict.fromkeys(chosen.candidates)
            if 0 <= number < len(candidates)
        ]
        if parts:
            recipes = [recipe for part in parts for recipe in part.recipes]
            passages = [passage for part in parts for passage in part.extra_passages]
            topics.append(Topic(recipes, 0, chosen.title, chosen.scope, chosen.essential, passages))
    return topics or candidate_topics(knowledge)


def _finer_candidates(knowledge: Knowledge) -> list[Topic]:
    """A candidate per main section, best first; then the pages that have no example."""
    sections: dict[tuple[str, ...], Topic] = defaultdict(lambda: Topic([]))
    for recipe, _ in knowledge.ranked[: knowledge.plan.recipes]:
        topic = sections[recipe.page.address, *recipe.passage.heading[:2]]
        topic.recipes.append(recipe)
        topic.title = " > ".join(recipe.passage.heading[:2])
        topic.extra_passages = [
            p for p in recipe.page.passages if p.heading[:2] == recipe.passage.heading[:2]
        ]
    mined = {address for address, *_ in sections}
    pages = [page for page in knowledge.corpus.pages if page.address not in mined][:OTHER_PAGES]
    return [
        *sections.values(),
        *(Topic([], title=page.title, extra_passages=list(page.passages)) for page in pages),
    ]
