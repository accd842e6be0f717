"""A skill's description: what it does, when to use it, and when not."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from ..skill_files.skill import MAX_DESCRIPTION
from .crew import Crew
from .entries import objections
from .knowledge import Knowledge, first_paragraph

SMALL_TOPICS_CHARS = 330


class Description(BaseModel):
    description: str


def is_acceptable(description: str, knowledge: Knowledge) -> bool:
    has_markup = re.search(r"<\w[^>]*>", description)
    return (
        20 < len(description) <= MAX_DESCRIPTION
        and not has_markup
        and not objections(description, knowledge.vocabulary)
    )


async def kind_of_product(crew: Crew, knowledge: Knowledge) -> str | None:
    """Such as 'an in-memory data store'."""
    introduction = (
        f"{knowledge.introduction.heading[0]}. {first_paragraph(knowledge.introduction)[:300]}"
    )
    line = await crew.line("name_product", 120, product=knowledge.title, introduction=introduction)
    kind = re.split(r",| (?:with|that|which|written|in|built)\b", line or "")[0].rstrip(".")
    kind = re.sub(r"(?i)\b(?:extremely|very|fast|powerful|simple|modern|efficient) ", "", kind)
    article, _, rest = kind.partition(" ")
    return (
        f"{'an' if rest[0].lower() in 'aeiou' else 'a'} {rest}"
        if article in ("A", "An") and rest
        else None
    )


async def describe(
    crew: Crew,
    knowledge: Knowledge,
    topics: Sequence[str],
    current: str = "",
    missed: Sequence[str] = (),
    false: Sequence[str] = (),
    competitors: Sequence[str] = (),
    rejected: Sequence[str] = (),
) -> str:
    """It is written from the skill's topics, so it claims only what was read."""
    introduction = first_paragraph(knowledge.introduction)
    if not crew.is_small:
        reply = await crew.typed(
            "describe",
            Description,
            600,
            product=knowledge.title,
            introduction=introduction,
            topics=topics,
            current=current,
            missed=missed,
            wrongly_loaded=false,
            competitors=competitors,
            rejected=rejected,
            limit=MAX_DESCRIPTION,
        )
        if reply and is_acceptable(text := " ".join(reply.description.split()), knowledge):
            return text
    kind = await kind_of_product(crew, knowledge)
    for what in (kind, None):
        if is_acceptable(
            text := _assembled(knowledge, what, topics, missed, bool(false)), knowledge
        ):
            return text
    return f"Shows how to use {knowledge.title}. Use when the user works with {knowledge.title}."


def _assembled(
    knowledge: Knowledge,
    kind: str | None,
    topics: Sequence[str],
    missed: Sequence[str],
    is_strict: bool,
) -> str:
    title = knowledge.title
    listed, room = [], SMALL_TOPICS_CHARS
    for topic in dict.fromkeys(
        re.split(r"[;:(]", topic.replace("`", ""))[0].strip() for topic in topics
    ):
        if len(topic) <= room:
            listed.append(
                topic[0].lower() + topic[1:]
                if re.match(r"[A-Z][a-z]+\b", topic) and not topic.startswith(("Python", title))
                else topic
            )
            room -= len(topic) + 2
    # Words of the product's own that a request may hold in place of its name.
    signs = [
        word
        for prompt in missed
        for word in re.findall(r"\b\w+[._]\w[\w.]*\w", prompt)
        if len(knowledge.vocabulary.passages_with(word)) > 2
    ]
    names = list({name.lower(): name for name in [*knowledge.programs, title, *signs[:4]]}.values())
    mentions = ", ".join(names[:-1]) + " or " * (len(names) > 1) + names[-1]
    what = f", {kind}" if kind else ""
    when = f"Use when the user mentions {mentions}" + (
        f", for any question or error about {title}." if missed else "."
    )
    limit = (
        f"Only for {title} itself: not for a request that names another tool."
        if is_strict
        else "Not for other tools."
    )
    if knowledge.is_library and not knowledge.programs:  # nothing was read of its other interfaces
        what, when = " from Python", when.replace("mentions", "writes Python that uses")
    return f"Shows how to use {title}{what}. {when} {limit} Covers: {'; '.join(listed)}."
