"""What recipes are about, as vectors: latent semantic analysis of the docs themselves."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...sources.search import words
from .recipes import Recipe

THEMES = 60
"""Texts are compared in this many dimensions, so that related words count as alike."""
COMMAND_WEIGHT = 2.0
"""Of running the same command, beside the words' weight of 1."""


def meanings(recipes: Sequence[Recipe], by_command: bool) -> np.ndarray:
    """A unit vector for each recipe. Its page counts as far as that keeps to one subject."""
    pages = {recipe.page.address: recipe.page for recipe in recipes}
    page_texts = [
        " ".join(
            [page.title] * 20
            + [f"{passage.heading[-1]} {passage.prose[:400]}" for passage in page.passages[:60]]
        )
        for page in pages.values()
    ]
    own_texts = [
        " ".join([*r.passage.heading * 2, r.lead, r.passage.prose[:300], *r.names * 3])
        for r in recipes
    ]
    vectors = _word_vectors([*own_texts, *page_texts])
    strengths, themes = np.linalg.eigh(vectors @ vectors.T)
    vectors = unit(themes[:, -THEMES:] * np.sqrt(np.abs(strengths[-THEMES:])))
    own = vectors[: len(recipes)]
    of_page = np.array([list(pages).index(recipe.page.address) for recipe in recipes])
    context = vectors[len(recipes) + of_page]
    likeness = (own * context).sum(axis=1)
    unity = np.array([likeness[of_page == page].mean() for page in of_page])
    found = unit(own + unity[:, None] ** 2 * context)
    if not by_command:
        return found
    commands = [" ".join(recipe.command.split()[:2]) for recipe in recipes]
    runs = np.equal.outer(commands, sorted(set(commands) - {""}) or ["none"])
    return unit(np.hstack([found, COMMAND_WEIGHT * runs]))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _word_vectors(texts: Sequence[str]) -> np.ndarray:
    bags = [Counter(words(text)) for text in texts]
    spread = Counter(word for bag in bags for word in bag)
    column = {word: place for place, word in enumerate(spread)}
    vectors = np.zeros((len(texts), len(column)))
    for row, bag in enumerate(bags):
        for word, count in bag.items():
            rarity = math.log((1 + len(bags)) / spread[word])
            vectors[row, column[word]] = (1 + math.log(count)) * rarity
    return unit(vectors)
