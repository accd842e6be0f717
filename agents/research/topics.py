"""Groups recipes into topics, each small enough to be one reference file."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...skill_files.identifiers import SHELLS
from ...sources.passages import Passage
from .meanings import meanings, unit
from .ranking import is_plain
from .recipes import Recipe

Ranked = Sequence[tuple[Recipe, float]]
RELATED, SAME = 0.3, 0.6
"""How alike two parts must be to share a file: if one would be dropped, and in any case."""
BELONGS = 0.7
"""How like a topic a recipe from elsewhere must be, to fill its spare room."""
FEW = 4
"""So few topics, as a minor interface gets, take whatever they have room for."""
MOST_OF_A_PAGE = 1.5
"""In rooms. A page with more is split; one with less loses its lesser recipes."""
SLIGHT = 0.05
"""Of the best topic's value: one with less is not worth its line in SKILL.md."""
EARLY = 0.6
"""Of a page's examples. Docs go from the usual case to the rare ones."""
_FRONT_PAGE = re.compile(r"(?i)(?:index|readme)\.\w+")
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


def group(ranked: Ranked, count: int, room: int) -> list[Topic]:
    """Topics of at most `room` characters, most valuable first; no more than `count`.

    Each keeps to one interface, if the product has several. A user works in one at a time, and a
    small solver answers in whichever it read last.
    """
    if not ranked:
        return []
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
        for topic in _by_meaning(part, counts[name], room, by_command=bool(part[0][0].command))
    ]
    return sorted(topics, key=lambda topic: -topic.value)


def round_off(topics: Sequence[Topic], ranked: Ranked, room: int) -> None:
    """Gives each topic its pages' first examples and, if it has room, their other early sections.

    The ranking rewards what is new, and the basic form of a thing is part of every other.
    """

    def section(recipe: Recipe) -> tuple[str, ...]:
        return recipe.page.address, *recipe.passage.heading[:2]

    chosen = {id(recipe) for topic in topics for recipe in topic.recipes}
    shown = {section(recipe) for topic in topics for recipe in topic.recipes}
    holdings = Counter((r.page.address, n) for n, t in enumerate(topics) for r in t.recipes)
    home = {page: topics[n] for (page, n), held in reversed(holdings.most_common()) if held > 1}
    examples = Counter(recipe.page.address for recipe, _ in ranked if recipe.example)
    for recipe in sorted((recipe for recipe, _ in ranked), key=lambda recipe: recipe.position):
        page, kind = recipe.page.address, (recipe.language, recipe.interface)
        topic = home.get(page)
        is_early = recipe.position <= EARLY * examples[page]
        if not topic or not is_early or id(recipe) in chosen or not is_plain(recipe):
            continue
        if kind not in {(other.language, other.interface) for other in topic.recipes}:
            continue
        if recipe.position == 0:
            topic.recipes.insert(1, recipe)
        elif section(recipe) not in shown and topic.size + recipe.size <= room:
            topic.recipes.append(recipe)
        shown.add(section(recipe))


def _interfaces(recipes: Sequence[Recipe]) -> list[str]:
    """The main ones, and "" for the rest if that is as much. Programs alone need no parting."""
    counts, least = Counter(recipe.interface for recipe in recipes), LEAST_SHARE * len(recipes)
    programs = {recipe.interface for recipe in recipes if recipe.language in SHELLS}
    main = [name for name, count in counts.most_common() if name and count >= least]
    if len(main) < 2 or programs.issuperset(main):
        return []
    return main + [""] * (len(recipes) - sum(counts[name] for name in main) >= least)


