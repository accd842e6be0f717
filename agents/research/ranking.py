"""Ranks recipes by how much users need them, with no model."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence

from ...skill_files.grounding import Vocabulary
from ...skill_files.identifiers import CONFIGS, SHELLS, inline_code
from ...sources.retirement import is_about_changes
from ...sources.search import Index, words
from ...sources.weights import page_weights
from .api import signature_of
from .recipes import Recipe

_EXPLAINS_PLACEHOLDERS = re.compile(r"Replace the following|Where:")
_UNSTABLE = re.compile(r"(?i)\b(?:preview|experimental|alpha|unstable)\b")
_PLUMBING = re.compile(
    r"^(?:to|from)_(?:api|dict|json|proto|string)|^(?:get|items|keys|values|close|path)$"
)


class Ranking:
    def __init__(
        self, recipes: Sequence[Recipe], vocabulary: Vocabulary, prefer: str = "", focus: str = ""
    ) -> None:
        self._recipes, self._vocabulary = recipes, vocabulary
        self._pages = page_weights(vocabulary.corpus)
        self._prefer = re.compile(prefer or "(?!)", re.I)
        examples = [recipe for recipe in recipes if recipe.example]
        self._feature_pages = _pages_per(
            {(f, r.page.address) for r in examples for f in r.features}
        )
        self._language_pages = _pages_per({(r.language, r.page.address) for r in recipes})
        self._program_pages = _pages_per(
            {(_program(r), r.page.address) for r in examples if _program(r)}
        )
        programming = [
            name
            for name, _ in self._language_pages.most_common()
            if name not in (*SHELLS, *CONFIGS, "sql")
        ]
        self._main_language = programming[0] if programming else ""
        self._recurrences: dict[str, float] = {}
        self._in_focus: set[int] = set()
        if focus:
            index = Index(
                [f"{' '.join(r.passage.heading)} {r.lead} {' '.join(r.names)}" for r in recipes]
            )
            self._in_focus = {
                id(recipes[place]) for place in index.best(focus, max(len(recipes) // 4, 5))
            }

    def ranked(self) -> list[tuple[Recipe, float]]:
        """Best first. Each is valued for what it adds to those before it, so repeats sink."""
        taught: Counter[str] = Counter()
        priors = [self._prior(recipe) for recipe in self._recipes]
        heap = [(-math.inf, place) for place in range(len(priors))]
        result = []
        while heap:
            _, place = heapq.heappop(heap)
            recipe = self._recipes[place]
            value = priors[place] * self._novelty(recipe, taught)
            if heap and value < -heap[0][0]:
                heapq.heappush(heap, (-value, place))
            elif value > 0:
                taught.update(
                    {*recipe.features, _command(recipe), *_places(recipe), _content(recipe)}
                )
                result.append((recipe, value))
        return result

    def _novelty(self, recipe: Recipe, taught: Counter[str]) -> float:
        if taught[_content(recipe)]:
            return 0
        gains = sorted(
            (self._recurrence(feature) for feature in recipe.features if not taught[feature]),
            reverse=True,
        )
        command = _command(recipe)
        if recipe.features == {command}:
            gains = [gain * 0.6 for gain in gains]
        elif command and not taught[command]:  # its commonest use introduces a command best
            gains = [gain + 0.3 * self._recurrence(command) for gain in gains[:1]] + gains[1:]
        page, section = (taught[place] for place in _places(recipe))
        # One new thing per example is the ideal; a pile of them is not worth their sum.
        new = sum(gain * 0.15**order for order, gain in enumerate(gains))
        return (new + 0.9 / (1 + section) + 0.5 / (1 + page)) / (
            1 + (0.025 if recipe.is_api else 0.04) * page
        )

    def _recurrence(self, feature: str) -> float:
        """Docs come back to what users need most.

        A flag counts where it stands with its command.
        """
        if feature not in self._recurrences:
            command, _, last = feature.rpartition(" ")
            is_option = bool(command) and (not last[0].isalpha() or last.endswith("+"))
            mentions = self._vocabulary.passages_with(command if is_option else feature)
            breadth = 0.0
            if is_option:
                breadth = math.log(1 + len({passage.page for passage in mentions}))
                together = re.compile(
                    rf"{re.escape(command)}\b.*{re.escape(last)}"
                    if last[0] != "-"
                    else rf"(?<![\w-]){re.escape(last)}(?![\w-])"
                )
                mentions = [passage for passage in mentions if together.search(passage.text)]
            weights = {passage.page: self._pages[passage.page] for passage in mentions}
            spread = min(sum(weights.values()), 8) + self._feature_pages[feature]
            self._recurrences[feature] = (
                0.1
                + 0.2 * math.log(min(len(mentions), 12) + 1)
                + 0.35 * math.log(spread + 1)
                + 0.08 * breadth
            )
        return self._recurrences[feature]

    def _prior(self, recipe: Recipe) -> float:
        prior = (
            self._pages[recipe.page.address]
            * (140 / max(recipe.size, 140)) ** 0.35
            * self._fit(recipe)
        )
        if recipe.is_api:
            prior *= self._api_weight(recipe)
        elif recipe.example:
            is_synopsis = re.search(
                r"\[ ?,|\[ ?[A-Z-]|\{ ?\w+ \||(?<!\S)\.\.\.(?!\S)|…|\bFLAGS\b", recipe.example.text
            )
            # Pages go from the usual case to the rare ones.
            prior *= (0.55 if is_synopsis else 1) * (0.85 + 0.35 / (1 + recipe.position / 3))
            # A small solver adapts real values better than placeholders, and one idea better than
            # several.
            placeholders = re.findall(
                r"(?<![\w$])(?:[A-Z]+_(?:ID|NAME|PATH)|LOCATION|INTEGER\d?|<[\w-]+>)(?![\w=])",
                recipe.example.text,
            )
            is_template = len(placeholders) > 1 or (
                len(recipe.passage.code) > 1
                and _EXPLAINS_PLACEHOLDERS.search(
                    recipe.passage.text.partition(recipe.example.text[-12:])[2][:40]
                )
            )
            prior *= (0.75 if is_template else 1) * 0.88 ** min(_extras(recipe), 5)
            prior *= (
                1
                if any(recipe.example.text[:15] in code.text for code in recipe.passage.code)
                else 0.85
            )
            prior *= 0.6 if _UNSTABLE.search(recipe.example.text) else 1
            prior *= 1.2 if self._shows_its_subject(recipe) else 1
        else:
            prior *= 0.85 if recipe.pattern else 0.7
        headings = " ".join(recipe.passage.heading)
        prior *= (
            0.5 if is_about_changes(recipe.passage) or re.search(r"(?i)legacy", headings) else 1
        )
        prior *= 2.2 if self._prefer.search(f"{headings} language:{recipe.language}") else 1
        return prior * (5 if id(recipe) in self._in_focus else 1)

    def _shows_its_subject(self, recipe: Recipe) -> bool:
        """Whether the example holds what its heading or lead-in names."""
        named = " ".join([recipe.subject, *inline_code(recipe.lead)])
        return len(set(words(named)) & set(words(" ".join(recipe.features)))) >= min(
            2, len(words(recipe.subject))
        )

    def _fit(self, recipe: Recipe) -> float:
        """How much the example is about this product, in a language that its users write."""
        if not any(recipe.features):
            return 0.2
        if not recipe.language or recipe.is_api:
            return 1
        if recipe.language not in (*SHELLS, *CONFIGS, "sql", self._main_language):
            return 0.1
        if program := _program(recipe):
            return 0.2 + 0.8 * min(
                1, 2 * self._program_pages[program] / max(self._program_pages.values(), default=1)
            )
        return 0.35 + 0.65 * min(
            1, 1.5 * self._language_pages[recipe.language] / max(self._language_pages.values())
        )

    def _api_weight(self, recipe: Recipe) -> float:
        """Users call the methods of the class that the README shows, and set options on
        the rest.
        """
        owner, _, member = recipe.passage.heading[-1].rpartition(".")
        signature = signature_of(recipe.passage)
        if _PLUMBING.search(member):
            return 0.05
        subject = owner or member
        mentions = self._vocabulary.passages_with(subject)
        is_entry_point = any(
            subject in code.text for p in mentions if "README" in p.source for code in p.code
        )
        weight = (
            1
            if is_entry_point
            else 0.1 + 0.12 * math.log(1 + sum(subject not in p.heading for p in mentions))
        )
        if not owner and re.search(r"\bclient\b|^\w+\(\*\*\w+\)$|_ref\b", signature):
            return 0.05  # the library makes it, or it is only a bag of options
        return weight * (1.6 if is_entry_point and "(" in signature else 1)


def _extras(recipe: Recipe) -> int:
    """What an example holds beside its point."""
    if recipe.language not in SHELLS:
        return max(len(recipe.features) - 2, 0)
    flags = sum(name[0] == "-" for name in recipe.names)
    return (
        flags
        - any(" -" in feature for feature in recipe.features)
        + 3 * max(recipe.commands - 1, 0)
    )


def _command(recipe: Recipe) -> str:
    is_shell = recipe.language in SHELLS and recipe.names and recipe.names[0][0] != "-"
    return recipe.names[0] if is_shell else ""


def _program(recipe: Recipe) -> str:
    """The command that an example runs, or the package that it imports."""
    if recipe.language in SHELLS:
        return _command(recipe).partition(" ")[0]
    imported = recipe.example and re.search(
        r"(?m)^(?:from (\w+)[\w.]* import|import (\w+))", recipe.example.text
    )
    return (imported[1] or imported[2]) if imported else ""


def _pages_per(pairs: set[tuple[str, str]]) -> Counter[str]:
    return Counter(name for name, _ in sorted(pairs))


def _places(recipe: Recipe) -> tuple[str, str]:
    return f"page {recipe.page.address}", f"section {recipe.page.address} {recipe.subject}"


def _content(recipe: Recipe) -> str:
    if recipe.example:
        return "code " + " ".join(recipe.example.text.split())
    return f"mention {recipe.names}"
