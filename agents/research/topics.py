"""Groups recipes into topics, each small enough to be one reference file."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...skill_files.identifiers import SHELLS
from ...sources.passages import Passage
from ...sources.search import words
from .recipes import Recipe

THEMES = 60
"""Texts are compared in this many dimensions, so that related words count as alike."""
COMMAND_WEIGHT = 2.0
"""Of running the same command, beside the words' weight of 1."""
OVERFLOW_COST = 0.5
CLOSE_DISTANCE = 0.45
LEAST_LIKENESS = 0.5
LEAST_SHARE = 0.07
"""Of the recipes, for an interface to have topics of its own."""


@dataclass
class Topic:
    recipes: list[Recipe]
    """Best first."""
    value: float = 0.0
    title: str = ""
    scope: str = ""
    """What it holds, for the line that routes to it."""
    is_essential: bool = False
    extra_passages: list[Passage] = field(default_factory=list)
    interface: str = ""
    """For its title, unless most topics have the same."""

    @property
    def size(self) -> int:
        return sum(recipe.size for recipe in self.recipes)

    @property
    def passages(self) -> list[Passage]:
        found = [*(recipe.passage for recipe in self.recipes), *self.extra_passages]
        return list({passage.id: passage for passage in found}.values())

    @property
    def label(self) -> str:
        """Its title, or until it has one, its main page's."""
        return (
            self.title or Counter(recipe.page.title for recipe in self.recipes).most_common(1)[0][0]
        )


def group(ranked: Sequence[tuple[Recipe, float]], count: int, room: int) -> list[Topic]:
    """Topics of at most `room` characters, most valuable first; no more than `count`.

    Each keeps to one interface, if the product has several. A user works in one at a time, and a
    small solver answers in whichever it read last.
    """
    interfaces = _interfaces([recipe for recipe, _ in ranked])
    if not interfaces or len(interfaces) > count:
        return _by_meaning(ranked, count, room, by_command=False)
    parts: dict[str, list[tuple[Recipe, float]]] = {name: [] for name in interfaces}
    for recipe, value in ranked:
        if (name := recipe.interface if recipe.interface in parts else "") in parts:
            parts[name].append((recipe, value))
    needs = {
        name: sum(math.sqrt(recipe.size * value) for recipe, value in part)
        for name, part in parts.items()
    }
    counts = Counter(interfaces)
    while counts.total() < count:
        counts[max(interfaces, key=lambda name: needs[name] / (counts[name] + 0.5))] += 1
    topics = [
        replace(topic, interface=name if counts[name] < 0.75 * count else "")
        for name, part in parts.items()
        for topic in _by_meaning(part, counts[name], room, by_command=True)
    ]
    return sorted(topics, key=lambda topic: -topic.value)


def _interfaces(recipes: Sequence[Recipe]) -> list[str]:
    """The main ones, and "" for the rest if that is as much. Programs alone need no parting."""
    counts, least = Counter(recipe.interface for recipe in recipes), LEAST_SHARE * len(recipes)
    programs = {recipe.interface for recipe in recipes if recipe.language in SHELLS}
    main = [name for name, count in counts.most_common() if name and count >= least]
    if len(main) < 2 or programs.issuperset(main):
        return []
    return main + [""] * (len(recipes) - sum(counts[name] for name in main) >= least)


def _by_meaning(
    ranked: Sequence[tuple[Recipe, float]], count: int, room: int, by_command: bool
) -> list[Topic]:
    """Ward's method, weighted by value.

    A recipe that its own topic has no room for is dropped before it is filed under something
    unrelated. `by_command` is for docs whose pages are about features, and run many commands each.
    """
    topics = _sections(ranked, room, by_command)
    if len(topics) < 2:
        return topics
    centres = _meanings(topics)
    if by_command:
        commands = [" ".join(topic.recipes[0].command.split()[:2]) for topic in topics]
        runs = np.equal.outer(commands, sorted(set(commands) - {""}) or ["none"])
        centres = _unit(np.hstack([centres, COMMAND_WEIGHT * runs]))
    meaning_of = {id(r): centres[n].copy() for n, t in enumerate(topics) for r in t.recipes}
    values = np.array([topic.value for topic in topics])
    sizes = np.array([topic.size for topic in topics], float)
    while len(topics) > 1:
        products = centres @ centres.T
        distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
        np.fill_diagonal(distances, np.inf)
        overflow = np.clip(sizes[:, None] + sizes - room, 0, np.minimum.outer(sizes, sizes))
        lost = overflow * np.minimum.outer(values / sizes, values / sizes)
        costs = distances / np.add.outer(1 / values, 1 / values) + OVERFLOW_COST * lost
        if len(topics) <= count:
            is_slight = np.array([len(topic.recipes) < 3 for topic in topics]) & (len(topics) > 3)
            is_one_topic = (distances < CLOSE_DISTANCE) & (overflow == 0)
            costs[~(is_one_topic | is_slight | is_slight[:, None])] = np.inf
        first, second = divmod(int(costs.argmin()), len(topics))
        if costs[first, second] == np.inf:
            break
        pair = [first, second]
        centres[first] = np.average(centres[pair], axis=0, weights=values[pair])
        values[first], sizes[first] = values[pair].sum(), sizes[pair].sum()
        topics[first].recipes += topics[second].recipes
        del topics[second]
        centres, values, sizes = (np.delete(a, second, axis=0) for a in (centres, values, sizes))
    return _filled(ranked, meaning_of, _unit(centres), room, by_command)