def _by_meaning(ranked: Ranked, count: int, room: int, by_command: bool) -> list[Topic]:
    """The docs' pages, with those on one subject joined. Minor ones are dropped, not lumped.

    `by_command` is for a program beside other interfaces: there, pages are about features and run
    many commands each, and a command that would hardly be shown is worth a poor fit.
    """
    recipes = [recipe for recipe, _ in ranked]
    values = np.array([value for _, value in ranked])
    vectors = meanings(recipes, by_command) * values[:, None]
    parts = _parts(recipes, room, by_command)
    if not by_command:  # a slight page would only blur the subject of the one that it joined
        worth = _totals(values, parts)
        parts = list(itertools.compress(parts, worth >= SLIGHT * worth.max()))
    sizes = np.array([recipe.size for recipe in recipes])
    parts = _joined(parts, vectors, values, sizes, count, room)
    centres = unit(_totals(vectors, parts))
    home = {place: number for number, part in enumerate(parts) for place in part}
    topics = [Topic([]) for _ in parts]
    shown: Counter[str] = Counter()
    for place in sorted(range(len(ranked)), key=lambda place: place not in home):
        recipe, value = ranked[place]
        likeness = centres @ vectors[place] / value
        has_room = [not topic.recipes or topic.size + recipe.size <= room for topic in topics]
        number = home.get(place, int((likeness - 2 * np.logical_not(has_room)).argmax()))
        is_scarce = by_command and " " in recipe.command and shown[recipe.command] < 2
        least = 0 if is_scarce or count <= FEW else BELONGS
        if has_room[number] and (place in home or likeness[number] >= least):
            topics[number].recipes.append(recipe)
            topics[number].value += value
            shown[recipe.command] += 1
    topics.sort(key=lambda topic: -topic.value)
    return [topic for topic in topics if topic.value >= SLIGHT * topics[0].value]


def _parts(recipes: Sequence[Recipe], room: int, by_command: bool) -> list[list[int]]:
    """The recipes' places, by page. A long page is cut into runs of its main sections.

    A section that is too long by itself, such as a class, falls into its passages. The
    front page touches on everything, so each of its sections stands alone.
    """

    def size(places: Sequence[int]) -> int:
        return sum(recipes[place].size for place in places)

    def by(key: Callable[[Recipe], Hashable], places: Iterable[int]) -> list[list[int]]:
        groups = defaultdict(list)
        for place in places:
            groups[key(recipes[place])].append(place)
        return list(groups.values())

    parts, most = [], MOST_OF_A_PAGE * room
    for page in by(lambda r: (r.command * by_command, r.page.address), range(len(recipes))):
        in_order = sorted(page, key=lambda place: recipes[place].position)
        share, before = size(page) / math.ceil(size(page) / most), 0
        runs: dict[int, list[int]] = defaultdict(list)
        for section in by(lambda recipe: recipe.passage.heading[:2], in_order):
            if size(section) > most:
                parts += by(lambda recipe: recipe.passage.id, section)
            elif _FRONT_PAGE.fullmatch(recipes[section[0]].page.address):
                parts.append(section)
            else:
                runs[int((before + size(section) / 2) / share)] += section
                before += size(section)
        parts += runs.values()
    return parts


def _totals(by_recipe: np.ndarray, parts: list[list[int]]) -> np.ndarray:
    return np.array([by_recipe[part].sum(axis=0) for part in parts])


def _joined(
    parts: list[list[int]],
    vectors: np.ndarray,
    values: np.ndarray,
    sizes: np.ndarray,
    count: int,
    room: int,
) -> list[list[int]]:
    """Joins the likest parts, and returns the `count` most valuable."""
    sums, values, sizes = (_totals(by_recipe, parts) for by_recipe in (vectors, values, sizes))
    while True:
        likeness, together = unit(sums) @ unit(sums).T, sizes[:, None] + sizes
        saves_one = (len(parts) > count) & (likeness >= RELATED) & (together <= room)
        are_one = (likeness >= SAME) & (together <= MOST_OF_A_PAGE * room)
        likeness = np.triu(likeness * (saves_one | are_one), 1)
        if not likeness.any():
            return [parts[number] for number in (-values).argsort(stable=True)[:count]]
        first, second = divmod(int(likeness.argmax()), len(parts))
        parts[first] += parts.pop(second)
        for totals in (sums, values, sizes):
            totals[first] += totals[second]
        sums, values, sizes = (np.delete(a, second, axis=0) for a in (sums, values, sizes))
