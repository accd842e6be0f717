"""A skill's description: what it does, when to use it, and when not."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from ..skill_files.skill import MAX_DESCRIPTION
from .crew import Crew
from .entries import objections
from .knowledge import Knowledge, first_paragraph

SMALL_TOPICS_CHARS = 330
_INTERFACE = re.compile(r"^\S+: (?!`)")
_PRAISE = re.compile(
    r"(?i)\b(?:extremely|very|fast|powerful|simple|modern|efficient|flexible)(?:,| and)? "
)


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
    kind = re.split(r",| (?:with|that|which|written|in|built)\b", _PRAISE.sub("", line or ""))[0]
    kind = kind.rstrip(".")
    article, _, rest = kind.partition(" ")
    return (
        f"{'an' if rest[0].lower() in 'aeiou' else 'a'} {rest}"
        if article in ("A", "An") and rest
        else None
    )


async def rivals(crew: Crew, knowledge: Knowledge, kind: str | None) -> list[str]:
    """Other tools of the same kind."""
    listed = await crew.line("name_rivals", 80, kind=kind) if kind else None
    return [name for name in _items(listed) if not knowledge.is_named_in(name)]


async def lookalikes(crew: Crew, knowledge: Knowledge, kind: str | None) -> list[str]:
    """Unrelated things whose names hold the product's. Only a short, plain name has any."""
    title = knowledge.title
    if not kind or not re.fullmatch(r"[A-Za-z][a-z]{1,6}", title):
        return []
    listed = await crew.line("name_lookalikes", 80, product=title, kind=kind)
    return [
        name
        for name in _items(listed)
        if title.lower() in name.lower() and not knowledge.vocabulary.passages_with(name.lower())
    ]


def _items(line: str | None) -> list[str]:
    return [name for part in (line or "").split(",") if (name := part.strip(" ."))][:4]


async def describe(
    crew: Crew,
    knowledge: Knowledge,
    topics: Sequence[str],
    current: str = "",
    missed: Sequence[str] = (),
    false: Sequence[str] = (),
    competitors: Sequence[str] = (),
    rejected: Sequence[str] = (),
    is_narrow: bool = False,
) -> str:
    """It is written from the skill's topics, so it claims only what was read.

    `is_narrow` is for a description that code assembles: it then lists no topics.
    """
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
        text = _assembled(knowledge, what, topics, missed, is_narrow)
        if is_acceptable(text, knowledge):
            return text
    return f"Shows how to use {knowledge.title}. Use when the user works with {knowledge.title}."


def _assembled(
    knowledge: Knowledge,
    kind: str | None,
    topics: Sequence[str],
    missed: Sequence[str],
    is_narrow: bool,
) -> str:
    title = knowledge.title
    listed, room = [], SMALL_TOPICS_CHARS
    subjects = (_INTERFACE.sub("", topic).replace("`", "") for topic in topics)
    for topic in dict.fromkeys(re.split(r"[;:(]", subject)[0].strip() for subject in subjects):
        if len(topic) <= room:
            is_a_name = topic.startswith(("Python", title)) or (topic.istitle() and " " in topic)
            is_plain = re.match(r"[A-Z][a-z]+\b", topic) and not is_a_name
            listed.append(topic[0].lower() + topic[1:] if is_plain else topic)
            room -= len(topic) + 2
    # Words of the product's own that a request may hold in place of its name.
    signs = [
        word
        for prompt in missed
        for word in re.findall(r"\b[A-Za-z]\w*[._]\w[\w.]*\w", prompt)
        if ("_" in word or title.lower() in word.lower())
        and len(knowledge.vocabulary.passages_with(word)) > 2
    ]
    names = list({name.lower(): name for name in [title, *knowledge.signs, *signs[:4]]}.values())
    mentions = ", ".join(names[:-1]) + " or " * (len(names) > 1) + names[-1]
    what, when = f", {kind}" if kind else "", f"mentions {mentions}"
    if knowledge.is_library and not knowledge.programs:  # nothing was read of its other interfaces
        what, when = " from Python", f"writes Python that uses {mentions}"
    if is_narrow:
        return (
            f"Shows how to use {title} itself. Use when the user {when}, and only then. "
            "A request that names a different tool does not need this skill."
        )
    return (
        f"Shows how to use {title}{what}: {'; '.join(listed)}. "
        f"Use whenever the user {when}, even for a small task. Not for other tools."
    )