def _filled(
    ranked: Sequence[tuple[Recipe, float]],
    meaning_of: dict[int, np.ndarray],
    centres: np.ndarray,
    room: int,
    by_command: bool,
) -> list[Topic]:
    """Each recipe goes to its nearest topic, best first.

    A minor one must really belong there, unless its command would hardly be shown at all.
    """
    topics = [Topic([]) for _ in centres]
    shown: Counter[str] = Counter()
    for place, (recipe, value) in enumerate(ranked):
        likeness = centres @ meaning_of[id(recipe)]
        is_scarce = by_command and " " in recipe.command and shown[recipe.command] < 2
        least = 0 if is_scarce else LEAST_LIKENESS * min(2 * place / len(ranked), 1)
        for number in (-likeness).argsort(stable=True)[:2]:
            topic = topics[number]
            is_its_page = {other.page.address for other in topic.recipes} == {recipe.page.address}
            belongs = likeness[number] >= max(0 if is_its_page else least, 0.85 * likeness.max())
            if belongs and (not topic.recipes or topic.size + recipe.size <= room):
                topic.recipes.append(recipe)
                topic.value += value
                shown[recipe.command] += 1
                break
    return sorted((topic for topic in topics if topic.recipes), key=lambda topic: -topic.value)


def _meanings(topics: Sequence[Topic]) -> np.ndarray:
    """What each section is about. Its page counts as far as that keeps to one subject."""
    pages = {topic.recipes[0].page.address: topic.recipes[0].page for topic in topics}
    page_texts = [
        " ".join(
            [page.title] * 20
            + [f"{passage.heading[-1]} {passage.prose[:400]}" for passage in page.passages[:60]]
        )
        for page in pages.values()
    ]
    own_texts = [
        " ".join(
            text
            for r in topic.recipes
            for text in [*r.passage.heading * 2, r.lead, r.passage.prose[:300], *r.names * 3]
        )
        for topic in topics
    ]
    vectors = _word_vectors([*own_texts, *page_texts])
    strengths, themes = np.linalg.eigh(vectors @ vectors.T)
    vectors = _unit(themes[:, -THEMES:] * np.sqrt(np.abs(strengths[-THEMES:])))
    own = vectors[: len(topics)]
    of_page = np.array([list(pages).index(topic.recipes[0].page.address) for topic in topics])
    context = vectors[len(topics) + of_page]
    likeness = (own * context).sum(axis=1)
    unity = np.array([likeness[of_page == page].mean() for page in of_page])
    return _unit(own + unity[:, None] ** 2 * context)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _sections(ranked: Sequence[tuple[Recipe, float]], room: int, by_command: bool) -> list[Topic]:
    """A topic per main section of a page; a long one is split at its own headings."""
    sizes: Counter[tuple[str, ...]] = Counter()
    for recipe, _ in ranked:
        sizes[recipe.page.address, *recipe.passage.heading[:2]] += recipe.size
    sections: dict[tuple[str, ...], list[Topic]] = defaultdict(list)
    for recipe, value in ranked:
        address, headings = recipe.page.address, recipe.passage.heading
        is_long = sizes[address, *headings[:2]] > room / 2
        parts = sections[recipe.command * by_command, address, *headings[: 2 + is_long]]
        if not parts or parts[-1].size + recipe.size > room:
            parts.append(Topic([]))
        parts[-1].recipes.append(recipe)
        parts[-1].value += value
    return [topic for parts in sections.values() for topic in parts]


def _word_vectors(texts: Sequence[str]) -> np.ndarray:
    bags = [Counter(words(text)) for text in texts]
    spread = Counter(word for bag in bags for word in bag)
    column = {word: place for place, word in enumerate(spread)}
    vectors = np.zeros((len(texts), len(column)))
    for row, bag in enumerate(bags):
        for word, count in bag.items():
            vectors[row, column[word]] = (1 + math.log(count)) * math.log(
                (1 + len(bags)) / spread[word]
            )
    return _unit(vectors)
