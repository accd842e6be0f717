"""The title, the path and the scope of each reference: what an agent chooses one by."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..skill_files.identifiers import SHELLS
from ..sources.passages import slug
from ..sources.search import words
from .entries import objections
from .knowledge import Knowledge
from .research.recipes import Recipe
from .research.topics import Topic

LINE_CHARS = 56
_PADDING = re.compile(
    r"(?i)^(?:(?:introduction to|overview of|get(?:ting)? started with|how to|understand(?:ing)?"
    r"|work(?:ing)? (?:with|on)|us(?:e|ing)|the) )+|(?: (?:overview|reference|function))+$"
    r"|[`\[\]]| \(.*\)| in \w*SQL$"
)
_FILLER = re.compile(r"manag(?:e|ing)|creat(?:e|ing)|get")


class Name(NamedTuple):
    title: str
    path: str
    scope: str


def names_of(topics: Sequence[Topic], knowledge: Knowledge, taken: Sequence[str]) -> list[Name]:
    """`taken` holds the paths that are in use."""
    per_page = Counter(recipe.page.address for topic in topics for recipe in topic.recipes)
    paths, names = set(taken), []
    by_pages = [_title(topic, per_page, knowledge) for topic in topics]
    for topic, from_pages in zip(topics, by_pages, strict=True):
        title = " ".join(re.sub(r"[\[\]]", "", topic.title).split()).rstrip(".")
        if not title or objections(title, knowledge.vocabulary):
            title = from_pages
            if by_pages.count(title) > 1 and (parts := _title(topic, None, knowledge)) != title:
                title += f": {parts}"
        if topic.interface and not title.startswith(topic.interface):
            title = f"{topic.interface}: {title}"
        scope = " ".join(topic.scope.split()) or _scope(topic, title, knowledge)
        path = next(path for path in _paths(title, knowledge) if path not in paths)
        paths.add(path)
        names.append(Name(title, path, "" if objections(scope, knowledge.vocabulary) else scope))
    return names


def _title(topic: Topic, per_page: Counter[str] | None, knowledge: Knowledge) -> str:
    """The docs' own titles of its largest parts. A small model's summaries mislead.

    Without `per_page`, how many recipes of each page the skill has, the parts are sections.
    """
    own = Counter(recipe.page.address for recipe in topic.recipes)
    generic = set(words(f"{knowledge.title} {topic.interface} reference"))

    def part_of(recipe: Recipe) -> str:
        page, headings = recipe.page, recipe.passage.heading
        if recipe.is_api:
            return headings[1]
        has_the_page = per_page and own[page.address] > 0.4 * per_page[page.address]
        is_telling = set(words(page.title.replace("command-line tool", ""))) - generic
        if has_the_page and is_telling:
            return page.title
        sections = [heading for heading in headings[1:] if heading != recipe.subject]
        is_terse = len(recipe.subject.split()) < 2
        if has_the_page and topic.interface and recipe.command:
            return recipe.command
        return sections[-1] if is_terse and sections else recipe.subject

    parts: Counter[str] = Counter()
    for place, recipe in enumerate(topic.recipes):
        parts[_without_padding(part_of(recipe), knowledge)] += 100 - place
    chosen: list[str] = []
    for part, _ in parts.most_common(6):
        is_new = set(words(part)) - set(words(" ".join(chosen)))
        fits = not chosen or len("; ".join([*chosen, part])) <= LINE_CHARS
        if is_new and fits and not objections(part, knowledge.vocabulary):
            chosen.append(part)
    return "; ".join(chosen) or topic.passages[0].heading[0]


def _without_padding(title: str, knowledge: Knowledge) -> str:
    bare = _PADDING.sub("", title) or title
    starts_with_a_name = (
        title.startswith(bare[:3])
        or f"`{bare[:3]}" in title
        or bare.split()[0] in [knowledge.title, *knowledge.programs]
    )
    return bare if starts_with_a_name else bare[0].upper() + bare[1:]


def _scope(topic: Topic, title: str, knowledge: Knowledge) -> str:
    """For a title of a word or two, the commands or names that the file shows most."""
    counts: Counter[str] = Counter()
    for place, recipe in enumerate(topic.recipes if len(title.split()) < 3 else []):
        if recipe.language in SHELLS:
            names = [name for name in recipe.names[:1] if name.split()[0] in knowledge.programs]
        else:
            names = sorted(recipe.features, key=lambda name: (-len(name), name))[:1]
        counts.update(dict.fromkeys(names if recipe.example else [], 100 - place))
    telling = [name for name, _ in counts.most_common() if set(words(name)) - set(words(title))]
    return ", ".join(telling[:2])


def _paths(title: str, knowledge: Knowledge) -> Iterator[str]:
    """The shortest first: an agent reads every one of them in SKILL.md."""
    first, every = (
        [
            part
            for part in dict.fromkeys(re.split(r"[-_]", slug(text.replace(".", " "))))
            if words(part) and not _FILLER.fullmatch(part) and part != slug(knowledge.title)
        ]
        or ["topic"]
        for text in (title.partition(";")[0], title)
    )
    size = 2 + (": " in title)
    for parts in (first[:size], every[: size + 1]):
        yield f"references/{'-'.join(parts)}.md"
    for number in itertools.count(2):
        yield f"references/{'-'.join(first[:2])}-{number}.md"
