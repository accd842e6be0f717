"""Groups recipes into topics, each small enough to be one reference file."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...sources.passages import Passage
from ...sources.search import words
from .recipes import Recipe

SAME_PAGE_BONUS = 0.5
CLOSE_SIMILARITY = 0.35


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
    """Topics of at most `room` characters, most valuable first; no more than `count`."""
    topics = _sections(ranked, room)
    if len(topics) < 2:
        return topics
    pages = {topic.recipes[0].page.address: topic.recipes[0].page for topic in topics}
    page_texts = [
        " ".join(
            [page.title] * 20
            + [f"{passage.heading[-1]} {passage.prose[:300]}" for passage in page.passages[:60]]
        )
        for page in pages.values()
    ]
    of_page = dict(zip(pages, _word_vectors(page_texts), strict=True))
    own_texts = [
        " ".join(
            word
            for r in topic.recipes
            for word in [*r.passage.heading * 2, r.lead, *sorted(r.features) * 2]
        )
        for topic in topics
    ]
    in_context = np.array([of_page[topic.recipes[0].page.address] for topic in topics])
    vectors = np.hstack([_word_vectors(own_texts), in_context * math.sqrt(SAME_PAGE_BONUS)])
    # Average linkage: a merged topic's similarity to another is the mean of its parts'.
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, -np.inf)
    sizes = np.array([topic.size for topic in topics], float)
    alive = set(range(len(topics)))
    while len(alive) > 1:
        joined = (sizes[:, None] + sizes[None, :]) / room
        fitting = np.where(joined <= 1, similarity, -np.inf)
        first, second = divmod(int(fitting.argmax()), len(topics))
        if fitting[first, second] < CLOSE_SIMILARITY:
            # The weakest topic joins its nearest, which may then lose its weakest recipes.
            second = min(alive, key=lambda number: (topics[number].value, number))
            if len(alive) <= count and (len(topics[second].recipes) > 2 or len(alive) < 4):
                break
            hosts = similarity[second] - 0.12 * np.maximum(joined[second] - 1, 0)
            first = int(hosts.argmax())
        share = sizes[first] / (sizes[first] + sizes[second])
        similarity[first] = similarity[:, first] = (
            share * similarity[first] + (1 - share) * similarity[second]
        )
        similarity[second] = similarity[:, second] = -np.inf
        sizes[first] += sizes[second]
        topics[first].recipes += topics[second].recipes
        topics[first].value += topics[second].value
        alive.remove(second)
    place = {id(recipe): number for number, (recipe, _) in enumerate(ranked)}
    for topic in topics:
        topic.recipes.sort(key=lambda recipe: place[id(recipe)])
        while topic.size > room and len(topic.recipes) > 1:
            topic.recipes.pop()
    return sorted((topics[number] for number in sorted(alive)), key=lambda topic: -topic.value)


def _sections(ranked: Sequence[tuple[Recipe, float]], room: int) -> list[Topic]:
    """A topic per main section of a page, or several if it is too long."""
    sections: dict[tuple[str, ...], list[Topic]] = defaultdict(list)
    for recipe, value in ranked:
        parts = sections[recipe.page.address, *recipe.passage.heading[:2]]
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
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
